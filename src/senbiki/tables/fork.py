"""Refusing to use polars in a forked child, where it would wait for its parent's threads."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

_forked_from_polars = _forking_from_polars = False


def polars_would_hang() -> bool:
    return _forked_from_polars


def require_polars() -> None:
    if _forked_from_polars:
        from senbiki.core.errors import DataError  # `import senbiki` loads this module

        raise DataError(
            "This process was forked from one that had used polars, which senbiki needs for files "
            "and text and which would now hang. Start the workers with spawn: "
            "multiprocessing.get_context('spawn').Pool()."
        )


class UnusableText:
    """Stands for a column of text where polars would hang, so that only its use is refused."""

    def __init__(self, rows: int) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return self.rows

    def __getattr__(self, _: object) -> None:
        require_polars()

    __getitem__ = __getattr__


def _has_polars_threads(process: int) -> bool:
    """Importing polars starts none. Only Linux names them, so elsewhere the import must do."""
    if "polars" not in sys.modules:
        return False
    names = []
    for thread in Path(f"/proc/{process}/task").glob("*/comm"):
        with suppress(OSError):  # it has just ended
            names.append(thread.read_bytes())
    return not names or any(re.match(rb"polars-[0-9]|async-executor", name) for name in names)


def _before_fork() -> None:
    global _forking_from_polars
    _forking_from_polars = _forked_from_polars or _has_polars_threads(os.getpid())


def _in_child() -> None:
    global _forked_from_polars
    _forked_from_polars = _forking_from_polars


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
    # A worker may import senbiki only after it was forked.
    if workers := sys.modules.get("multiprocessing"):
        _forked = isinstance(workers.current_process(), workers.context.ForkProcess)
        _forked_from_polars = _forked and _has_polars_threads(os.getppid())
