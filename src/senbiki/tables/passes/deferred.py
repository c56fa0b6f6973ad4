"""A lazy array with one value for each row of a table that is too long for memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import frozen


@dataclass(frozen=True, eq=False)
class Deferred:
    """`blocks` makes a pass that yields the values in order; `np.asarray` also keeps them.

    For residuals, their Euclidean `length` and the `largest` one with its row need no pass.
    """

    blocks: Callable[[], Iterator[NDArray[Any]]]
    count: int
    length: float = np.nan
    largest: tuple[float, int] = (np.nan, 0)

    @cached_property
    def _array(self) -> NDArray[Any]:
        whole, filled = np.empty(0), 0
        for block in self.blocks():
            whole = whole if filled else np.empty(self.count, block.dtype)
            whole[filled : filled + block.size] = block
            filled += block.size
        return frozen(whole)

    def __reduce__(self) -> Any:
        """Pickle the values themselves."""
        return frozen, (self._array,)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._array, dtype, copy=copy)


PerRow: TypeAlias = NDArray[Any] | Deferred


def largest_of(residuals: PerRow) -> tuple[float, int]:
    """Return the largest absolute residual, and its row."""
    if isinstance(residuals, Deferred):
        return residuals.largest
    row = int(np.nanargmax(np.abs(residuals)))
    return abs(residuals[row]), row
