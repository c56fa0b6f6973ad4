"""The usable rows of a partitioned table, read afresh for every pass."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Floats, Ints, length
from senbiki.core.errors import DataError
from senbiki.tables.parse.columns import Axis, parsed
from senbiki.tables.parse.labels import MISSING, Codebook
from senbiki.tables.passes.chunks import Chunk, Chunked, Merge, RowFunction, Source
from senbiki.tables.passes.deferred import Deferred, PerRow, largest_of
from senbiki.tables.passes.partitions import Partitions, Request, merged
from senbiki.tables.table import Table

T = TypeVar("T")

# Up to this many values are fetched from Dask eagerly, as its workers may later be gone.
_MOST_EAGER_VALUES = 2**22


@dataclass(frozen=True, slots=True, eq=False)
class BlockReader:
    """Turns a partition's blocks into sources with the first `width` columns.

    `before` counts the input rows and the usable rows before each partition. `nullable` lists the
    columns that have missing values.
    """

    axes: tuple[Axis, ...]
    nullable: tuple[int, ...]
    codebook: Codebook | None
    before: Ints
    width: int
    relabellings: tuple[Callable[[Chunk], Ints], ...] = ()

    @property
    def request(self) -> Request:
        by = self.codebook.column if self.codebook else None
        return Request.of([axis.name for axis in self.axes], by)

    def sources(self, index: int, blocks: Iterator[Table]) -> Iterator[Source]:
        rows, usable_rows = self.before[index].tolist()
        for block in blocks:
            values = [axis.transform(parsed(block, axis.name)) for axis in self.axes]
            labels = self.codebook(block) if self.codebook else None
            gaps = [np.isnan(values[j]) for j in self.nullable]
            gaps += [] if labels is None else [labels == MISSING]
            incomplete = np.logical_or.reduce(gaps)
            usable = np.flatnonzero(~incomplete) if incomplete.any() else None
            source = Source(values[: self.width], labels, usable, before=(rows, usable_rows))
            for relabel in self.relabellings:
                source = replace(source, labels=_per_row_serially(source, relabel, -1))
            yield source
            rows, usable_rows = rows + source.input_rows, usable_rows + len(source)
        if [rows, usable_rows] != self.before[index + 1].tolist():
            raise DataError("The table changed while it was being read. Try again.")


@dataclass(frozen=True, slots=True, eq=False)
class Stream(Chunked):
    """Rows that are read again for every pass.

    It keeps what the validation scan found, to save passes: each column's `extents`, the labels'
    `counts`, the `first` rows and, if the scan could tell which they are, the `previewed` rows.
    """

    spare_values: ClassVar[float] = 12e6

    partitions: Partitions
    reader: BlockReader
    extents: Floats
    counts: Ints | None
    first: Floats
    previewed: tuple[Floats, Ints] | None

    @property
    def width(self) -> int:
        return self.reader.width

    def __len__(self) -> int:
        return int(self.reader.before[-1, 1])

    def fold(self, func: Callable[[Chunk], T], merge: Merge[T]) -> T:
        reader = self.reader
        each = self.partitions.mapper(len(reader.request.names or ()))

        def task(index: int, blocks: Iterator[Table]) -> list[T]:
            chunks = (c for source in reader.sources(index, blocks) for c in source.chunks())
            return merged(each(func, chunks), merge)

        results = self.partitions.run(reader.request, task)
        return reduce(merge, chain.from_iterable(results))

    def head(self) -> Floats:
        return self.first[: self.width]

    def per_row(self, func: RowFunction, fill: float, by_label: bool = False) -> PerRow:
        reader = self.reader
        if by_label and not reader.relabellings:
            axes = tuple(reader.axes[j] for j in reader.nullable or (0,))
            reader = replace(reader, axes=axes, nullable=tuple(range(len(reader.nullable))))
        return self._deferred(func, fill, reader)

    def _deferred(self, func: RowFunction, fill: float, reader: BlockReader, *known: Any) -> PerRow:
        def task(index: int, blocks: Iterator[Table]) -> list[NDArray[Any]]:
            return [_per_row_serially(own, func, fill) for own in reader.sources(index, blocks)]

        def blocks() -> Iterator[NDArray[Any]]:
            return chain.from_iterable(self.partitions.run(reader.request, task))

        values = Deferred(blocks, int(reader.before[-1, 0]), *known)
        if self.partitions.runner and values.count <= _MOST_EAGER_VALUES:
            np.asarray(values)
        return values

    def fold_rows(self, func: Callable[[Chunk, Floats], T], merge: Merge[T]) -> tuple[PerRow, T]:
        def values(chunk: Chunk) -> Floats:
            func(chunk, out := np.empty(len(chunk)))
            return out

        def sums(chunk: Chunk) -> tuple[T, float, tuple[float, int]]:
            found = func(chunk, out := np.empty(len(chunk)))
            size, row = largest_of(out)
            return found, length(out), (size, int(chunk.input_rows(np.array([row]))[0]))

        def merge_sums(a: Any, b: Any) -> tuple[T, float, tuple[float, int]]:
            largest = a[2] if a[2][0] >= b[2][0] else b[2]
            return merge(a[0], b[0]), math.hypot(a[1], b[1]), largest

        found, size, largest = self.fold(sums, merge_sums)
        return self._deferred(values, np.nan, self.reader, size, largest), found

    def labelled(self, func: Callable[[Chunk], Ints], counts: Ints | None) -> "Stream":
        reader = replace(self.reader, relabellings=(*self.reader.relabellings, func))
        return replace(self, reader=reader, counts=counts)

    def with_width(self, width: int) -> "Stream":
        return replace(self, reader=replace(self.reader, width=width), previewed=None)

    def label_counts(self, count: int) -> Ints:
        return Chunked.label_counts(self, count) if self.counts is None else self.counts

    def extent(self, j: int) -> tuple[float, float]:
        if (axis := self.reader.axes[j]).unit or axis.offset:
            return Chunked.extent(self, j)
        return float(self.extents[0, j]), float(self.extents[1, j])

    def preview(self) -> tuple[Floats, Ints]:
        return self.previewed or Chunked.preview(self)


def _per_row_serially(source: Source, func: RowFunction, fill: float) -> NDArray[Any]:
    """Do as `source.per_row` without threads, which are busy with other partitions."""
    if not len(source):
        return np.full(source.input_rows, fill)
    return source.by_input_row(np.concatenate([func(chunk) for chunk in source.chunks()]), fill)
