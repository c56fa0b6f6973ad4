"""A few points that stand for a column: the biaverage, the k-average and principal points.

The k-average is Gauss quadrature by Lanczos' recurrence (Golub & Welsch 1969). Principal points
(Flury 1990) are exact k-means, by dynamic programming with divide and conquer (Wu 1991).
"""

import math

import numpy as np

from senbiki.core.arrays import Floats, Ints, power_of_two
from senbiki.core.kernel import kernel


def standardised(x: Floats) -> tuple[Floats, float, float]:
    """Return (x − centre) / unit, which is of moderate size, then the centre and the unit."""
    size = power_of_two(float(max(x.max(), -x.min())))
    z = x / size
    centre = float(z.mean())
    z -= centre
    unit = power_of_two(float(max(z.max(), -z.min())))
    z /= unit
    return z, centre * size, unit * size


def biaverage(x: Floats) -> tuple[Floats, float]:
    """Return the a ≤ b that minimise the mean of ((x − a)(x − b))², and that mean's fourth root."""
    z, centre, unit = standardised(x)
    shift = z.mean()
    z -= shift
    squares = z * z
    variance = float(squares.mean())
    half_skew = float(squares @ z) / (2 * variance * z.size) if variance else 0.0
    ends = half_skew + math.sqrt(half_skew**2 + variance) * np.array([-1, 1])
    product = (z - ends[0]) * (z - ends[1])
    return centre + unit * (ends + shift), unit * float(product @ product / z.size) ** 0.25


def k_average(x: Floats, k: int) -> Floats:
    """Return the sample's Gauss nodes; `x` has at least k distinct values."""
    z, centre, unit = standardised(x)
    basis = np.empty((k, z.size))
    basis[0] = 1 / math.sqrt(z.size)
    for j in range(1, k):
        vector = z * basis[j - 1]
        for _ in range(2):  # once leaves too much rounding behind
            vector -= (basis[:j] @ vector) @ basis[:j]
        basis[j] = vector / np.linalg.norm(vector)
    return centre + unit * np.linalg.eigvalsh(np.array([basis @ (z * row) for row in basis]))


def principal_points(x: Floats, k: int) -> Floats:
    """Return the k points of least mean squared distance; `x` has at least k distinct values."""
    z, centre, unit = standardised(np.sort(x))
    starts = best_partitions(z, k)[-1]
    return centre + unit * np.add.reduceat(z, starts) / np.diff(starts, append=z.size)


def best_partitions(ascending: Floats, most: int) -> list[Ints]:
    """Return where each piece starts in exact k-means of a sorted, centred column, k ≤ `most`."""
    size = ascending.size
    sums = np.r_[0.0, np.cumsum(ascending)]
    # The sum of squares is fixed, so the best cut has the greatest Σ (piece's sum)² / its size.
    gain = np.square(sums) / np.maximum(np.arange(size + 1), 1)
    last_starts = np.zeros((most, size + 1), dtype=np.int32)
    for pieces in range(2, most + 1):
        previous, gain = gain, np.zeros(size + 1)
        first_end = size if pieces == most else pieces
        _add_piece(sums, previous, pieces, first_end, gain, last_starts[pieces - 1])
    partitions = []
    for pieces in range(1, most + 1):
        starts = [size]
        for row in last_starts[:pieces][::-1]:
            starts.append(int(row[starts[-1]]))
        partitions.append(np.array(starts[:0:-1]))
    return partitions


@kernel
def _add_piece(
    sums: Floats, previous: Floats, pieces: int, first_end: int, gain: Floats, last_start: Ints
) -> None:
    """Find each end's best start of a last piece, which lies between those of the ends about it."""
    step = 1
    while first_end + 2 * step <= sums.size:
        step *= 2
    while step:
        for end in range(first_end + step - 1, sums.size, 2 * step):
            earliest = last_start[end - step] if end - step >= first_end else pieces - 1
            latest = last_start[end + step] if end + step < sums.size else end
            best, best_start = -1.0, earliest
            for start in range(earliest, min(latest, end - 1) + 1):
                total = previous[start] + (sums[end] - sums[start]) ** 2 / (end - start)
                if total > best:
                    best, best_start = total, start
            gain[end], last_start[end] = best, best_start
        step //= 2
