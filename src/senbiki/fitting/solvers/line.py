"""The least-squares line: one pass for the moments, one over the residuals to refine it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats, frozen
from senbiki.core.double_double import two_sum
from senbiki.core.errors import Undetermined
from senbiki.core.kernel import fused_multiply_add, kernel, summing_kernel
from senbiki.core.moments import Moments
from senbiki.tables.passes.chunks import Chunk, added
from senbiki.tables.passes.deferred import PerRow
from senbiki.tables.validate import Data


@dataclass(frozen=True, slots=True, eq=False)
class Pairs:
    """The x, y and weights of `data`, in units whose squares are safe.

    Sums are taken about `anchor`, a point among the data, so that a large offset costs no digits.
    `weigh` turns a third column into what the residuals are multiplied by.
    """

    data: Data
    anchor: tuple[float, float]
    weigh: Callable[[Floats], Floats] | None

    @classmethod
    def of(cls, data: Data, weigh: Callable[[Floats], Floats] | None = None) -> "Pairs":
        x, y, *_ = map(sorted, data.source.head().tolist())
        middle = len(x) // 2
        return cls(data, (x[middle] / data.units[0], y[middle] / data.units[1]), weigh)

    def read(self, chunk: Chunk) -> tuple[Floats, Floats, Floats | None]:
        x, y = chunk.column(0), chunk.column(1)
        x_unit, y_unit = self.data.units[:2]
        if x_unit != 1 or y_unit != 1:
            x, y = frozen(x / x_unit), frozen(y / y_unit)
        if self.weigh is None:
            return x, y, None
        return x, y, np.square(self.weigh(chunk.column(2)))

    def moments(self) -> Moments:
        return self.data.source.fold(
            lambda chunk: Moments.of_pair(*self.read(chunk), self.anchor), Moments.__add__
        )

    def require_varying(self, moments: Moments, j: int) -> None:
        if not moments.scatter[j, j] > 0:
            name = self.data.axes[j].name
            raise Undetermined(
                f"{name!r} does not vary: it is constant over all {len(self.data.source):,} rows. "
                f"Measure at two or more values of {name!r}, or choose another column."
            )


@dataclass(frozen=True, slots=True)
class Line:
    """y − anchor y = level + slope·(x − anchor x), all in the units of `Pairs`.

    `slope_rest` is what the slope's float leaves over; the intercept needs it.
    """

    anchor: tuple[float, float]
    level: float
    slope: float
    slope_rest: float
    weight: float
    centre: float
    x_scatter: float
    y_scatter: float
    misfit: float

    @property
    def r(self) -> float:
        if not self.y_scatter > 0:
            return math.nan
        explained = (self.slope + self.slope_rest) * math.sqrt(self.x_scatter)
        return explained / math.hypot(explained, math.sqrt(self.misfit))

    def height(self, x: float) -> float:
        return _height(self.slope, self.slope_rest, self.level, *self.anchor, x)

    def spread(self, x: float) -> float:
        """The line's standard error at `x`, for rows of weight 1 that scatter by 1."""
        lever = (x - self.anchor[0] - self.centre) / math.sqrt(self.x_scatter)
        return math.hypot(lever, 1 / math.sqrt(self.weight))


def solve_line(pairs: Pairs, first: Moments) -> tuple[Line, PerRow]:
    """The line, and each usable row's residual in the units of y. `first` is `pairs.moments()`."""
    pairs.require_varying(first, 0)
    (x_scatter, cross), (_, y_scatter) = first.scatter.tolist()
    centre, mean_y = first.mean.tolist()
    slope = cross / x_scatter
    level = mean_y - slope * centre
    rough, y_unit = level, pairs.data.units[1]

    def residual_sums(chunk: Chunk, out: Floats) -> tuple[float, ...]:
        x, y, weights = pairs.read(chunk)
        _residuals(x, y, *pairs.anchor, rough, slope, out)
        sums = _sums(x, pairs.anchor[0], centre, out, weights)
        if y_unit != 1:
            out *= y_unit
        return sums

    # What the first line missed is the line through its residuals.
    residuals, (total, cross, squares) = pairs.data.source.fold_rows(residual_sums, added)
    rest = cross / x_scatter
    level += total / first.weight - rest * centre
    misfit = max(squares - total * total / first.weight - rest * cross, 0.0)
    line = Line(
        pairs.anchor, level, slope, rest, first.weight, centre, x_scatter, y_scatter, misfit
    )
    return line, residuals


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
    x: Floats, x0: float, centre: float, residuals: Floats, weights: Floats | None
) -> tuple[float, float, float]:
    """Of the weighted residuals: alone, times x about its mean, and times themselves."""
    total = cross = squares = 0.0
    for i in range(x.size):
        weighted = residuals[i] if weights is None else weights[i] * residuals[i]
        total += weighted
        cross += weighted * (x[i] - x0)
        squares += weighted * residuals[i]
    return total, cross - centre * total, squares


@kernel
def _height(slope: float, rest: float, level: float, x0: float, y0: float, x: float) -> float:
    """The line at one x, unharmed by cancellation."""
    return (fused_multiply_add(slope, x - x0, y0) + level) + rest * (x - x0)
