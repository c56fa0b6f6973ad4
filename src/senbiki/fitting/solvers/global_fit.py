"""Curves with parameters in common: descend in those, refitting each curve's own at every step.

This is variable projection again (Kaufman 1975), on each curve's R factor in place of its rows.
"""

import numpy as np

from senbiki.core.arrays import Floats, Ints, length, plain
from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted
from senbiki.fitting.models.constrained import SharedFormula
from senbiki.fitting.observations import WeightedRows
from senbiki.fitting.solvers.identifiability import most_inflation, undetermined
from senbiki.fitting.solvers.levenberg_marquardt import Task, minimise
from senbiki.fitting.solvers.nonlinear import descend, task_for

_STEPS = 200


class CurvesUndetermined(DataError):
    """The rows of these `curves` do not determine the parameters that are their own."""

    def __init__(self, curves: Ints) -> None:
        super().__init__("At the shared values, its rows do not determine its own parameters.")
        self.curves = curves


def solve_shared(model: SharedFormula, rows: WeightedRows, start: Floats) -> Floats:
    reduced, shared, none = _Reduced(model, rows, start), model.shared, np.empty((0, 0))
    values, bounds = start[0, shared], (model.lower[shared], model.upper[shared])
    task = Task(reduced, none, reduced.target, np.ones(reduced.target.size), *bounds, 0, none)
    r_factor = np.zeros((values.size + 1,) * 2)
    _, converged = minimise(task, values, _STEPS, 1e-14, r_factor)
    if not np.array_equal(values, reduced.values):  # the last step was rejected
        reduced(values, none, 1)
    if reduced.failed.size:
        raise CurvesUndetermined(reduced.failed)
    if not converged:
        names = quoted(model.names_at(np.flatnonzero(shared)))
        raise DataError(f"The fit that shares {names} does not converge. Share fewer.")
    if (weak := np.abs(r_factor.diagonal()[:-1]) <= 1e-9 * reduced.norms).any():
        raise undetermined(model.names_at(np.flatnonzero(shared)[weak]))
    return reduced.theta


class _Reduced:
    """A model in the shared parameters alone, with every curve at its own best.

    Each call leaves the `values` that it was given, the curves' `theta`, those that `failed`, and
    the `norms` of the shared parameters' derivatives.
    """

    def __init__(self, model: SharedFormula, rows: WeightedRows, start: Floats) -> None:
        self.model, self.theta, whole = model, start.copy(), task_for(model, rows)
        self.tasks = [
            whole._replace(
                columns=plain(whole.columns[:, s]), y=whole.y[s], weights=whole.weights[s]
            )
            for s in model.spans
        ]
        # A target as large as y tells the descent how much of the cost is only rounding.
        count = len(start) * (start.shape[1] + 1)
        self.target = np.full(count, length(whole.y * whole.weights) / count**0.5)

    def __call__(self, values: Floats, _columns: Floats, count: int) -> Floats:
        model, held = self.model, self.model.holding(self.model.shared, values)
        minima = [
            descend(task._replace(lower=held.lower, upper=held.upper), start)
            for task, start in zip(self.tasks, self.theta, strict=True)
        ]
        theta, costs, converged, r_factors = map(np.array, zip(*minima, strict=True))
        self.values, self.theta[converged] = values.copy(), theta[converged]
        jacobians, residuals = r_factors[:, :, :-1], r_factors[:, :, -1].ravel()

        # Project out each curve's own parameters, but for any that a bound has stopped.
        moving = (held.lower < theta) & (theta < held.upper)
        own = jacobians * moving[:, None]
        axes, singular, _ = np.linalg.svd(own / (np.hypot.reduce(own, 1)[:, None] + 1e-300), False)
        spanned = singular > 1 / most_inflation(model)
        self.failed = np.flatnonzero(~converged | (spanned.sum(axis=1) < moving.sum(axis=1)))
        axes, shared = axes * spanned[:, None], jacobians[:, :, model.shared]
        self.norms = np.hypot.reduce(shared.reshape(-1, values.size))
        left = (shared - axes @ (axes.mT @ shared)).reshape(-1, values.size)
        fitted = self.target - (residuals if costs.max() < np.inf else np.inf)
        return np.vstack([fitted, left.T])[:count]
