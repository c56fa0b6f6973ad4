"""Lines through data (`fit`, `learn`) and between data (`split`, `audit`, `cluster`)."""

import ast
from importlib import import_module
from pathlib import Path

from senbiki.core.version import __version__ as __version__
from senbiki.tables import fork as _fork  # noqa: F401  (it must see every fork)

# The stub lists the public names once, for type checkers and for lazy import (as in SPEC 1).
_HOMES = {
    node.names[0].name: node.module
    for node in ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(node, ast.ImportFrom) and node.module
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name == "sklearn":
        return import_module("senbiki.sklearn")
    if name not in _HOMES:
        raise AttributeError(f"module 'senbiki' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
