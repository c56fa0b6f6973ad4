"""The least-squares straight line: one pass for the moments, and one to refine it on residuals."""

import math
from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats, frozen
from senbiki.core.double_double import two_sum
from senbiki.core.errors import Undetermined
from senbiki.core.kernel import fused_multiply_add, kernel, summing_kernel
from senbiki.core.moments import Moments
from senbiki.fitting.models.design import CentredDesign, Design
from senbiki.fitting.noise import Noise
from senbiki.fitting.problem import Solution
from senbiki.tables.passes.chunks import Chunk, added
from senbiki.tables.validate import Data


@dataclass(frozen=True, slots=True, eq=False)
class Pairs:
    """The x, y and weights of `data`, in units whose squares are safe.

    Sums are taken about `origin`, a point among the data, so that a large offset costs no digits.
    """

    data: Data
    noise: Noise
    origin: tuple[float, float]

    @classmethod
    def of(cls, data: Data, noise: Noise) -> "Pairs":
        x, y, *_ = map(sorted, data.source.head().tolist())
        middle = len(x) // 2
        return cls(data, noise, (x[middle] / data.units[0], y[middle] / data.units[1]))

    def read(self, chunk: Chunk) -> tuple[Floats, Floats, Floats | None]:
        x, y, weights = chunk.column(0), chunk.column(1), self.noise.weights(chunk.column)
        x_unit, y_unit = self.data.units[:2]
        if x_unit != 1 or y_unit != 1:
            x, y = frozen(x / x_unit), frozen(y / y_unit)
        return x, y, None if weights is None else np.square(weights)

    def moments(self) -> Moments:
        return self.data.source.fold(
            lambda chunk: Moments.of_pair(*self.read(chunk), self.origin), Moments.__add__
        )

    def require_varying(self, moments: Moments, j: int) -> None:
        if not moments.scatter[j, j] > 0:
            name = self.data.axes[j].name
            raise Undetermined(
                f"{name!r} does not vary: it is constant over all {len(self.data.source):,} rows. "
                f"Measure at two or more values of {name!r}, or choose another column."
            )


def line_of(moments: Moments) -> tuple[float, float]:
    """Return the intercept and slope that the moments of x and y give; 0 if x is constant."""
    (x_mean, y_mean), (x_squares, cross) = moments.mean.tolist(), moments.scatter[0].tolist()
    slope = cross / x_squares if x_squares > 0 else 0.0
    return y_mean - slope * x_mean, slope


def solve_line(design: Design, pairs: Pairs, moments: Moments) -> Solution:
    """`moments` are `pairs.moments()`."""
    pairs.require_varying(moments, 0)
    (x0, y0), (x_unit, y_unit), source = pairs.origin, pairs.data.units[:2], pairs.data.source
    (x_squares, y_squares), x_mean = moments.scatter.diagonal().tolist(), moments.mean.item(0)
    level, slope = line_of(moments)

    def residual_sums(chunk: Chunk, out: Floats) -> tuple[float, ...]:
        x, y, weights = pairs.read(chunk)
        _residuals(x, y, x0, y0, level, slope, out)
        sums = _sums(x, x0, x_mean, out, weights)
        if y_unit != 1:
            out *= y_unit
        return sums

    # What the first line missed is the line through its residuals.
    residuals, (total, cross, squares) = source.fold_rows(residual_sums, added)
    slope_step, mean = cross / x_squares, total / moments.weight
    heights = two_sum(y0, level)
    heights = two_sum(heights[0], heights[1] + (mean - slope_step * x_mean))
    theta = np.array([heights, two_sum(slope, slope_step)]).T * y_unit
    norm, x_norm = math.sqrt(max(squares - total * mean - slope_step * cross, 0)), x_squares**0.5
    explained = (slope + slope_step) * x_norm
    model = CentredDesign(design, np.array([x0 * x_unit]), np.array([x_unit]))
    return Solution(
        model,
        theta[0].copy(),
        model.user_values(theta),
        len(source) - 2,
        residuals,
        norm * y_unit,
        math.sqrt(y_squares) * y_unit,
        np.array([[moments.weight**-0.5, -x_mean / x_norm], [0, 1 / x_norm]]),
        r=explained / math.hypot(explained, norm) if y_squares > 0 else math.nan,
    )


@kernel
def _residuals(
    x: Floats, y: Floats, x0: float, y0: float, level: float, slope: float, out: Floats
) -> None:
    """Fill `out` with y − y0 − level − slope·(x − x0), unharmed by cancellation."""
    for i in range(x.size):
        u, u_lost = two_sum(x[i], -x0)
        v, v_lost = two_sum(y[i], -y0)
        out[i] = (fused_multiply_add(-slope, u, v) - level) + (v_lost - slope * u_lost)


@summing_kernel
def _sums(
    x: Floats, x0: float, x_mean: float, residuals: Floats, weights: Floats | None
) -> tuple[float, float, float]:
    """Sum the weighted residuals: alone, times x about its mean, and times themselves."""
    total = cross = squares = 0.0
    for i in range(x.size):
        weighted = residuals[i] if weights is None else weights[i] * residuals[i]
        total += weighted
        cross += weighted * (x[i] - x0)
        squares += weighted * residuals[i]
    return total, cross - x_mean * total, squares
