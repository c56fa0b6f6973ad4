"""The process around a command: how it starts, ends and is stopped."""

import gc
import os
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from types import FrameType

from senbiki.core.atomic_write import discard_all

_WAKING_SECONDS = 0.1


def _stop(number: int, _: FrameType | None) -> None:
    discard_all()
    os.write(2, b"senbiki: Stopped.\n")
    os._exit(128 + number)


def run() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    # Loading the libraries makes many objects and no garbage.
    gc.set_threshold(100_000)
    from senbiki.cli.app import main

    # Python heeds a signal only between compiled loops, so the main thread runs none.
    with ThreadPoolExecutor(1) as pool:
        command = pool.submit(main)
        while not wait([command], _WAKING_SECONDS).done:
            pass
    gc.freeze()
    command.result()
