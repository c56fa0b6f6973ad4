"""Which columns play which part in a fit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from senbiki.api import derived, models
from senbiki.api.arguments import Names, candidates, copies_of, with_arguments
from senbiki.core.errors import DataError
from senbiki.core.phrases import counted, quoted
from senbiki.fitting.observations import Observations
from senbiki.tables.frames import as_matrix, as_table, is_frame, is_lazy, open_table
from senbiki.tables.gather import Data, gather
from senbiki.tables.indicators import Indicator, with_indicators
from senbiki.tables.labels import Labels, as_keys
from senbiki.tables.loading import loaded, with_columns
from senbiki.tables.survey import gather_or_stream
from senbiki.tables.table import Table, folded

if TYPE_CHECKING:
    from senbiki.fitting.formula import Formula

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
    if given.get("sigma") is not None and given.get("weights") is not None:
        raise DataError("Give sigma (known errors) or weights (relative ones), not both.")
    if given.get("sigma_x") is not None and given["sigma"] is None:
        raise DataError("sigma_x needs sigma too: the fit depends on how the two errors compare.")
    constants = {
        role: _constant(role, given.pop(role)) for role in _RULES if _is_number(given.get(role))
    }
    if isinstance(model, str) and "=" in model and given["y"] is None:
        given["y"], model = (side.strip() for side in model.split("=", 1))
    texts = {
        role: value for role, value in given.items() if isinstance(value, str) and role != "by"
    }
    table, xs, roles, matrix = _table(x, {r: v for r, v in given.items() if r not in texts}, data)
    if "y" not in roles and "y" not in texts and not (data is not None or is_frame(x)):
        raise DataError("Give both x and y, or a table as data=.")

    in_model, needs_x = models.columns_in(model, table)
    wanted = ["x"] * (needs_x and not xs) + ["y"] * ("y" not in roles and "y" not in texts)
    left_out: dict[str, str] = {}
    if wanted:
        # A formula for the errors may well be in x or y.
        taken = [*xs, *in_model, *roles.values(), *derived.columns_in(table, texts.get("y", ""))]
        taken += [copy for name in roles.values() for copy in copies_of(table, name)]
        taken += [n for n in table.columns if folded(n) in map(folded, texts.values())]
        chosen, left_out = _fill(
            table, wanted, taken, columns, ignore, several=model is None and not single
        )
        if "y" in wanted:
            roles["y"] = chosen.pop()
        xs = chosen or xs
    for role, text in texts.items():
        aliases = dict(zip("x", xs if len(xs) == 1 else (), strict=False))
        aliases |= {"y": roles["y"]} if "y" in roles else {}
        table, roles[role] = derived.named_or_worked_out(table, text, aliases)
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
        table = derived.as_floats(table, [*xs, roles["y"]])
    spreads = [role for role in _RULES if role in roles]
    names = [*xs, *(roles[role] for role in ("y", *spreads))]
    if not streamed:
        table = loaded(table, names, roles.get("by"))
    keys = as_keys(table.columns[roles["by"]], roles["by"]) if "by" in roles else None
    for alike in keys.lookalikes() if keys else ():
        note = f"{quoted(alike)} are fitted apart. If they are one, spell them alike."
        table = replace(table, notes=(*table.notes, note))
    if keys is None:
        rows = gather_or_stream(table, names, None, left_out, matrix)
    else:
        rows = gather(table, names, keys, left_out, matrix)
    for place, role in enumerate(spreads, len(xs) + 1):
        _require_positive(table, rows, place, role)
    weighted, relative = bool({"sigma", "weights"} & roles.keys()), "weights" in roles
    observations = Observations.of(rows, len(xs), constants.get("sigma"), weighted, relative)
    return Variables(observations, formula, keys, readers)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) or (isinstance(value, np.ndarray) and value.ndim == 0)


def _constant(role: str, value: Any) -> float:
    if not (0 < float(value) < math.inf or (role == "sigma_x" and value == 0)):
        raise DataError(f"{role} is {float(value):g}. {_RULES[role]}")
    return float(value)


def _table(
    x: Any, given: dict[str, Any], data: Any
) -> tuple[Table, list[str], dict[str, str], Any]:
    """The table, the names of the x columns and of the other roles, and x as a matrix if it is."""
    if data is None and is_frame(x) and not (isinstance(x, str) and given.get("y") is not None):
        data, x = x, None
    listed = isinstance(x, list | tuple) and bool(x)
    if data is not None and listed and all(isinstance(name, str) for name in x):
        table, roles = with_arguments(data, given)
        return table, list(dict.fromkeys(map(table.find, x))), roles, None
    if is_frame(x) and not isinstance(x, str):
        raise DataError("x and data= are both tables. Give one; with data=, x names columns.")
    shape: tuple[int, ...] = np.shape(x[:1]) if listed else getattr(x, "shape", ())
    if len(shape) != 2 or shape[1] == 1 or (shape[0] == 1 and not listed):
        table, roles = with_arguments(data, {"x": x, **given})
        return table, [roles.pop("x")] if "x" in roles else [], roles, None
    matrix = x if is_lazy(x) and data is None else as_matrix(x)
    own = open_table(matrix)
    if data is not None:
        other = as_table(data)
        own = replace(other, columns=other.columns | own.columns)
    table, roles = with_arguments(own, given)
    plain = type(matrix) is np.ndarray and matrix.dtype.kind == "f"
    return table, [f"x{j + 1}" for j in range(shape[1])], roles, matrix if plain else None


def _fill(
    table: Table, wanted: list[str], taken: list[str], columns: Names, ignore: Names, several: bool
) -> tuple[list[str], dict[str, str]]:
    """Columns for the `wanted` roles, with y last."""
    names, left_out = candidates(table, taken, columns, ignore, dates=True)
    if len(names) > 1 and several and wanted == ["x"]:
        return candidates(table, taken, columns, ignore)
    if len(names) != len(wanted):
        raise DataError(
            f"The fit needs a column for {' and one for '.join(wanted)}, and {table.source} has "
            f"{counted(len(names), 'column')} of numbers to choose from. "
            f"Name them with -x and -y (in Python, x= and y=), from {quoted(table.columns)}."
        )
    return names[::-1] if folded(names[0]) == "y" or folded(names[-1]) == "x" else names, left_out


def _require_positive(table: Table, rows: Data, place: int, role: str) -> None:
    source, wrong = rows.source, np.less if role == "sigma_x" else np.less_equal
    if wrong(source.extent(place)[0], 0):
        found = source.map(lambda c: c.input_rows(np.flatnonzero(wrong(c.column(place), 0))[:1]))
        raise DataError(
            f"Column {rows.axes[place].name!r} is {'zero or ' * (role != 'sigma_x')}negative "
            f"in {table.place(int(np.concatenate(found)[0]))}. {_RULES[role]} Correct it, or make "
            "it missing to leave the row out."
        )
