"""Refusing to pair rows by position where their pandas indexes say that they do not match."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from senbiki.core.errors import DataError
from senbiki.tables.parse.cells import is_lazy


def require_aligned(given: Mapping[str, Any]) -> None:
    """Check the series and frames among these arguments. Whatever has no index goes by position."""
    indexed = list(_indexed(given))
    for name, other in indexed[1:]:
        if not _same_index(indexed[0][1], other):
            raise DataError(
                f"{indexed[0][0]} and {name} have different indexes, so their rows may not match. "
                "Pair them by label with b.reindex(a.index), or by position with b.to_numpy()."
            )


def _indexed(given: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in given.items():
        if value is None or type(value) is np.ndarray:
            continue
        if isinstance(value, Mapping):
            yield from _indexed({f"column {key!r}": column for key, column in value.items()})
        elif hasattr(value, "obsm"):
            yield name, value.obs
        elif hasattr(type(value), "loc") and hasattr(type(value), "index"):
            yield name, value


def _same_index(a: Any, b: Any) -> bool:
    if is_lazy(a) or is_lazy(b):
        return _same_lazy_index(a, b)
    # Unequal lengths get a message of their own.
    return len(a) != len(b) or a.index.equals(b.index) or list(a.index) == list(b.index)


def _same_lazy_index(a: Any, b: Any) -> bool:
    """Say whether two frames or series, of Dask or of pandas, have equal labels in equal order."""
    import dask

    if is_lazy(a) and is_lazy(b) and _frame_of(a) == _frame_of(b):
        return True
    indexes = (c.index.to_delayed() if is_lazy(c) else [c.index] for c in (a, b))
    sums = dask.compute(*([dask.delayed(_hash_sums)(part) for part in own] for own in indexes))
    return _checksum(sums[0]) == _checksum(sums[1])


def _frame_of(collection: Any) -> str:
    """Name the frame that columns were taken from. They all have its index, unread."""
    expression = collection.expr
    return (expression.frame if type(expression).__name__ == "Projection" else expression)._name


def _hash_sums(index: Any) -> tuple[int, int, int]:
    from pandas.util import hash_pandas_object

    hashes = hash_pandas_object(index).to_numpy()
    return len(index), int(hashes.sum()), int(hashes @ np.arange(len(index), dtype=np.uint64))


def _checksum(partitions: Sequence[tuple[int, int, int]]) -> int:
    """Sum each label's hash times its position, which is the same however rows are partitioned."""
    start, checksum = 1, 0
    for rows, plain, weighted in partitions:
        start, checksum = start + rows, checksum + start * plain + weighted
    return checksum % 2**64
