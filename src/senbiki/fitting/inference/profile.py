"""Intervals for a nonlinear model: how far each parameter can go with the others fitted anew."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.fitting.solvers.nonlinear import Minimum, Nonlinear

_CLOSE = 1e-4
# So nearly linear that one proportional correction is as good as a search.
_STRAIGHT = 0.02
_OUTWARD_STEPS = 30
_INWARD_STEPS = 40


@dataclass(frozen=True, eq=False)
class Profile:
    """`root` is for rows that scatter by 1, and the costs count y in `unit`s."""

    model: Nonlinear
    columns: Floats
    y: Floats
    weights: Floats
    best: Minimum
    root: Floats
    noise: float
    unit: float

    def __call__(self, reach: float) -> list[tuple[float, float]]:
        return [(self._end(j, -reach), self._end(j, reach)) for j in self.model.written]

    def _end(self, j: Any, reach: float) -> float:
        value, model = float(self.best.theta[j]), self.model
        bound = float(model.upper[j] if reach > 0 else model.lower[j])
        error = math.hypot(*self.root[j]) * self.noise
        if not 0 < error < math.inf:
            return value
        task, near = model.task(self.columns, self.y, self.weights), [self.best.theta]

        @cache
        def excess(place: float) -> float:
            """Standard errors beyond the interval's end."""
            held = model.holding(j, place)
            found = held.descend(task._replace(lower=held.lower, upper=held.upper), near[0], 1e-9)
            rise = math.sqrt(max(found.cost - self.best.cost, 0)) * self.unit / self.noise - abs(
                reach
            )
            near[0] = found.theta if rise < 0 else near[0]
            return min(rise, 1e6)

        inner, step = value, reach * error
        for _ in range(_OUTWARD_STEPS):
            outer = min(inner + step, bound) if reach > 0 else max(inner + step, bound)
            # Many formulas break down at zero and fit well again beyond it, so do not leap across.
            if outer * inner <= 0 and abs(inner) > 1e-4 * abs(value):
                outer = inner / 3
            if inner == value and abs(excess(outer)) < _STRAIGHT:
                return value + (outer - value) * abs(reach) / (abs(reach) + excess(outer))
            if excess(outer) > -_CLOSE:
                return _root(excess, inner, -abs(reach) if inner == value else excess(inner), outer)
            if outer == bound:
                break
            shortfall = -excess(outer) / (abs(reach) + excess(outer) + 1e-9)
            inner, step = outer, (outer - value) * float(np.clip(2 * shortfall, 0.02, 4))
        return bound


def _root(function: Callable[[float], float], a: float, at_a: float, b: float) -> float:
    """By false position, with the Illinois halving so that neither end sticks."""
    at_b = function(b)
    for _ in range(_INWARD_STEPS):
        if abs(at_b) < _CLOSE:
            break
        place = b + (a - b) * (at_b / (at_b - at_a) if abs(at_b - at_a) < 20 else 0.5)
        a, at_a = (b, at_b) if (function(place) > 0) != (at_b > 0) else (a, at_a / 2)
        b, at_b = place, function(place)
    return b
