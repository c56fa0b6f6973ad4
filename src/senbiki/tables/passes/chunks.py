"""The usable rows as a source of chunks that can be read again and again."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Floats, Ints, frozen
from senbiki.core.threads import in_threads
from senbiki.tables.passes.deferred import PerRow

T = TypeVar("T")
Merge = Callable[[T, T], T]

_CHUNK_ROWS = 2**16
_CHUNK_CELLS = 2**20
_MOST_POINTS = 10_000
_MOST_POINT_CELLS = 200_000


def rows_in_a_chunk(width: int) -> int:
    return max(min(_CHUNK_ROWS, _CHUNK_CELLS // max(width, 1)), 1)


def preview_rows(count: int, width: int) -> Ints:
    """One row from each stretch, by golden-ratio steps that fall in with no period of the rows."""
    most = min(_MOST_POINTS, max(_MOST_POINT_CELLS // width, 3 * width))
    rows = np.arange(min(count, most))
    if count <= most:
        return rows
    return rows * count // most + (rows * 0.6180339887498949 % 1 * (count // most)).astype(int)


def added(first: Sequence[Any], second: Sequence[Any]) -> tuple[Any, ...]:
    """Merges results that are several sums."""
    return tuple(map(operator.add, first, second))


class Chunked(ABC):
    """What a method may ask of the rows, whether they are in memory or read afresh each time."""

    __slots__ = ()

    # How many values a pass may keep.
    spare_values: ClassVar[float] = np.inf

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def fold(self, func: Callable[["Chunk"], T], merge: Merge[T]) -> T:
        """One pass: `func` of every chunk, merged in row order."""

    @abstractmethod
    def head(self) -> Floats:
        """A few rows that cost no pass, with a row for each column."""

    @abstractmethod
    def per_row(
        self, func: Callable[["Chunk"], NDArray[Any]], fill: float, by_label: bool = False
    ) -> PerRow:
        """What `func` gives each input row. `by_label` promises that it reads only labels."""

    @abstractmethod
    def fold_rows(self, func: Callable[["Chunk", Floats], T], merge: Merge[T]) -> tuple[PerRow, T]:
        """One pass in which `func` fills in a value for each usable row, and returns sums."""

    @abstractmethod
    def by_input_row(self, values: Any, fill: float = np.nan) -> PerRow:
        """One value for each usable row, spread out to one for each input row."""

    @abstractmethod
    def labelled(self, func: Callable[["Chunk"], Ints], counts: Ints | None) -> "Chunked":
        """With the labels that `func` gives. `counts` is their `label_counts`, if known."""

    @abstractmethod
    def with_width(self, width: int) -> "Chunked":
        """The same rows, with the columns beyond `width` set aside; they can be shown again."""

    def map(self, func: Callable[["Chunk"], T]) -> list[T]:
        return self.fold(lambda chunk: [func(chunk)], operator.iadd)

    def label_counts(self, count: int) -> Ints:
        """The rows of noise, then those of each label."""
        return self.fold(lambda chunk: np.bincount(chunk.labels + 1, minlength=count + 1), np.add)

    def extent(self, j: int) -> tuple[float, float]:
        def ends_of(chunk: Chunk) -> tuple[float, float]:
            column = chunk.column(j)
            return column.min(), column.max()

        ends = np.array(self.map(ends_of))
        return float(ends.min()), float(ends.max())

    def take(self, rows: Ints) -> tuple[Floats, Ints]:
        """The values of these ascending usable rows, and their places in the input."""

        def pick(chunk: Chunk) -> tuple[Floats, Ints]:
            start, stop = np.searchsorted(rows, [chunk.first, chunk.first + len(chunk)])
            picked = rows[start:stop] - chunk.first
            return chunk.matrix(picked), chunk.input_rows(picked)

        values, places = map(np.concatenate, zip(*self.map(pick), strict=True))
        return values, places

    def preview(self) -> tuple[Floats, Ints]:
        """`take` of all the rows, or of enough for a picture."""
        return self.take(preview_rows(len(self), self.width))


@dataclass(frozen=True, slots=True, eq=False)
class Source(Chunked):
    """A matrix or a list of columns, read in place. `usable` lists the complete rows.

    A matrix may have more columns `beside` it. If this is one block of a stream, `before` counts
    the input rows and the usable rows that precede it.
    """

    values: NDArray[Any] | Sequence[Floats]
    labels: Ints | None = None
    usable: Ints | None = None
    chunk_rows: int | None = None
    beside: Sequence[Floats] = ()
    aside: Sequence[Floats] = ()
    before: tuple[int, int] = (0, 0)

    @property
    def width(self) -> int:
        own = self.values.shape[1] if isinstance(self.values, np.ndarray) else len(self.values)
        return own + len(self.beside)

    @property
    def input_rows(self) -> int:
        return len(self.values if isinstance(self.values, np.ndarray) else self.values[0])

    def __len__(self) -> int:
        return self.input_rows if self.usable is None else self.usable.size

    @property
    def whole(self) -> "Chunk":
        return Chunk(self, slice(0, len(self)))

    def chunks(self) -> list["Chunk"]:
        rows, step = len(self), self.chunk_rows or rows_in_a_chunk(self.width)
        return [Chunk(self, slice(i, min(i + step, rows))) for i in range(0, rows, step)]

    def fold(self, func: Callable[["Chunk"], T], merge: Merge[T]) -> T:
        chunks = self.chunks()
        return func(chunks[0]) if len(chunks) == 1 else reduce(merge, in_threads(func, chunks))

    def head(self) -> Floats:
        return Chunk(self, slice(0, min(5, len(self)))).columns()

    def per_row(
        self, func: Callable[["Chunk"], NDArray[Any]], fill: float, by_label: bool = False
    ) -> NDArray[Any]:
        return self.by_input_row(np.concatenate(self.map(func)), fill)

    def fold_rows(self, func: Callable[["Chunk", Floats], T], merge: Merge[T]) -> tuple[Floats, T]:
        out = np.empty(len(self))
        return out, self.fold(lambda chunk: func(chunk, out[chunk.span]), merge)

    def by_input_row(self, values: Any, fill: float = np.nan) -> NDArray[Any]:
        if self.usable is None:
            return frozen(values)
        return spread_out(values, self.usable, self.input_rows, fill)

    def labelled(self, func: Callable[["Chunk"], Ints], counts: Ints | None) -> "Source":
        return replace(self, labels=self.per_row(func, -1))

    def with_width(self, width: int) -> "Source":
        if not isinstance(self.values, np.ndarray):
            columns = [*self.values, *self.aside]
            return replace(self, values=columns[:width], aside=columns[width:])
        columns, more = [*self.beside, *self.aside], width - self.values.shape[1]
        return replace(self, beside=columns[:more], aside=columns[more:])

    def take(self, rows: Ints) -> tuple[Floats, Ints]:
        whole = self.whole
        values = whole.columns().T if rows.size == len(self) else whole.matrix(rows)
        return values, whole.input_rows(rows)


def spread_out(values: NDArray[Any], rows: Ints, count: int, fill: float = np.nan) -> NDArray[Any]:
    """`values` at these `rows` among `count`."""
    spread = np.full(count, fill, dtype=values.dtype)
    spread[rows] = values
    return frozen(spread)


@dataclass(frozen=True, slots=True, eq=False)
class Chunk:
    """Consecutive usable rows. Its arrays are read-only, and views wherever they can be."""

    source: Source
    span: slice

    def __len__(self) -> int:
        return self.span.stop - self.span.start

    @property
    def first(self) -> int:
        return self.source.before[1] + self.span.start

    @property
    def rows(self) -> Ints:
        """Each row's position among the usable rows: what its random numbers depend on."""
        return np.arange(self.first, self.first + len(self), dtype=np.int64)

    def input_rows(self, picked: Ints) -> Ints:
        return self._among(picked) + self.source.before[0]

    @property
    def _where(self) -> slice | Ints:
        return self.span if self.source.usable is None else self.source.usable[self.span]

    def _among(self, picked: Ints) -> Ints:
        where = self._where
        return picked + where.start if isinstance(where, slice) else where[picked]

    @property
    def labels(self) -> Ints:
        assert self.source.labels is not None
        return frozen(self.source.labels[self._where])

    def column(self, j: int) -> Floats:
        values = self.source.values
        if not isinstance(values, np.ndarray):
            column = values[j]
        else:
            column = (
                values[:, j] if j < values.shape[1] else self.source.beside[j - values.shape[1]]
            )
        return frozen(np.ascontiguousarray(column[self._where], dtype=np.float64))

    def columns(self) -> Floats:
        """A copy, with a row for each column."""
        values, where = self.source.values, self._where
        own = values.T if isinstance(values, np.ndarray) else values
        return np.array([column[where] for column in (*own, *self.source.beside)], dtype=np.float64)

    def matrix(
        self, picked: Ints | None = None, width: int | None = None, order: Literal["C", "K"] = "C"
    ) -> Floats:
        """Rows by columns; only the `picked` rows and the first `width` columns if given."""
        values, where = self.source.values, self._where if picked is None else self._among(picked)
        if isinstance(values, np.ndarray):
            block = values[where, :width]
            if beside := self.source.beside[
                : max((width or self.source.width) - block.shape[1], 0)
            ]:
                block = np.column_stack([block, *(column[where] for column in beside)])
        else:
            block = np.array([column[where] for column in values[:width]]).T
        return frozen(np.asarray(block, np.float64, order))

    def packed(self) -> "Chunk":
        """The same rows as one matrix, for several functions to share."""
        own = Source(self.matrix(), self.labels, before=(0, self.first))
        return own.whole
