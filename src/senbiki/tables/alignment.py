"""Refusing to pair rows by position where their pandas indexes say that they do not match."""

from collections.abc import Iterator, Mapping
from typing import Any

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
        if isinstance(value, Mapping):
            yield from _indexed({f"column {key!r}": column for key, column in value.items()})
        elif hasattr(value, "obsm"):
            yield name, value.obs
        elif hasattr(type(value), "loc") and hasattr(type(value), "index"):
            yield name, value


def _same_index(a: Any, b: Any) -> bool:
    if is_lazy(a) or is_lazy(b):
        from senbiki.tables.io.dask_collections import same_index

        return same_index(a, b)
    # Unequal lengths get a message of their own.
    return len(a) != len(b) or a.index.equals(b.index) or list(a.index) == list(b.index)
