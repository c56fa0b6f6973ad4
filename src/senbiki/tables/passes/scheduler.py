"""Batching passes over a stream, where each pass costs a reading of the whole table."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from senbiki.tables.passes.chunks import Chunk, Chunked, Merge, Source

T = TypeVar("T")


class PassScheduler:
    """Collects the passes that some work asks for, makes them as one, and reruns the work.

    While a pass is waiting, the work goes on with a guess. The last attempt guesses nothing, so its
    result is the one that separate passes would have given.
    """

    def __init__(self, source: Chunked) -> None:
        self.source = source
        self.made: dict[Hashable, Any] = {}
        self.waiting: dict[Hashable, tuple[Callable[[Chunk], Any], Merge[Any]]] = {}

    def fold(self, key: Hashable, func: Callable[[Chunk], T], merge: Merge[T]) -> T | None:
        """Return the result of the pass that `key` identifies, or None while it waits."""
        if isinstance(self.source, Source):
            return self.source.fold(func, merge)
        if key not in self.made:
            self.waiting[key] = func, merge
        return self.made.get(key)

    def run(self, attempt: Callable[[], T]) -> T:
        while True:
            result = attempt()
            if not self.waiting:
                return result
            self._make_passes()

    def _make_passes(self) -> None:
        funcs, merges = zip(*self.waiting.values(), strict=True)

        def all_of(chunk: Chunk) -> list[Any]:
            packed = chunk.packed()
            return [func(packed) for func in funcs]

        def merge_all(first: list[Any], second: list[Any]) -> list[Any]:
            return [merge(a, b) for merge, a, b in zip(merges, first, second, strict=True)]

        self.made.update(zip(self.waiting, self.source.fold(all_of, merge_all), strict=True))
        self.waiting.clear()
