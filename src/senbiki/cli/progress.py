"""Showing on standard error what a long run is doing."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from senbiki.core.progress import LOGGER

_SECONDS_BETWEEN = 3.0


class _Occasional(logging.Handler):
    """Says nothing in a short run, and one line every few seconds in a long one."""

    def __init__(self) -> None:
        super().__init__()
        self.last = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        urgent = record.levelno > logging.INFO
        if (now := time.monotonic()) - self.last >= _SECONDS_BETWEEN or urgent:
            self.last = now
            print(record.getMessage() + " …" * (not urgent), file=sys.stderr, flush=True)


@contextmanager
def showing_progress() -> Iterator[None]:
    handler, level = _Occasional(), LOGGER.level
    LOGGER.addHandler(handler)
    LOGGER.setLevel(logging.INFO)
    try:
        yield
    finally:
        LOGGER.removeHandler(handler)
        LOGGER.setLevel(level)
