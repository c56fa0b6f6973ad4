"""Threads for senbiki's own passes, and none for its small matrix products."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_AHEAD = 3
_MOST = 64


def in_threads(func: Callable[[T], R], items: Iterable[T], most: int | None = None) -> Iterator[R]:
    """Yield `func` of each item in order, computing only a few results ahead."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = min(cores or 1, most or _MOST, len(items) if isinstance(items, Sized) else _MOST)
    if threads <= 1:
        yield from map(func, items)
        return
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[R]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(func, item))
            if len(waiting) > _AHEAD * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[Any]:
    """Limit BLAS to one thread, as more make small products slower on a busy machine."""
    return _libraries().limit(limits=1, user_api="blas")
