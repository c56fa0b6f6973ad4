"""Inverse prediction: a calibration read backwards, with Fieller's (1954) interval."""

import math
from collections.abc import Callable

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.core.phrases import number
from senbiki.core.results.estimate import Estimate
from senbiki.fitting.inference.fitted import FittedModel

_GRID = 2001
# Beyond the data, an answer is sought out to a million times their span.
_BEYOND = np.geomspace(1e-3, 1e6, 400)


def inverse_prediction(
    fitted: FittedModel, reading: float, level: float, sigma: float | None
) -> Estimate:
    points = fitted.points
    if points.width > 1:
        raise DataError("Only a model of one x can be inverted. Fit against one column.")
    if not math.isfinite(reading) or not 0 <= (sigma or 0) < math.inf:
        raise DataError("A reading and its sigma must be finite numbers, and sigma not negative.")
    (axis, y_axis), x = points.axes[:2], points.values[0]
    name, low, high = f"{axis.title} at {y_axis.name} = {number(reading, 8)}", x.min(), x.max()
    inside = np.union1d(np.linspace(low, high, _GRID), x[:_GRID])
    grid = np.r_[low - (high - low) * _BEYOND[::-1], inside, high + (high - low) * _BEYOND]
    if low > 0:  # a curve may start at zero
        grid = np.union1d(grid, low * np.geomspace(1e-12, 1, 100))

    def miss(at: Floats) -> Floats:
        return fitted(at[None]) - (reading - y_axis.offset)

    with np.errstate(all="ignore"):
        answers = _roots(miss, grid)
        beyond = np.maximum(np.maximum(low - answers, answers - high), 0)
        answers = answers[np.argsort(beyond, kind="stable")][: max(np.sum(beyond == 0), 1)]
        if not answers.size:
            return Estimate(name, math.nan, math.nan, (math.nan, math.nan), level, True)
        value = float(answers[0])
        if sigma is None:
            order, weights = np.argsort(x), fitted.weights
            ratio = 1.0 if weights is None else np.interp(value, x[order], 1 / weights[order])
            sigma = fitted.scale * float(ratio)

        def outside(at: Floats) -> Floats:
            return np.abs(miss(at)) - fitted.half_band(at[None], level, sigma)

        ends = _roots(outside, np.union1d(grid, value))
        step = 1e-6 * (np.diff(np.unique(x)).min() if low < value < high else high - low)
        step = max(step, 1e-9 * abs(value))
        slope = abs(float(np.diff(miss(value + np.array([-step, step])))[0])) / (2 * step)
        error = float(np.hypot(fitted.error(np.array([[value]]))[0], sigma) / np.float64(slope))
    ends = np.r_[ends[ends <= value].max(initial=-np.inf), ends[ends >= value].min(initial=np.inf)]
    first, last = (ends + axis.offset).tolist() if error > 0 else [value + error] * 2
    others = tuple((answers[1:] + axis.offset).tolist())
    extrapolated = bool(beyond.min() > 1e-9 * (high - low))
    return Estimate(name, value + axis.offset, error, (first, last), level, extrapolated, others)


def _roots(function: Callable[[Floats], Floats], grid: Floats) -> Floats:
    """Return a root from each step of the grid where the sign changes, other than at a pole."""
    from scipy.optimize import brentq

    def at(x: float) -> float:
        return float(np.nan_to_num(function(np.array([x]))[0]))

    values = function(grid)
    jumps = np.abs(np.diff(values))
    steps = np.flatnonzero(((values[:-1] > 0) != (values[1:] > 0)) & np.isfinite(jumps))
    # Alone, a value may round to the other sign than it had on the grid; it is then the root.
    roots = np.array(
        [
            brentq(at, a, b, xtol=1e-18 * (b - a) + 1e-300, disp=False)
            if (at(a) > 0) != (at(b) > 0)
            else min(a, b, key=lambda end: abs(at(end)))
            for a, b in zip(grid[steps], grid[steps + 1], strict=True)
        ]
    )
    return roots[np.abs(function(roots)) <= 1e-3 * jumps[steps]]
