"""The validated rows of a fit, and its noise model, from the columns that the user named."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from senbiki.api.arguments import Names
from senbiki.api.fits import formula_columns, models
from senbiki.api.fits.roles import ColumnRoles
from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted
from senbiki.fitting.models.formula import Formula
from senbiki.fitting.noise import EstimatedNoise, KnownNoise, Noise
from senbiki.fitting.observations import Observations
from senbiki.tables.added_columns import with_columns
from senbiki.tables.indicators import Indicator, with_indicators
from senbiki.tables.parse.labels import Labels, as_keys
from senbiki.tables.passes.loading import loaded
from senbiki.tables.table import Table
from senbiki.tables.validate import Data, validate

_RULES = {
    "sigma": "A standard deviation must be above zero.",
    "weights": "A weight must be above zero.",
    "sigma_x": "A standard deviation cannot be negative.",
}


@dataclass(frozen=True, slots=True, eq=False)
class Variables:
    """`keys` are the labels of `by`, with any whose rows were all left out."""

    rows: Observations
    noise: Noise
    formula: Formula | None = None
    keys: Labels | None = None


def gather_variables(
    x: Any,
    given: dict[str, Any],
    data: Any,
    columns: Names = None,
    ignore: Names = None,
    model: Any = None,
    intercept: bool = True,
    centred: bool = True,
    single: bool = False,
    streamed: bool = True,
) -> Variables:
    """`given` holds y and the other roles.

    Only a `centred` model can count huge integers from an offset. With `single`, x must be one
    column of numbers. Unless `streamed`, the rows are held in memory.
    """
    constants = _taken_constants(given)
    if isinstance(model, str) and "=" in model and given["y"] is None:
        given["y"], model = (side.strip() for side in model.split("=", 1))
    found = ColumnRoles(x, given, data)
    found.complete(model, columns, ignore, several=model is None and not single)
    table, xs, roles, matrix = found.table, found.xs, found.roles, found.matrix
    if "sigma_x" in constants:
        roles["sigma_x"], size = table.unused("sigma_x"), constants["sigma_x"]
        table = with_columns(table, [roles["sigma_x"]], [], lambda t: [np.full(len(t), size)])

    formula = None
    indicators: dict[str, Indicator] = {}
    if model is not None:
        table, formula = models.formula_for(model, table, xs, roles["y"])
        xs, matrix = list(formula.columns), None
    elif not single and matrix is None:
        table, xs, indicators = with_indicators(table, xs, intercept)
    if single and len(xs) > 1:
        raise DataError(f"x has {len(xs)} columns. Give one column of values.")
    if not centred:
        table = formula_columns.as_floats(table, [*xs, roles["y"]])

    noise_roles = [role for role in _RULES if role in roles]
    names = [*xs, *(roles[role] for role in ("y", *noise_roles))]
    table, keys = _keyed(
        table if streamed else loaded(table, names, roles.get("by")), roles.get("by")
    )
    rows = validate(table, names, keys, found.left_out, matrix)
    places = {role: place for place, role in enumerate(noise_roles, len(xs) + 1)}
    noise = _noise(table, rows, places, constants.get("sigma"))
    return Variables(Observations(rows, len(xs), indicators), noise, formula, keys)


def _noise(table: Table, rows: Data, places: dict[str, int], sigma: float | None) -> Noise:
    """`places` gives the column of each role, and `sigma` is one number for all rows, if given."""
    extents = {role: _positive_extent(table, rows, place, role) for role, place in places.items()}
    if "weights" in places:
        return EstimatedNoise(column=places["weights"], largest=extents["weights"][1])
    if (sigma := extents["sigma"][0] if "sigma" in places else sigma) is None:
        return EstimatedNoise()
    x_errors = "sigma_x" in places and extents["sigma_x"][1] > 0
    return KnownNoise(sigma, places.get("sigma"), places["sigma_x"] if x_errors else None)


def _taken_constants(given: dict[str, Any]) -> dict[str, float]:
    """Take out of `given` the errors that are one number for all rows."""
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


def _positive_extent(table: Table, rows: Data, place: int, role: str) -> tuple[float, float]:
    source, wrong = rows.source, np.less if role == "sigma_x" else np.less_equal
    if wrong((extent := source.extent(place))[0], 0):
        found = source.map(lambda c: c.input_rows(np.flatnonzero(wrong(c.column(place), 0))[:1]))
        raise DataError(
            f"Column {rows.axes[place].name!r} is {'zero or ' * (role != 'sigma_x')}negative "
            f"in {table.locate(int(np.concatenate(found)[0]))}. {_RULES[role]} Correct it, or make "
            "it missing to leave the row out."
        )
    return extent
