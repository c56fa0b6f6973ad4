"""A model at its fitted values, with all that its bands and diagnostics need."""

from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import require_fraction
from senbiki.core.tails import critical_value
from senbiki.fitting.models.base import Model
from senbiki.fitting.observations import Points
from senbiki.fitting.problem import Problem


@dataclass(slots=True, eq=False)
class FittedModel:
    """`factor` is L, where L·Lᵀ is the covariance of `theta`.

    `scale` is the standard deviation of a row of weight 1, and `weights` are those of the
    `points`, or None if they are alike.
    """

    problem: Problem
    model: Model
    theta: Floats
    factor: Floats
    scale: float
    dof: int
    points: Points
    weights: Floats | None

    def __call__(self, columns: Floats) -> Floats:
        return self.model.values(self.theta, columns)

    def jacobian(self, columns: Floats) -> Floats:
        return self.model.jacobian(self.theta, columns)

    def error(self, columns: Floats) -> Floats:
        return np.hypot.reduce(self.jacobian(columns) @ self.factor, axis=1, initial=0)

    @property
    def tail_dof(self) -> int | None:
        """The degrees of freedom of Student's t; None where the errors are known, not estimated."""
        known = self.problem.noise.sigma is not None and not self.problem.covariance.empirical
        return None if known else self.dof

    def critical_value(self, level: float) -> float:
        require_fraction("level", level, 0.95)
        return critical_value(level, self.tail_dof)

    def half_band(self, columns: Floats, level: float, extra: Floats | float = 0.0) -> Floats:
        """Return half the width of the band, for a new point that has the error `extra`."""
        return self.critical_value(level) * np.hypot(self.error(columns), extra)
