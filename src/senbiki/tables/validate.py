"""Validating the columns that a verb uses, and setting incomplete rows aside.

The same check runs on a table in memory and on each block of a stream.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Floats, Ints, power_of_two
from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted
from senbiki.core.results.base import Inputs
from senbiki.tables.parse.columns import (
    Axis,
    as_column,
    axis_for,
    extreme_values,
    is_clock,
    parsed,
    unit_in,
)
from senbiki.tables.parse.labels import (
    MISSING,
    Codebook,
    Labels,
    as_labels,
    distinct_cells,
    labels_of,
    require_few,
)
from senbiki.tables.passes.chunks import Chunked, Source, added, preview_rows
from senbiki.tables.passes.loading import loaded
from senbiki.tables.passes.partitions import PartitionedTable, Request, merged
from senbiki.tables.passes.stream import BlockReader, Stream
from senbiki.tables.table import Table, require_rows

MOST_DROPPED_LISTED = 1_000_000

Columns = Sequence[NDArray[Any]]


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
        """Set aside the last column, which numbers each row's batch."""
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
    by: str | Labels | None = None,
    left_out: Mapping[str, str] | None = None,
    matrix: NDArray[Any] | None = None,
) -> Data:
    """Check the columns `names`, and stream them if they do not fit in memory.

    `by` names the column of labels or, for a table in memory, may be the labels themselves.
    `matrix`, if given, holds the first of the named columns as floats, and is read in place.
    """
    if not isinstance(by, Labels):
        width = len(names) + (by is not None)
        long = isinstance(table, PartitionedTable) and not table.partitions.fits_in_memory(width)
        if long and not any(is_clock(table.columns[name]) for name in names):
            assert isinstance(table, PartitionedTable)
            return _streamed(table, names, by, left_out)
        table = loaded(table, names, by)
        by = None if by is None else as_labels(table.columns[by], by)
    require_rows(len(table), table.source)
    first = 0 if matrix is None else matrix.shape[1]
    columns = [as_column(table, name) for name in names[first:]]
    axes = (*map(Axis, names[:first]), *(column.axis for column in columns))
    values = [column.values for column in columns]
    # One product shows that a column is finite and of moderate size, as most are.
    squares = [np.vdot(column, column) for column in values]
    if matrix is not None:
        parts = Source(matrix).map(lambda chunk: _column_squares(chunk.matrix()))
        squares = [*np.max(parts, axis=0), *squares]
    every = values if matrix is None else [*matrix.T, *values]
    tally, usable = _check(table, names, every, list(map(math.sqrt, squares)), by)
    tally = replace(tally, notes=sum((column.notes for column in columns), tally.notes))
    inputs = tally.inputs(table, axes, left_out)
    labels = by if by is None or usable is None else by.among(usable)
    stored, appended = (values, []) if matrix is None else (matrix, values)
    source = Source(stored, labels.codes if labels else None, usable, appended=appended)
    return Data(source, axes, tally.units, labels, inputs)


