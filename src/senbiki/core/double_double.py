"""Double-double arithmetic (Dekker 1971): a number as the sum of two floats, for about 32 digits.

An array of them has one more axis in front: the floats, then what their rounding left over.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats, plain
from senbiki.core.kernel import fused_multiply_add, kernel, portable


def of_ratios(rows: Sequence[Sequence[tuple[int, int]]]) -> Floats:
    """Convert a matrix of exact numerators and denominators."""

    def convert(above: int, below: int) -> tuple[float, float]:
        top, bottom = (high := above / below).as_integer_ratio()
        return high, (above * bottom - top * below) / (below * bottom)

    return np.array([[convert(*ratio) for ratio in row] for row in rows]).transpose(2, 0, 1).copy()


def product(a: Floats, b: Floats) -> Floats:
    out = np.zeros((2, a.shape[1], b.shape[2]))
    add_product(plain(a), plain(b), out)
    return out


def total(a: Floats, b: Floats) -> Floats:
    high, lost = two_sum(a[0], b[0])
    return np.array(two_sum(high, lost + (a[1] + b[1])))


def gram(rows: Floats, weights: Floats) -> Floats:
    """Return the sums of products of the columns, with each row multiplied by its weight."""
    out = np.zeros((2, rows.shape[2], rows.shape[2]))
    _add_squares(rows, plain(weights), out)
    return out + np.tril(out, -1).transpose(0, 2, 1)


@portable
def two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """Return a + b as a float, and exactly what rounding took from it."""
    rounded = a + b
    b_as_used = rounded - a
    return rounded, (a - (rounded - b_as_used)) + (b - b_as_used)


@kernel
def multiply_add(
    a: float, a_rest: float, b: float, b_rest: float, c: float, c_rest: float
) -> tuple[float, float]:
    """Return a·b + c."""
    high = a * b
    low = fused_multiply_add(a, b, -high) + (a * b_rest + a_rest * b)
    total, lost = two_sum(high, c)
    return two_sum(total, lost + (low + c_rest))


@kernel
def add_product(a: Floats, b: Floats, out: Floats) -> None:
    """Add the matrix product of `a` and `b` to `out`."""
    for i in range(a.shape[1]):
        for k in range(a.shape[2]):
            if a[0, i, k] != 0:
                _add_multiple(a[0, i, k], a[1, i, k], b[0, k], b[1, k], out[0, i], out[1, i])


@kernel
def _add_multiple(
    factor: float, rest: float, row: Floats, row_rest: Floats, out: Floats, out_rest: Floats
) -> None:
    for j in range(row.size):
        out[j], out_rest[j] = multiply_add(factor, rest, row[j], row_rest[j], out[j], out_rest[j])


@kernel
def eliminate(matrix: Floats, floors: Floats, factor: Floats) -> int:
    """Solve for the columns beyond the leading block, in place, by Gauss–Jordan elimination.

    The block is symmetric, and has a row for each of `floors`. The zeroed `factor` gets the L whose
    L·Lᵀ is the block's inverse. Return the first pivot under its floor, or −1.
    """
    high, low = matrix[0], matrix[1]
    for k in range(floors.size):
        if not high[k, k] > floors[k]:
            return k
        inverse, on = 1 / high[k, k], k + 1
        rest = -inverse * multiply_add(high[k, k], low[k, k], inverse, 0.0, -1.0, 0.0)[0]
        for j in range(on, high.shape[1]):
            high[k, j], low[k, j] = multiply_add(high[k, j], low[k, j], inverse, rest, 0.0, 0.0)
        for i in range(on):
            factor[i, k] = np.sqrt(inverse) * (1.0 if i == k else -high[i, k])
        for i in range(high.shape[0]):
            if i != k:
                pivot_row = high[k, on:], low[k, on:]
                _add_multiple(-high[i, k], -low[i, k], *pivot_row, high[i, on:], low[i, on:])
    return -1


@kernel
def _add_squares(rows: Floats, weights: Floats, out: Floats) -> None:
    """Add each row's products with itself, times its weight squared, to the lower triangle."""
    for i in range(weights.size):
        square, lost = multiply_add(weights[i], 0.0, weights[i], 0.0, 0.0, 0.0)
        for j in range(rows.shape[2]):
            factor, rest = multiply_add(rows[0, i, j], rows[1, i, j], square, lost, 0.0, 0.0)
            _add_multiple(factor, rest, rows[0, i, : j + 1], rows[1, i], out[0, j], out[1, j])


@kernel
def subtract_products(rows: Floats, vector: Floats, out: Floats) -> None:
    """Take each row's product with `vector` from `out`."""
    for i in range(rows.shape[1]):
        high, low = out[0, i], out[1, i]
        for j in range(rows.shape[2]):
            high, low = multiply_add(
                rows[0, i, j], rows[1, i, j], -vector[0, j], -vector[1, j], high, low
            )
        out[0, i], out[1, i] = high, low
