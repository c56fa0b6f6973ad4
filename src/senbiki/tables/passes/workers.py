"""Running a pass on Dask's workers."""

import io
import pickle
import pkgutil
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from senbiki.core.errors import DataError, require_extra
from senbiki.core.results.base import Inputs
from senbiki.core.threads import serial_blas
from senbiki.tables.passes.partitions import Partitions, Runner

CONNECT_SECONDS = 10
# How long a cluster may be without workers, as when one is being started again.
IDLE_SECONDS = 60

_POLL_SECONDS = 2


def runner_on(scheduler: Any) -> Runner:
    """Return a runner for `scheduler`, which is a client, a cluster or an address."""
    distributed = require_extra("distributed", "dask", "Running on a Dask scheduler")
    if not isinstance(scheduler, distributed.Client):
        try:
            scheduler = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise DataError(
                f"No Dask scheduler answers at {scheduler!r}. Check that it is running, and give "
                "its address as tcp://HOST:PORT."
            ) from error
    return partial(on_dask, client=scheduler)


def on_dask(
    work: Callable[..., Any], jobs: list[tuple[Any, ...]], client: Any = None
) -> Iterator[Any]:
    """Run the jobs on `client`, or without one on Dask's current scheduler."""
    import dask

    # As one node of the graph, the function is sent only once to each worker.
    payload = dask.delayed(_serialised(work), traverse=False)
    tasks = [dask.delayed(_call_payload)(payload, *job) for job in jobs]
    client = client or getattr(dask.base.get_scheduler(), "__self__", None)
    if hasattr(client, "scheduler_info"):
        yield from _results(client, tasks)
    else:
        yield from dask.compute(*tasks)


def _results(client: Any, tasks: list[Any]) -> Iterator[Any]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        waiting = client.compute(tasks)[::-1]
        while waiting:
            yield _awaited(client, waiting.pop())
    except KilledWorker as error:
        raise DataError(
            "Every worker that took up one part of the table died. Give the workers more memory."
        ) from error
    except (ImportError, RuntimeError) as error:
        if not isinstance(error, ImportError) and "deserialization" not in str(error):
            raise
        raise DataError(
            "The cluster cannot load senbiki. Install this version on its scheduler and workers."
        ) from error
    except (OSError, CancelledError) as error:
        raise DataError(
            "The Dask scheduler stopped answering. Check that it is running, and run this again."
        ) from error


def _awaited(client: Any, future: Any) -> Any:
    idle = 0
    while idle < IDLE_SECONDS:
        try:
            return future.result(timeout=_POLL_SECONDS)
        except TimeoutError:
            idle = 0 if client.nthreads() else idle + _POLL_SECONDS
    raise DataError("The Dask scheduler has no workers. Start some, and run this again.")


def _serialised(work: Callable[..., Any]) -> bytes:
    import cloudpickle
    from numba.core.dispatcher import Dispatcher

    class WorkPickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # A kernel is sent by name, so that the worker finds it compiled in its cache.
            if isinstance(value, Dispatcher):
                return pkgutil.resolve_name, (f"{value.__module__}:{value.py_func.__name__}",)
            # A closure may capture the table that it runs over, but never needs it.
            if isinstance(value, Partitions | Inputs):
                return tuple, ()
            return super().reducer_override(value)

    WorkPickler(payload := io.BytesIO()).dump(work)
    return payload.getvalue()


_deserialised = lru_cache(maxsize=1)(pickle.loads)


def _call_payload(payload: bytes, *job: Any) -> Any:
    with serial_blas():
        return _deserialised(payload)(*job)