def _column_squares(block: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.einsum("ij,ij->j", block, block)


def _is_moderate(size: float) -> bool:
    return 1e-50 < size < 1e50


@dataclass(frozen=True, slots=True, eq=False)
class _Tally:
    """What the check found in consecutive rows. The tallies of adjacent blocks add up."""

    rows: int
    complete: int
    sizes: list[float]
    missing: dict[str, int]
    dropped: Ints
    notes: tuple[str, ...]

    def __add__(self, other: "_Tally") -> "_Tally":
        room = MOST_DROPPED_LISTED - self.dropped.size
        return _Tally(
            self.rows + other.rows,
            self.complete + other.complete,
            list(map(max, self.sizes, other.sizes)),
            {name: count + other.missing[name] for name, count in self.missing.items()},
            np.r_[self.dropped, other.dropped[:room] + self.rows] if room > 0 else self.dropped,
            tuple(dict.fromkeys(self.notes + other.notes)),
        )

    @property
    def units(self) -> tuple[float, ...]:
        return tuple(1.0 if _is_moderate(size) else power_of_two(size) for size in self.sizes)

    def inputs(self, table: Table, axes: Sequence[Axis], left_out: Any) -> Inputs:
        """Describe the rows and columns for a result, and insist that some row is complete."""
        missing = {name: count for name, count in self.missing.items() if count}
        if not self.complete:
            raise DataError(
                f"Every row has a missing value in {quoted(missing)}. "
                "Leave out the columns that are mostly empty."
            )
        notes = tuple(dict.fromkeys(sum((axis.notes for axis in axes), table.notes + self.notes)))
        names, dropped = tuple(axis.name for axis in axes), tuple(self.dropped.tolist())
        unlisted = self.rows - self.complete - len(dropped)
        return Inputs(names, self.complete, dropped, missing, left_out or {}, notes, unlisted)


def _check(
    block: Table, names: Sequence[str], columns: Columns, sizes: list[float], labels: Labels | None
) -> tuple[_Tally, Ints | None]:
    """Refuse infinite values. Return a tally and the complete rows, or None if all are so.

    `sizes` bound the columns' absolute values, or are NaN. A moderate one saves a closer look.
    """
    masks = {}
    for j in [j for j, size in enumerate(sizes) if not _is_moderate(size)]:
        if math.isnan(sizes[j]):
            masks[names[j]] = np.isnan(columns[j])
        sizes[j] = float(np.fmax.reduce(np.abs(columns[j]), initial=0.0))
        if math.isinf(sizes[j]):
            place = block.locate(int(np.isinf(columns[j]).argmax()))
            raise DataError(
                f"Column {names[j]!r} is infinite in {place}. "
                "Correct the value, or make it missing to leave the row out."
            )
    if labels and labels.codes.min() == MISSING:
        masks[labels.column] = labels.codes == MISSING
    usable, dropped = None, np.empty(0, dtype=np.int64)
    if masks:
        incomplete = np.logical_or.reduce(list(masks.values()))
        usable, dropped = np.flatnonzero(~incomplete), np.flatnonzero(incomplete)
        for j in [j for j, size in enumerate(sizes) if not _is_moderate(size)]:
            sizes[j] = float(np.abs(columns[j][usable]).max(initial=0.0))
    missing = dict.fromkeys([*names, labels.column] if labels else names, 0)
    missing |= {name: int(mask.sum()) for name, mask in masks.items()}
    rows = len(block)
    return _Tally(rows, rows - dropped.size, sizes, missing, dropped, block.notes), usable


@dataclass(frozen=True, slots=True, eq=False)
class _Summary:
    """What a stream remembers of its first pass. The summaries of adjacent blocks add up.

    `extremes` fix the axis of each column of dates or integers, and `labels` counts the complete
    rows that have each label. `first` holds the first complete rows, and `previewed` a sample.
    """

    extents: Floats
    extremes: dict[int, NDArray[Any]]
    labels: Counter[Any]
    first: Columns
    previewed: list[Columns]

    def __add__(self, other: "_Summary") -> "_Summary":
        labels = self.labels.copy()
        labels.update(other.labels)  # unlike +, this keeps the labels that have no complete row
        low, high = np.stack([self.extents, other.extents], axis=1)
        both = self.extremes.keys() & other.extremes.keys()
        extremes = {j: extreme_values(np.r_[self.extremes[j], other.extremes[j]]) for j in both}
        first = self.first if self.first[0].size else other.first
        extents = np.array([low.min(axis=0), high.max(axis=0)])
        return _Summary(extents, extremes, labels, first, self.previewed + other.previewed)


def _scan(axes: Sequence[Axis], by: str | None, sample: Ints, block: Table) -> tuple[Any, ...]:
    """Return one block's tally and summary. Its dates have no axis yet, and count as 1."""
    names = [axis.name for axis in axes]
    for axis in axes:
        axis.require_unit(block.columns[axis.name])
    cells = [parsed(block, name) for name in names]
    columns = [
        np.where(np.isnat(c), np.nan, 1) if c.dtype.kind in "Mm" else Axis(name).transform(c)
        for name, c in zip(names, cells, strict=True)
    ]
    extents, labels = np.array([(column.min(), column.max()) for column in columns]).T, None
    if by is not None:
        spellings, index = distinct_cells(block.columns[by], by)
        labels = labels_of(spellings, by).take(index)
    tally, usable = _check(block, names, columns, np.abs(extents).max(axis=0).tolist(), labels)
    complete = np.arange(len(block)) if usable is None else usable
    if usable is not None:
        kept = (column[usable] for column in columns)
        extents = np.array([(c.min(initial=np.inf), c.max(initial=-np.inf)) for c in kept]).T
    counts: Counter[Any] = Counter()
    if by is not None:
        sizes = np.bincount(index[complete], minlength=len(spellings))
        counts.update(dict(zip(spellings, sizes.tolist(), strict=True)))
    start, stop = np.searchsorted(sample, [block.start, block.start + len(block)])
    previewed: list[Columns] = [[c[sample[start:stop] - block.start] for c in cells]]
    extremes = {j: extreme_values(c) for j, c in enumerate(cells) if c.dtype.kind != "f"}
    first = [c[complete[:5]] for c in cells]
    return tally, _Summary(extents, extremes, counts, first, previewed if stop > start else [])


def _streamed(table: PartitionedTable, names: Sequence[str], by: str | None, left_out: Any) -> Data:
    partitions = table.partitions
    sample = preview_rows(sum(partitions.lengths), len(names))
    written = [Axis(name, unit=unit_in(table.columns[name])) for name in names]

    def task(_: int, blocks: Iterator[Table]) -> list[tuple[Any, ...]]:
        return merged((_scan(written, by, sample, block) for block in blocks), added)

    total: Any = None
    counted = [(0, 0)]
    for found in partitions.run(Request.of(names, by), task):
        for more in found:
            tally, summary = total = added(total, more) if total else more
            require_few(len(summary.labels) // 2, by or "")
        counted.append((tally.rows, tally.complete) if total else (0, 0))
    before = np.array(counted)
    axes = tuple(axis_for(summary.extremes.get(j, np.empty(0)), n) for j, n in enumerate(names))
    axes = tuple(replace(a, unit=a.unit or own.unit) for a, own in zip(axes, written, strict=True))
    inputs = tally.inputs(table, axes, left_out)

    labels, codebook, counts = None, None, None
    if by is not None:
        sizes = np.array(list(summary.labels.values()))
        labels = labels_of(list(summary.labels), by).among(np.flatnonzero(sizes))
        codebook = Codebook(by, dict(zip(summary.labels, labels.codes.tolist(), strict=True)))
        counts = np.bincount(labels.codes[sizes > 0] + 1, sizes[sizes > 0]).astype(np.int64)

    def on_axes(pieces: list[Columns]) -> Floats:
        return np.hstack([list(map(Axis.transform, axes, piece)) for piece in pieces])

    nullable = tuple(j for j, name in enumerate(names) if name in inputs.missing)
    # The sample is the stream's own only if no row was dropped, and none was miscounted.
    as_foreseen = before[:, 1].tolist() == partitions.starts and tally.complete == tally.rows
    stream = Stream(
        replace(partitions, lengths=tuple(np.diff(before[:, 0]).tolist()), exact=True),
        BlockReader(axes, nullable, codebook, before, len(axes)),
        summary.extents,
        counts,
        on_axes([summary.first]),
        (on_axes(summary.previewed).T, sample) if as_foreseen else None,
    )
    return Data(stream, axes, tally.units, labels, inputs)
