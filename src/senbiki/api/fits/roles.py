"""Which column has which role in a fit: x, y, sigma, weights or by."""

from dataclasses import replace
from typing import Any

import numpy as np

from senbiki.api.arguments import (
    Names,
    candidates,
    copies_of,
    features_of,
    find_all,
    with_arguments,
)
from senbiki.api.fits import formula_columns, models
from senbiki.core.errors import DataError
from senbiki.core.phrases import counted, quoted
from senbiki.tables.io.alignment import require_aligned
from senbiki.tables.io.sources import as_table, open_table
from senbiki.tables.parse.cells import as_matrix, is_frame, is_lazy
from senbiki.tables.table import Table, folded


class ColumnRoles:
    """`xs` and `roles` name columns of `table`; `matrix` is x, if it was given as one."""

    def __init__(self, x: Any, given: dict[str, Any], data: Any) -> None:
        """A role given as text waits for `complete`, since it may be a formula in x or y."""
        self.texts = {
            r: value for r, value in given.items() if isinstance(value, str) and r != "by"
        }
        others = {role: value for role, value in given.items() if role not in self.texts}
        self.table, self.xs, self.roles, self.matrix = _table(x, others, data)
        self.left_out: dict[str, str] = {}
        if given["y"] is None and not (data is not None or is_frame(x)):
            raise DataError("Give both x and y, or a table as data=.")

    def complete(self, model: Any, columns: Names, ignore: Names, several: bool) -> None:
        """Find x and y if they were not named. `several` allows more than one x."""
        table, roles, texts = self.table, self.roles, self.texts
        in_model, needs_x = models.columns_in(model, table)
        wanted = ["x"] * (needs_x and not self.xs) + ["y"] * ("y" not in roles and "y" not in texts)
        if wanted:
            taken = [*self.xs, *in_model, *roles.values()]
            taken += formula_columns.columns_in(table, texts.get("y", ""))
            taken += [copy for name in roles.values() for copy in copies_of(table, name)]
            taken += [table.aliases.get(folded(text), "") for text in texts.values()]
            taken += [n for n in table.columns if folded(n) in map(folded, texts.values())]
            chosen, self.left_out = _fill(table, wanted, taken, columns, ignore, several)
            if "y" in wanted:
                roles["y"] = chosen.pop()
            self.xs = chosen or self.xs
        for role, text in texts.items():
            aliases = {"x": self.xs[0]} if len(self.xs) == 1 else {}
            aliases |= {"y": roles["y"]} if "y" in roles else {}
            self.table, roles[role] = formula_columns.named_or_worked_out(self.table, text, aliases)
        if columns is not None or ignore is not None:
            in_texts = (
                c for text in texts.values() for c in formula_columns.columns_in(table, text)
            )
            _require_heeded(
                table, {*self.xs, *in_model, *roles.values(), *in_texts}, columns, ignore
            )


def _require_heeded(table: Table, used: set[str], columns: Names, ignore: Names) -> None:
    """Refuse `columns` and `ignore` where the roles that were named overrule them."""
    ignored = find_all(table, ignore)
    if both := [name for name in ignored if name in used]:
        raise DataError(f"ignore names {quoted(both)}, which the fit uses. Leave one of them out.")
    if idle := [name for name in find_all(table, columns) if name not in {*used, *ignored}]:
        raise DataError(
            f"columns names {quoted(idle)}, which the fit does not use. Name it as an x, or "
            "leave it out."
        )


def _table(
    x: Any, given: dict[str, Any], data: Any
) -> tuple[Table, list[str], dict[str, str], Any]:
    """Return the table, the x columns, the other roles' columns, and x if it is a matrix."""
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
        require_aligned({"data": data, **given})
        other = as_table(data)
        own = replace(other, columns=other.columns | own.columns)
    table, roles = with_arguments(own, given)
    plain = type(matrix) is np.ndarray and matrix.dtype.kind == "f"
    return table, [f"x{j + 1}" for j in range(shape[1])], roles, matrix if plain else None


def _fill(
    table: Table, wanted: list[str], taken: list[str], columns: Names, ignore: Names, several: bool
) -> tuple[list[str], dict[str, str]]:
    """Choose columns for the `wanted` roles, with y last."""
    names, left_out = candidates(table, taken, columns, ignore, dates=True)
    if len(names) > 1 and several and wanted == ["x"]:
        return features_of(table, taken, columns, ignore, for_groups=False)
    if len(names) != len(wanted):
        raise DataError(
            f"The fit needs a column for {' and one for '.join(wanted)}, and {table.source} has "
            f"{counted(len(names), 'column')} of numbers to choose from. "
            f"Name them with -x and -y (in Python, x= and y=), from {quoted(table.columns)}."
        )
    return names[::-1] if folded(names[0]) == "y" or folded(names[-1]) == "x" else names, left_out
