"""Profile intervals (Bates & Watts 1988): how far a parameter can go with the others refitted."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from senbiki.fitting.inference.fitted import FittedModel
from senbiki.fitting.observations import WeightedRows
from senbiki.fitting.solvers.nonlinear import descend, task_for

# In standard errors: an end this close is found, and one this close needs only one correction.
_CLOSE = 1e-4
_NEARLY_LINEAR = 0.02
_RESCALINGS, _OUTWARD_STEPS = 6, 30


@dataclass(frozen=True, slots=True, eq=False)
class Profile:
    """`residual_norm` is that of the whitened residuals at the minimum."""

    fitted: FittedModel
    rows: WeightedRows
    residual_norm: float

    def intervals(self, critical: float) -> list[tuple[float, float]]:
        positions = self.fitted.problem.constrained.positions.tolist()
        return [(self._end(j, -1, critical), self._end(j, 1, critical)) for j in positions]

    def _end(self, j: int, side: int, critical: float) -> float:
        fitted, model, unit = self.fitted, self.fitted.problem.constrained, self.rows.unit
        value, error = float(fitted.theta[j]), math.hypot(*fitted.factor[j])
        bound = float(model.upper[j] if side > 0 else model.lower[j])
        if not 0 < error < math.inf:
            return value
        task, start = task_for(model, self.rows), fitted.theta.copy()

        @cache
        def excess(trial: float) -> float:
            """Return by how many standard errors `trial` lies beyond the interval's end."""
            held = model.holding(j, trial)
            found = descend(task._replace(lower=held.lower, upper=held.upper), start, 1e-9)
            rise = math.sqrt(max(found.cost - (self.residual_norm / unit) ** 2, 0))
            if (beyond := rise * unit / fitted.scale - critical) < 0:
                start[:] = found.theta
            return 0.0 if abs(beyond) < _CLOSE else min(beyond, 1e6)

        # Most profiles are nearly straight, so rescaling the textbook's end soon finds theirs.
        half = side * critical * error
        for tolerance in (_NEARLY_LINEAR, *[_CLOSE] * _RESCALINGS):
            trial = value + half
            in_reach = side * (bound - trial) > 0 and trial * value > 0
            if not (in_reach and abs(beyond := excess(trial)) < critical / 4):
                break
            half *= critical / (critical + beyond)
            if abs(beyond) < tolerance:
                return value + half

        inner, step = value, side * critical * error
        for _ in range(_OUTWARD_STEPS):
            outer = min(inner + step, bound) if side > 0 else max(inner + step, bound)
            # Many formulas break down at zero and fit well again beyond it, so do not leap across.
            if outer * inner <= 0 and abs(inner) > 1e-4 * abs(value):
                outer = inner / 3
            if excess(outer) >= 0:
                from scipy.optimize import brentq

                return brentq(
                    lambda trial: -critical if trial == value else excess(trial),
                    inner,
                    outer,
                    xtol=1e-12 * error,
                    disp=False,
                )
            if outer == bound:
                break
            shortfall = -excess(outer) / (critical + excess(outer) + 1e-9)
            inner, step = outer, (outer - value) * float(np.clip(2 * shortfall, 0.02, 4))
        return bound
