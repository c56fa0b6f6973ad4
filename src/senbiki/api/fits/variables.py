"""The rows of a fit, checked, from the columns that play its parts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from senbiki.api.arguments import Names
from senbiki.api.fits import formula_columns, models
from senbiki.api.fits.roles import ColumnRoles
from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted
from senbiki.fitting.observations import Observations
from senbiki.tables.added_columns import with_columns
from senbiki.tables.indicators import Indicator, with_indicators
from senbiki.tables.parse.labels import Labels, as_keys
from senbiki.tables.passes.loading import loaded
from senbiki.tables.scan import validate_or_stream
from senbiki.tables.table import Table
from senbiki.tables.validate import Data, validate

if TYPE_CHECKING:
    from senbiki.fitting.models.formula import Formula

_RULES = {
    "sigma": "A standard deviation must be above zero.",
    "weights": "A weight must be above zero.",
    "sigma_x": "A standard deviation cannot be negative.",
}


@dataclass(frozen=True, slots=True, eq=False)
class Variables:
    """`keys` are the labels of `by`, with any whose rows were all left out."""

    rows: Observations
    formula: "Formula | None" = None
    keys: Labels | None = None
    readers: Mapping[str, Indicator] = field(default_factory=dict)


def gather_variables(
    x: Any,
    given: dict[str, Any],
    data: Any,
    columns: Names = None,
    ignore: Names = None,
    model: Any = None,
    intercept: bool = True,
    held: bool = False,
    single: bool = False,
    streamed: bool = True,
) -> Variables:
    """`given` holds y and the other roles. `held` says that some parameters are not free.

    With `single`, x must be one column of numbers. Unless `streamed`, the rows are held in memory.
    """
    constants = _taken_constants(given)
    if isinstance(model, str) and "=" in model and given["y"] is None:
        given["y"], model = (side.strip() for side in model.split("=", 1))
    cast = ColumnRoles(x, given, data)
    cast.complete(model, columns, ignore, several=model is None and not single)
    table, xs, roles, matrix = cast.table, cast.xs, cast.roles, cast.matrix
    if "sigma_x" in constants:
        roles["sigma_x"], size = table.unused("sigma_x"), constants["sigma_x"]
        table = with_columns(table, [roles["sigma_x"]], [], lambda t: [np.full(len(t), size)])

    formula = None
    readers: dict[str, Indicator] = {}
    if model is not None:
        table, formula = models.formula_for(model, table, xs, roles["y"])
        xs, matrix = list(formula.columns), None
    elif not single and matrix is None:
        table, xs, readers = with_indicators(table, xs, intercept)
    if single and len(xs) > 1:
        raise DataError(f"x has {len(xs)} columns. Give one column of values.")
    if model is not None or held or not intercept:
        table = formula_columns.as_floats(table, [*xs, roles["y"]])

    spreads = [role for role in _RULES if role in roles]
    names = [*xs, *(roles[role] for role in ("y", *spreads))]
    table, keys = _keyed(
        table if streamed else loaded(table, names, roles.get("by")), roles.get("by")
    )
    if keys is None:
        rows = validate_or_stream(table, names, None, cast.left_out, matrix)
    else:
        rows = validate(table, names, keys, cast.left_out, matrix)
    for place, role in enumerate(spreads, len(xs) + 1):
        _require_positive(table, rows, place, role)
    weighted, relative = bool({"sigma", "weights"} & roles.keys()), "weights" in roles
    observations = Observations.of(rows, len(xs), constants.get("sigma"), weighted, relative)
    return Variables(observations, formula, keys, readers)


def _taken_constants(given: dict[str, Any]) -> dict[str, float]:
    """The errors that are one number for all rows, which leave `given`."""
    if given.get("sigma") is not None and given.get("weights") is not None:
        raise DataError("Give sigma (known errors) or weights (relative ones), not both.")
    if given.get("sigma_x") is not None and given["sigma"] is None:
        raise DataError("sigma_x needs sigma too: the fit depends on how the two errors compare.")
    return {
        role: _constant(role, given.pop(role)) for role in _RULES if _is_number(given.get(role))
    }


def _keyed(table: Table, by: str | None) -> tuple[Table, Labels | None]:
    if by is None:
        return table, None
    keys = as_keys(table.columns[by], by)
    notes = [
        f"{quoted(alike)} are fitted apart. If they are one, spell them alike."
        for alike in keys.lookalikes()
    ]
    return replace(table, notes=(*table.notes, *notes)), keys


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) or (isinstance(value, np.ndarray) and value.ndim == 0)


def _constant(role: str, value: Any) -> float:
    if not (0 < float(value) < math.inf or (role == "sigma_x" and value == 0)):
        raise DataError(f"{role} is {float(value):g}. {_RULES[role]}")
    return float(value)


def _require_positive(table: Table, rows: Data, place: int, role: str) -> None:
    source, wrong = rows.source, np.less if role == "sigma_x" else np.less_equal
    if wrong(source.extent(place)[0], 0):
        found = source.map(lambda c: c.input_rows(np.flatnonzero(wrong(c.column(place), 0))[:1]))
        raise DataError(
            f"Column {rows.axes[place].name!r} is {'zero or ' * (role != 'sigma_x')}negative "
            f"in {table.locate(int(np.concatenate(found)[0]))}. {_RULES[role]} Correct it, or make "
            "it missing to leave the row out."
        )
