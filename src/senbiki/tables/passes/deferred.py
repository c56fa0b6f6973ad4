"""One value for each row of a table that is too long to hold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import frozen


@dataclass(frozen=True, eq=False)
class Deferred:
    """`pieces` makes a pass that yields the values in order; as an array, they are kept.

    Of residuals, the root of their sum of squares is known, and the `largest` one with its row.
    """

    pieces: Callable[[], Iterator[NDArray[Any]]]
    count: int
    length: float = np.nan
    largest: tuple[float, int] = (np.nan, 0)

    @cached_property
    def _array(self) -> NDArray[Any]:
        whole, filled = np.empty(0), 0
        for piece in self.pieces():
            whole = whole if filled else np.empty(self.count, piece.dtype)
            whole[filled : filled + piece.size] = piece
            filled += piece.size
        return frozen(whole)

    def __reduce__(self) -> Any:
        """Pickled, it is its values."""
        return frozen, (self._array,)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._array, dtype, copy=copy)


PerRow: TypeAlias = NDArray[Any] | Deferred


def largest_of(residuals: PerRow) -> tuple[float, int]:
    """The greatest size among them, and its row."""
    if isinstance(residuals, Deferred):
        return residuals.largest
    row = int(np.nanargmax(np.abs(residuals)))
    return abs(residuals[row]), row
