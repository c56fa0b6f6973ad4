"""Array types, and small operations on arrays that several packages need."""

import math
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

A = TypeVar("A", bound=NDArray[Any])


def frozen(array: A) -> A:
    """Return a read-only view; the array itself stays as it was."""
    view = array.view()
    view.flags.writeable = False
    return view


def plain(array: Floats) -> Floats:
    """Return the array writable and in C order, so that a kernel is compiled only once."""
    return array if array.flags.carray else np.array(array, order="C")


def squares_between(probes: Floats, points: Floats) -> Floats:
    """Return squared distances from probes to points, which must all lie near the origin."""
    squares = probes @ (-2 * points.T)
    squares += np.einsum("ij,ij->i", points, points)
    squares += np.einsum("ij,ij->i", probes, probes)[:, None]
    return np.maximum(squares, 0, out=squares)


def length(values: Floats) -> float:
    """Return the Euclidean norm, even where the squares would overflow or vanish."""
    if 1e-250 < (square := float(np.vdot(values, values))) < 1e250:
        return math.sqrt(square)
    return float(np.hypot.reduce(values, initial=0))


def runs_of(codes: Ints, count: int) -> list[Ints]:
    """Return the positions of each of `count` codes; negative codes are left out."""
    order = np.argsort(codes.astype(np.int16 if count < 2**15 else np.int64), kind="stable")
    return np.split(order, np.searchsorted(codes[order], np.arange(count)))[1:]


def power_of_two(size: float) -> float:
    """Return a power of two near `size`, by which numbers divide without rounding."""
    return math.ldexp(1.0, math.frexp(size)[1] - 1) if size else 1.0
