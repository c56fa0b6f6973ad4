"""The usable rows as a source of chunks, over which any number of passes can be made."""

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
RowFunction = Callable[["Chunk"], NDArray[Any]]

_CHUNK_ROWS = 2**16
_CHUNK_VALUES = 2**20
_PREVIEW_ROWS = 10_000
_PREVIEW_VALUES = 200_000


def rows_per_chunk(width: int) -> int:
    return max(min(_CHUNK_ROWS, _CHUNK_VALUES // max(width, 1)), 1)


def preview_rows(count: int, width: int, most: int = _PREVIEW_ROWS) -> Ints:
    """Return a stratified sample of rows, offset by golden-ratio steps to avoid any period."""
    most = min(most, max(_PREVIEW_VALUES // width, 3 * width))
    rows = np.arange(min(count, most))
    if count <= most:
        return rows
    return rows * count // most + (rows * 0.6180339887498949 % 1 * (count // most)).astype(int)


def added(first: Sequence[Any], second: Sequence[Any]) -> tuple[Any, ...]:
    """Merge results that are sequences of sums."""
    return tuple(map(operator.add, first, second))


class Chunked(ABC):
    """The usable rows, whether they are in memory or streamed."""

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
        """Make one pass, and merge `func` of every chunk in row order."""

    @abstractmethod
    def head(self) -> Floats:
        """Return the first few rows, transposed, without making a pass."""

    @abstractmethod
    def per_row(self, func: RowFunction, fill: float, by_label: bool = False) -> PerRow:
        """Return `func`'s value for each input row. With `by_label` it reads only labels."""

    @abstractmethod
    def fold_rows(self, func: Callable[["Chunk", Floats], T], merge: Merge[T]) -> tuple[PerRow, T]:
        """Do as `fold`, with a `func` that also writes a value for each usable row."""

    @abstractmethod
    def labelled(self, func: Callable[["Chunk"], Ints], counts: Ints | None) -> "Chunked":
        """Relabel the rows by `func`. `counts` is the new `label_counts`, if known."""

    @abstractmethod
    def with_width(self, width: int) -> "Chunked":
        """Show only the first `width` columns. A later call can show the others again."""

    def by_input_row(self, values: Any, fill: float = np.nan) -> PerRow:
        """Expand values to one for each input row, which deferred values have already."""
        return values

    def map(self, func: Callable[["Chunk"], T]) -> list[T]:
        return self.fold(lambda chunk: [func(chunk)], operator.iadd)

    def label_counts(self, count: int) -> Ints:
        """Count the rows of noise, then those of each label."""
        return self.fold(lambda chunk: np.bincount(chunk.labels + 1, minlength=count + 1), np.add)

    def extent(self, j: int) -> tuple[float, float]:
        ends = np.array(self.map(lambda chunk: ((own := chunk.column(j)).min(), own.max())))
        return float(ends.min()), float(ends.max())

    def take(self, rows: Ints) -> tuple[Floats, Ints]:
        """Return the values of these ascending usable rows, and their input positions."""

        def pick(chunk: Chunk) -> tuple[Floats, Ints]:
            start, stop = np.searchsorted(rows, [chunk.first, chunk.first + len(chunk)])
            picked = rows[start:stop] - chunk.first
            return chunk.matrix(picked), chunk.input_rows(picked)

        values, places = map(np.concatenate, zip(*self.map(pick), strict=True))
        return values, places

    def preview(self) -> tuple[Floats, Ints]:
        """Return `take` of all the rows, or of enough for a picture."""
        return self.take(preview_rows(len(self), self.width))


@dataclass(frozen=True, slots=True, eq=False)
class Source(Chunked):
    """Rows in memory: a matrix or a list of columns, read in place.

    `usable` lists the complete rows, or is None if all are. A matrix may have more columns
    `appended`, and only the first columns may be `shown`. If this is one block of a stream,
    `before` counts the input rows and the usable rows that precede it.
    """

    values: NDArray[Any] | Sequence[Floats]
    labels: Ints | None = None
    usable: Ints | None = None
    chunk_rows: int | None = None
    appended: Sequence[Floats] = ()
    shown: int | None = None
    before: tuple[int, int] = (0, 0)

    @property
    def stored(self) -> NDArray[Any] | Sequence[Floats]:
        """The columns of `values`."""
        return self.values.T if isinstance(self.values, np.ndarray) else self.values

    @property
    def width(self) -> int:
        return self.shown or len(self.stored) + len(self.appended)

    @property
    def input_rows(self) -> int:
        return len(self.stored[0])

    def __len__(self) -> int:
        return self.input_rows if self.usable is None else self.usable.size

    @property
    def whole(self) -> "Chunk":
        return Chunk(self, slice(0, len(self)))

    def chunks(self) -> list["Chunk"]:
        rows, step = len(self), self.chunk_rows or rows_per_chunk(self.width)
        return [Chunk(self, slice(i, min(i + step, rows))) for i in range(0, rows, step)]

    def fold(self, func: Callable[["Chunk"], T], merge: Merge[T]) -> T:
        chunks = self.chunks()
        return func(chunks[0]) if len(chunks) == 1 else reduce(merge, in_threads(func, chunks))

    def head(self) -> Floats:
        return Chunk(self, slice(0, min(5, len(self)))).columns()

    def per_row(self, func: RowFunction, fill: float, by_label: bool = False) -> NDArray[Any]:
        return self.by_input_row(np.concatenate(self.map(func)), fill)

    def fold_rows(self, func: Callable[["Chunk", Floats], T], merge: Merge[T]) -> tuple[Floats, T]:
        out = np.empty(len(self))
        return out, self.fold(lambda chunk: func(chunk, out[chunk.span]), merge)

    def by_input_row(self, values: Any, fill: float = np.nan) -> NDArray[Any]:
        if self.usable is None:
            return frozen(values)
        return expand_rows(values, self.usable, self.input_rows, fill)

    def labelled(self, func: Callable[["Chunk"], Ints], counts: Ints | None) -> "Source":
        return replace(self, labels=self.per_row(func, -1))

    def with_width(self, width: int) -> "Source":
        return replace(self, shown=width)

    def take(self, rows: Ints) -> tuple[Floats, Ints]:
        whole = self.whole
        values = whole.columns().T if rows.size == len(self) else whole.matrix(rows)
        return values, whole.input_rows(rows)


def expand_rows(values: NDArray[Any], rows: Ints, count: int, fill: float = np.nan) -> NDArray[Any]:
    """Return an array of length `count` with `values` at these `rows`, and `fill` elsewhere."""
    expanded = np.full(count, fill, dtype=values.dtype)
    expanded[rows] = values
    return frozen(expanded)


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
        own = self.source.stored
        column = own[j] if j < len(own) else self.source.appended[j - len(own)]
        return frozen(np.ascontiguousarray(column[self._where], dtype=np.float64))

    def columns(self) -> Floats:
        """Return a copy, with a row for each column."""
        where, every = self._where, [*self.source.stored, *self.source.appended]
        return np.array([column[where] for column in every[: self.source.shown]], np.float64)

    def matrix(
        self, picked: Ints | None = None, width: int | None = None, order: Literal["C", "K"] = "C"
    ) -> Floats:
        """Return rows by columns: only the `picked` rows and first `width` columns, if given."""
        values, where = self.source.values, self._where if picked is None else self._among(picked)
        width = width or self.source.width
        if isinstance(values, np.ndarray):
            block = values[where, :width]
            if appended := self.source.appended[: width - block.shape[1]]:
                block = np.column_stack([block, *(column[where] for column in appended)])
        else:
            block = np.array([column[where] for column in values[:width]]).T
        return frozen(np.asarray(block, np.float64, order))

    def packed(self) -> "Chunk":
        """Return the same rows as one matrix, for several functions to share."""
        return Source(self.matrix(), self.labels, before=(0, self.first)).whole
