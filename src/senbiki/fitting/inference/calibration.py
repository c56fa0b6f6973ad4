"""A calibration read backwards."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.core.phrases import number
from senbiki.core.results.estimate import Estimate

if TYPE_CHECKING:
    from senbiki.fitting.result import Fit

_GRID = 2001
# Beyond the data, an answer is sought out to a million times their span.
_BEYOND = np.geomspace(1e-3, 1e6, 400)


def inverted(fit: "Fit", reading: float, level: float, sigma: float | None) -> Estimate:
    """The interval holds every nearby x whose prediction band covers the reading."""
    if fit.width > 1:
        raise DataError("Only a model of one x can be inverted. Fit against one column.")
    if not math.isfinite(reading) or not 0 <= (sigma or 0) < math.inf:
        raise DataError("A reading and its sigma must be finite numbers, and sigma not negative.")
    (axis, y_axis), x = fit.points.axes[:2], fit.points.values[0]
    name, low, high = f"{axis.title} at {y_axis.name} = {number(reading, 8)}", x.min(), x.max()
    inside = np.union1d(np.linspace(low, high, _GRID), x[:_GRID])
    grid = np.r_[low - (high - low) * _BEYOND[::-1], inside, high + (high - low) * _BEYOND]
    if low > 0:  # a curve may start at zero
        grid = np.union1d(grid, low * np.geomspace(1e-12, 1, 100))

    def miss(places: Floats) -> Floats:
        return fit.curve(places[None]) - (reading - y_axis.offset)

    with np.errstate(all="ignore"):
        answers = _crossings(miss, grid)
        beyond = np.maximum(np.maximum(low - answers, answers - high), 0)
        answers = answers[np.argsort(beyond, kind="stable")][: max(np.sum(beyond == 0), 1)]
        if not answers.size:
            return Estimate(name, math.nan, math.nan, (math.nan, math.nan), level, True)
        value = float(answers[0])
        if sigma is None:
            order = np.argsort(x)
            spreads = (
                1.0 if fit.weights is None else np.interp(value, x[order], 1 / fit.weights[order])
            )
            sigma = fit.noise * float(spreads)

        def outside(places: Floats) -> Floats:
            return np.abs(miss(places)) - fit.half_band(places[None], level, sigma)

        ends = _crossings(outside, np.union1d(grid, value))
        step = 1e-6 * (np.diff(np.unique(x)).min() if low < value < high else high - low)
        step = max(step, 1e-9 * abs(value))
        slope = abs(float(np.diff(miss(value + np.array([-step, step])))[0])) / (2 * step)
        error = np.hypot(fit.curve.error(np.array([[value]]))[0], sigma) / np.float64(slope)
    interval = np.r_[
        ends[ends <= value].max(initial=-np.inf), ends[ends >= value].min(initial=np.inf)
    ]
    first, last = interval + axis.offset if error > 0 else [value + error] * 2
    others = tuple((answers[1:] + axis.offset).tolist())
    extrapolated = bool(beyond.min() > 1e-9 * (high - low))
    shifted = value + axis.offset
    return Estimate(
        name, shifted, float(error), (float(first), float(last)), level, extrapolated, others
    )


def _crossings(function: Callable[[Floats], Floats], grid: Floats) -> Floats:
    """Where it passes through zero, by bisection; a jump across a pole is no crossing."""
    values = function(grid)
    found = np.flatnonzero(((values[:-1] > 0) != (values[1:] > 0)) & np.isfinite(np.diff(values)))
    low, high, rising = grid[found], grid[found + 1], values[found + 1] > 0
    for _ in range(60):
        middle = low / 2 + high / 2
        past = (function(middle) > 0) == rising
        low, high = np.where(past, low, middle), np.where(past, middle, high)
    return low[np.abs(function(low)) <= 1e-3 * np.abs(values[found + 1] - values[found])]
