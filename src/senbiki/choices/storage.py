"""The file of saved weights: one JSON object, as docs/learn.md describes it."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats, frozen
from senbiki.core.atomic_write import atomic_write
from senbiki.core.errors import DataError
from senbiki.core.results.base import Inputs
from senbiki.tables.indicators import Indicator

FORMAT = "senbiki weights"
VERSION = 1

_DAMAGE = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)
_FIGURES = ("loglik", "match_rate", "held_out_match_rate", "chance_rate")
_PLAIN: dict[str, Any] = {
    "loss": str,
    "penalty": str | None,
    "strength": float | None,
    "converged": bool,
    "cases": int,
    "subjects": int | None,
}
# [t] stands for a list of t, and {str: t} for an object whose values are of the type t.
_ROWS = {"rows": int, "dropped": [int], "missing": {str: int}, "left_out": {str: str}}


def write_weights(fields: Mapping[str, Any], path: str | PathLike[str]) -> None:
    """Write the fields of a `Choices`."""
    inputs, factor = fields["inputs"], fields["_covariance_factor"]
    saved = {
        "format": FORMAT,
        "version": VERSION,
        **{name: fields[name] for name in _PLAIN},
        **{name: fields[name] if math.isfinite(fields[name]) else None for name in _FIGURES},
        "names": inputs.columns,
        "weights": fields["weights"].tolist(),
        "scales": fields["scales"].tolist(),
        "covariance_root": None if factor is None else factor.tolist(),
        "indicators": {name: asdict(found) for name, found in fields["_indicators"].items()},
        **{name: getattr(inputs, name) for name in _ROWS},
        "notes": inputs.notes,
        "warnings": fields["_warnings"],
    }
    with atomic_write(Path(path).expanduser()) as temporary:
        temporary.write_text(json.dumps(saved, allow_nan=False) + "\n")


def read_weights(path: str | PathLike[str]) -> dict[str, Any]:
    """Return the fields of a `Choices`, from a file of this release or any before it."""
    try:
        saved = json.loads(Path(path).expanduser().read_bytes())
        if saved["format"] != FORMAT:
            raise ValueError
        if _checked(saved["version"], int) <= VERSION:
            return _checked_fields(saved)
    except OSError as error:
        raise DataError(f"Cannot read {str(path)!r}: {error.strerror}. Check its name.") from error
    except _DAMAGE as error:
        message = f"{path} is not a whole file of senbiki weights. Save them again."
        raise DataError(message) from error
    raise DataError(f"{path} is in format version {saved['version']}. Upgrade senbiki to read it.")


def _checked_fields(saved: dict[str, Any]) -> dict[str, Any]:
    names, factor = _checked(saved["names"], [str]), saved["covariance_root"]
    rows = {name: _checked(saved[name], kind) for name, kind in _ROWS.items()}
    return {
        "inputs": Inputs(names, **rows, notes=_checked(saved["notes"], [str])),
        "_warnings": _checked(saved["warnings"], [str]),
        "weights": _array(saved["weights"], len(names), 1),
        "scales": _array(saved["scales"], len(names), 1),
        "_covariance_factor": None if factor is None else _array(factor, len(names), 2),
        "_indicators": {
            name: Indicator(_checked(found["column"], str), tuple(found["levels"]), found["level"])
            for name, found in saved["indicators"].items()
        },
        **{name: _checked(saved[name], kind) for name, kind in _PLAIN.items()},
        **{name: math.nan if saved[name] is None else float(saved[name]) for name in _FIGURES},
    }


def _checked(value: Any, kind: Any) -> Any:
    if isinstance(kind, list):
        return tuple(_checked(item, kind[0]) for item in _checked(value, list))
    if isinstance(kind, dict):
        return {name: _checked(item, kind[str]) for name, item in value.items()}
    if not isinstance(value, kind):
        raise TypeError
    return value


def _array(values: Any, length: int, dimensions: int) -> Floats:
    array = np.array(values, dtype=np.float64)
    shaped = array.ndim == dimensions and len(array) == length and array.size
    if not (shaped and np.isfinite(array).all()):
        raise ValueError
    return frozen(array)
