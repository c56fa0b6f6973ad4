"""The first pass over a table in parts: what `validate` finds out of one in memory."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Bools, Floats, Ints
from senbiki.core.results.base import Inputs
from senbiki.tables.parse.columns import Axis, axis_for, extreme_values, parsed
from senbiki.tables.parse.labels import (
    MISSING,
    MOST_GROUPS,
    Codebook,
    as_labels,
    distinct_cells,
    labels_of,
    require_few,
)
from senbiki.tables.passes.chunks import preview_rows
from senbiki.tables.passes.loading import loaded
from senbiki.tables.passes.partitions import PartitionedTable, Request, merged
from senbiki.tables.passes.stream import BlockReader, Stream
from senbiki.tables.table import Table
from senbiki.tables.validate import Data, largest_in, no_complete_row, notes_on, unit_for, validate

MOST_DROPPED_LISTED = 1_000_000

# Some rows, as an array for each column.
Rows = list[NDArray[Any]]


@dataclass(frozen=True, slots=True)
class _Found:
    """`marks` fix the axis of each column of dates or integers, and `labels` counts the complete
    rows that have each label. `first` holds the first complete rows, and `some` the scattered ones.
    """

    rows: int
    complete: int
    extents: Floats
    marks: dict[int, NDArray[Any]]
    missing: Counter[str]
    labels: Counter[Any]
    dropped: Ints
    first: Rows
    some: list[Rows]
    notes: tuple[str, ...]

    def __add__(self, other: "_Found") -> "_Found":
        labels = self.labels.copy()
        labels.update(other.labels)  # unlike +, this keeps the labels that have no complete row
        both = self.marks.keys() & other.marks.keys()
        room = MOST_DROPPED_LISTED - self.dropped.size
        low, high = np.stack([self.extents, other.extents], axis=1)
        return _Found(
            self.rows + other.rows,
            self.complete + other.complete,
            np.array([low.min(axis=0), high.max(axis=0)]),
            {j: extreme_values(np.r_[self.marks[j], other.marks[j]]) for j in both},
            self.missing + other.missing,
            labels,
            np.r_[self.dropped, other.dropped[:room] + self.rows] if room else self.dropped,
            self.first if self.complete else other.first,
            self.some + other.some,
            tuple(dict.fromkeys(self.notes + other.notes)),
        )


def validate_or_stream(
    table: Table,
    names: Sequence[str],
    by: str | None = None,
    left_out: Mapping[str, str] | None = None,
    matrix: NDArray[Any] | None = None,
) -> Data:
    """`by` names the column of labels."""
    if isinstance(table, PartitionedTable) and not table.partitions.fits_in_memory(
        len(names) + (by is not None)
    ):
        return _survey(table, names, by, left_out or {})
    table = loaded(table, names, by)
    labels = None if by is None else as_labels(table.columns[by], by)
    return validate(table, names, labels, left_out, matrix)


def _survey(
    table: PartitionedTable, names: Sequence[str], by: str | None, left_out: Mapping[str, str]
) -> Data:
    parts = table.partitions
    places = preview_rows(sum(parts.lengths), len(names))
    look = partial(_look, names, by, places)

    def task(_: int, blocks: Iterator[Table]) -> list[_Found]:
        return merged(map(look, blocks), _Found.__add__)

    found: _Found | None = None
    counted = [(0, 0)]
    for part in parts.run(Request.of(names, by), task):
        for more in part:
            found = more if found is None else found + more
            if by is not None:
                require_few(len(found.labels) // 2, by, MOST_GROUPS)
        counted.append((0, 0) if found is None else (found.rows, found.complete))
    assert found is not None  # a table in parts has rows
    before = np.array(counted)
    missing = {name: found.missing[name] for name in [*names, by or ""] if found.missing[name]}
    if not found.complete:
        raise no_complete_row(missing)

    axes = tuple(
        axis_for(found.marks[j], name) if j in found.marks else Axis(name)
        for j, name in enumerate(names)
    )
    labels, codebook, counts = None, None, None
    if by is not None:
        sizes = np.array(list(found.labels.values()))
        labels = labels_of(list(found.labels), by).among(np.flatnonzero(sizes))
        codebook = Codebook(by, dict(zip(found.labels, labels.codes.tolist(), strict=True)))
        counts = np.zeros(len(labels.names) + 1, dtype=np.int64)
        np.add.at(counts, labels.codes[sizes > 0] + 1, sizes[sizes > 0])
    nullable = tuple(j for j, name in enumerate(names) if name in missing)
    as_foreseen = before[:, 1].tolist() == parts.starts and found.complete == found.rows
    stream = Stream(
        replace(parts, lengths=tuple(np.diff(before[:, 0]).tolist()), exact=True),
        BlockReader(axes, nullable, codebook, before, len(axes)),
        found.extents,
        counts,
        _placed(axes, [found.first]),
        (_placed(axes, found.some).T, places) if as_foreseen else None,
    )
    notes = tuple(dict.fromkeys((*table.notes, *found.notes, *notes_on(axes))))
    dropped = tuple(found.dropped.tolist())
    unlisted = found.rows - found.complete - len(dropped)
    inputs = Inputs(tuple(names), found.complete, dropped, missing, left_out, notes, unlisted)
    units = tuple(map(unit_for, np.abs(found.extents).max(axis=0).tolist()))
    return Data(stream, axes, units, labels, inputs)


def _placed(axes: tuple[Axis, ...], rows: list[Rows]) -> Floats:
    return np.hstack(
        [[axis.transform(v) for axis, v in zip(axes, own, strict=True)] for own in rows]
    )


def _look(names: Sequence[str], by: str | None, places: Ints, block: Table) -> _Found:
    cells = [parsed(block, name) for name in names]
    columns = [
        np.where(np.isnat(c), np.nan, 1) if c.dtype.kind in "Mm" else Axis(name).transform(c)
        for name, c in zip(names, cells, strict=True)
    ]
    extents = np.array([(column.min(), column.max()) for column in columns]).T
    gaps: dict[str, Bools] = {}
    for j in np.flatnonzero(~np.isfinite(extents).all(axis=0)).tolist():
        largest_in(columns[j], names[j], block)
        gaps[names[j]] = np.isnan(columns[j])
    if by is not None:
        spellings, index = distinct_cells(block.columns[by], by, MOST_GROUPS)
        if (unlabelled := labels_of(spellings, by).codes == MISSING).any():
            gaps[by] = unlabelled[index]

    incomplete = np.logical_or.reduce([np.zeros(len(block), dtype=bool), *gaps.values()])
    complete = np.flatnonzero(~incomplete)
    if gaps:
        kept = (column[complete] for column in columns)
        extents = np.array([(c.min(initial=np.inf), c.max(initial=-np.inf)) for c in kept]).T
    labels: Counter[Any] = Counter()
    if by is not None:
        counts = np.bincount(index[complete], minlength=len(spellings))
        labels.update(dict(zip(spellings, counts.tolist(), strict=True)))
    start, stop = np.searchsorted(places, [block.start, block.start + len(block)])
    chosen = places[start:stop] - block.start
    return _Found(
        len(block),
        complete.size,
        extents,
        {j: extreme_values(c) for j, c in enumerate(cells) if c.dtype.kind != "f"},
        Counter({name: int(gap.sum()) for name, gap in gaps.items()}),
        labels,
        np.flatnonzero(incomplete)[:MOST_DROPPED_LISTED],
        [c[complete[:5]] for c in cells],
        [[c[chosen] for c in cells]] if chosen.size else [],
        block.notes,
    )
