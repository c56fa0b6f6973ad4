"""The columns that a verb uses, checked, with incomplete rows set aside."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Bools, power_of_two
from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted
from senbiki.core.results.base import Inputs
from senbiki.tables.parse.columns import Axis, as_column
from senbiki.tables.parse.labels import MISSING, Labels
from senbiki.tables.passes.chunks import Chunked, Source
from senbiki.tables.table import Table


@dataclass(frozen=True, slots=True, eq=False)
class Data:
    """What a method works on. Every value in `source` is finite.

    `units` are 1, or a power of two for a column whose squares would overflow or vanish.
    """

    source: Chunked
    axes: tuple[Axis, ...]
    units: tuple[float, ...]
    labels: Labels | None
    inputs: Inputs
    batched: bool = False

    def batch_apart(self) -> "Data":
        """The last column numbers each row's batch, and is set aside."""
        inputs = replace(self.inputs, columns=self.inputs.columns[:-1])
        own = self.source.with_width(len(self.axes) - 1), self.axes[:-1], self.units[:-1]
        return Data(*own, self.labels, inputs, batched=True)

    @property
    def held(self) -> Source:
        """The source, for a method that is only ever given rows in memory."""
        assert isinstance(self.source, Source)
        return self.source


def validate(
    table: Table,
    names: Sequence[str],
    labels: Labels | None = None,
    left_out: Mapping[str, str] | None = None,
    matrix: NDArray[Any] | None = None,
) -> Data:
    """`matrix`, if given, holds the first of the named columns as floats, and is read in place."""
    if not len(table):
        raise DataError(f"There are no rows in {table.source}. Give some data.")
    first = 0 if matrix is None else matrix.shape[1]
    columns = [as_column(table, name) for name in names[first:]]
    axes = (*map(Axis, names[:first]), *(column.axis for column in columns))
    values = [column.values for column in columns]
    # One product shows that a column is finite and of moderate size, as most are.
    squares = [np.vdot(column, column) for column in values]
    if matrix is not None:
        parts = Source(matrix).map(lambda chunk: _column_squares(chunk.matrix()))
        squares = [*np.max(parts, axis=0), *squares]

    gaps: dict[str, Bools] = {}
    units = [1.0] * len(names)
    for j, name in enumerate(names):
        if not 1e-100 < squares[j] < 1e100:
            column = matrix[:, j] if matrix is not None and j < first else values[j - first]
            units[j] = unit_for(largest_in(column, name, table))
            if math.isnan(squares[j]):
                gaps[name] = np.isnan(column)
    if labels is not None and labels.codes.min() == MISSING:
        gaps[labels.column] = labels.codes == MISSING

    usable = None
    dropped: tuple[int, ...] = ()
    if gaps:
        incomplete = np.logical_or.reduce(list(gaps.values()))
        usable, dropped = np.flatnonzero(~incomplete), tuple(np.flatnonzero(incomplete).tolist())
        if not usable.size:
            raise no_complete_row(gaps)
        labels = labels and labels.among(usable)
    codes = labels.codes if labels else None
    source = (
        Source(values, codes, usable)
        if matrix is None
        else Source(matrix, codes, usable, appended=values)
    )
    missing = {name: int(gap.sum()) for name, gap in gaps.items()}
    notes = (*table.notes, *notes_on(axes))
    inputs = Inputs(tuple(names), len(source), dropped, missing, left_out or {}, notes)
    return Data(source, axes, tuple(units), labels, inputs)


def no_complete_row(blamed: Collection[str]) -> DataError:
    return DataError(
        f"Every row has a missing value in {quoted(blamed)}. "
        "Leave out the columns that are mostly empty."
    )


def notes_on(axes: Sequence[Axis]) -> list[str]:
    return [f"Time is counted as {axis.title}." for axis in axes if axis.unit]


def _column_squares(block: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.einsum("ij,ij->j", block, block)


def largest_in(column: NDArray[Any], name: str, table: Table) -> float:
    sizes = np.abs(column)
    largest = float(np.fmax.reduce(sizes, initial=0.0))
    if math.isinf(largest):
        raise DataError(
            f"Column {name!r} is infinite in {table.locate(int(np.isinf(sizes).argmax()))}. "
            "Correct the value, or make it missing to leave the row out."
        )
    return largest


def unit_for(largest: float) -> float:
    return 1.0 if 1e-50 < largest < 1e50 else power_of_two(largest)
