"""Compiling loops with numba, and the arithmetic that several of them share."""

import math
import time
from collections.abc import Callable
from fractions import Fraction
from functools import partial, wraps
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic

from senbiki.core.arrays import Floats
from senbiki.core.progress import LOGGER

F = TypeVar("F", bound=Callable[..., Any])

_NOTICEABLE_SECONDS = 0.5


class _Notice(event.Listener):  # type: ignore[misc]
    """Says once that kernels are being compiled, as soon as that has taken a noticeable time."""

    message = "Compiling senbiki's loops for this machine. It takes some seconds, once."
    began = math.inf

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("senbiki."):
            self.began = min(self.began, time.monotonic())
            if self.message and time.monotonic() - self.began > _NOTICEABLE_SECONDS:
                LOGGER.warning(self.message)
                self.message = ""

    on_end = on_start


_NOTICE = _Notice()
event.register("numba:compile", _NOTICE)


def _interpreted(func: Any) -> Any:
    """Run as Python, for NUMBA_DISABLE_JIT, with the silent arithmetic of compiled code."""

    @wraps(func)
    def run(*arguments: Any, **named: Any) -> Any:
        with np.errstate(all="ignore"):
            return func(*(np.float64(a) if type(a) is float else a for a in arguments), **named)

    return run


def _compiled(func: F, **options: Any) -> F:
    if numba.config.DISABLE_JIT:
        return _interpreted(func)
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(func)
    except RuntimeError:  # no folder for the cache is writable
        _NOTICE.message = _NOTICE.message and (
            "Compiling senbiki's loops. To do so only once, set NUMBA_CACHE_DIR to a folder."
        )
        return numba.njit(**options)(func)


def kernel(func: F) -> F:
    """Compile with strict floating point, so that compensated arithmetic survives."""
    return _compiled(func, fastmath=False)


def summing_kernel(func: F) -> F:
    """Compile with sums allowed to be reordered, which lets them use vector instructions."""
    return _compiled(func, fastmath={"reassoc", "contract"})


def portable(func: F, compiled: Any = None) -> F:
    """Return a function that runs as `func` from Python, and as `compiled` from a kernel."""
    compiled = compiled or kernel(func)
    wrapper: Any = partial(func)
    wrapper.compiled = compiled
    if not numba.config.DISABLE_JIT:
        wrapper._numba_type_ = numba.typeof(compiled)
    return wrapper


def _fused_multiply_add(_context: Any, a: Any, b: Any, c: Any) -> Any:
    double = numba.float64
    return double(double, double, double), lambda _, builder, __, args: builder.fma(*args)


def _exact_multiply_add(a: float, b: float, c: float) -> float:
    try:
        return np.float64(Fraction(float(a)) * Fraction(float(b)) + Fraction(float(c)))
    except (OverflowError, ValueError):  # infinite, or NaN
        return a * b + c


fused_multiply_add: Callable[[float, float, float], float] = (
    _exact_multiply_add if numba.config.DISABLE_JIT else intrinsic(_fused_multiply_add)
)


@summing_kernel
def row_dot(a: Floats, i: int, b: Floats, j: int) -> float:
    """Return the dot product of row i of `a` and row j of `b`."""
    total = 0.0
    for column in range(a.shape[1]):
        total += a[i, column] * b[j, column]
    return total
