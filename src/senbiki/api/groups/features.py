"""The rows that are to be grouped: their features, and any labels and batches."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from senbiki.api.arguments import Names, copies_of, features_of, with_arguments
from senbiki.core.errors import DataError
from senbiki.tables.added_columns import with_columns
from senbiki.tables.indicators import with_flags
from senbiki.tables.io.alignment import require_aligned
from senbiki.tables.io.sources import open_table
from senbiki.tables.parse.cells import as_matrix, is_frame, is_lazy
from senbiki.tables.parse.labels import MISSING, MOST_GROUPS
from senbiki.tables.passes.loading import keys_in
from senbiki.tables.table import Table, require_few_columns
from senbiki.tables.validate import Data, validate


class Features:
    """Opens the user's table. If its features are one `matrix`, `names` lists them."""

    def __init__(
        self, X: Any, data: Any, columns: Names, ignore: Names, use_rep: str | None = None
    ) -> None:
        if X is None and data is None:
            raise DataError("Give the rows, as X or data=.")
        if data is None:
            data = X
        elif X is not None:
            if is_frame(X) and not isinstance(X, str):
                raise DataError(
                    "X and data= are both tables. Give one; with data=, X names columns."
                )
            if columns is not None:
                raise DataError("With data=, both X and columns name the features. Give one.")
            columns = X
        self.data, self.columns, self.ignore = data, columns, ignore
        self.representation: str | None = None
        self.matrix: NDArray[Any] | None = None
        if not (is_frame(data) or is_lazy(data)):
            data = self.matrix = as_matrix(data)
            require_few_columns(data.shape[1])
        self.table = open_table(data)
        self.names = None if is_frame(data) else list(self.table.columns)
        if self.table.cells is not None:
            self._represent(use_rep)
        elif use_rep is not None:
            raise DataError("use_rep chooses among an AnnData's representations. Use columns.")

    def _represent(self, use_rep: str | None) -> None:
        from senbiki.tables.io.h5ad import representation

        table = self.table
        if use_rep is None and self.columns is not None:
            return
        self.representation, self.matrix, names, note = representation(table.cells, use_rep)
        self.names = list(map(table.unused, names))
        own = dict(zip(self.names, open_table(self.matrix).columns.values(), strict=True))
        self.table = replace(table, columns=table.columns | own, notes=(*table.notes, note))
        if self.columns is None and self.ignore is not None:
            self.columns = self.names

    def labelled(self, labels: Any, batch: Any = None) -> Data:
        if labels is None:
            raise DataError("Give labels: a column name, or one label for each row.")
        return self.gathered(labels, batch)

    def gathered(self, labels: Any = None, batch: Any = None) -> Data:
        given = {"labels": labels, "batch": batch}
        require_aligned({"the rows": self.data, **given})
        table, roles = with_arguments(self.table, given)
        names, matrix, left_out = self.names, self.matrix, dict[str, str]()
        if names is None or self.columns is not None or self.ignore is not None:
            if self.columns is None and self.ignore is None:
                require_few_columns(len(table.columns) - 2 * len(roles))
            # Labels passed as df["cluster"] are still a column of df, and are no feature.
            copies = {
                copy: f"the {role}"
                for role, name in roles.items()
                if not isinstance(given[role], str) and self.columns is None
                for copy in copies_of(table, name)
            }
            taken = (*roles.values(), *copies)
            names, left_out = features_of(table, taken, self.columns, self.ignore)
            require_few_columns(len(names))
            matrix, left_out = None, left_out | copies
        if type(matrix) is not np.ndarray or matrix.dtype.kind != "f":
            matrix = None
        table, flags = with_flags(table, names if matrix is None else ())
        if batch is not None:
            table, names = _with_batch(table, names, roles)
        data = validate(table, names, roles.get("labels"), left_out, matrix)
        inputs = replace(data.inputs, representation=self.representation)
        data = replace(data, inputs=inputs, axes=tuple(flags.get(a.name, a) for a in data.axes))
        return data if batch is None else data.batch_apart()


def _with_batch(
    table: Table, names: Sequence[str], roles: dict[str, str]
) -> tuple[Table, list[str]]:
    """With one more column of numbers, which counts the batches."""
    name = roles["batch"]
    _, codebook = keys_in(table, name, MOST_GROUPS)

    def numbers(block: Table) -> list[Any]:
        codes = codebook(block)
        return [np.where(codes == MISSING, np.nan, codes)]

    made = table.unused(name) if name == roles.get("labels") else name
    return with_columns(table, [made], [name], numbers), [*names, made]
