"""From a problem and its rows to a `Fit`: solve, estimate the errors, and gather the figures."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.fitting.inference.covariance import residual_scale
from senbiki.fitting.inference.fitted import FittedModel
from senbiki.fitting.inference.influence import FarRows, decisive_rows
from senbiki.fitting.inference.profile import Profile
from senbiki.fitting.observations import Observations
from senbiki.fitting.problem import Problem, Solution
from senbiki.fitting.result import Fit
from senbiki.fitting.solvers.dispatch import solve
from senbiki.fitting.solvers.multistart import StartCache


def fit_problem(problem: Problem, rows: Observations, cache: StartCache | None = None) -> Fit:
    solution = solve(problem, rows, cache)
    scale = residual_scale(problem, solution)
    factor = problem.covariance.factors(problem, solution, scale)[0]
    return assemble(problem, rows, solution, factor, scale)


def assemble(
    problem: Problem, rows: Observations, solution: Solution, factor: Floats, scale: float
) -> Fit:
    model, noise, dof, names = solution.model, problem.noise, solution.dof, problem.model.names
    params = dict(zip(names, solution.params.tolist(), strict=True))
    errors = np.hypot.reduce(model.user_factor(factor), axis=1, initial=0)
    weights = _weights_of_points(problem, rows, solution)
    fitted = FittedModel(problem, model, solution.theta, factor, scale, dof, rows.points, weights)

    norm, r = solution.residual_norm * bool(dof), solution.r
    if r is None:
        explains = 0 < solution.total_norm >= norm
        r = math.sqrt(1 - (norm / solution.total_norm) ** 2) if explains else math.nan
    r = math.copysign(r, params["slope"] if rows.width == 1 and "slope" in params else 1)

    # The cost is a χ² only for one whole curve, fitted by squares with no penalty.
    squares = not (problem.loss.robust or problem.penalty or problem.constraints.shared)
    chi2 = (norm / noise.sigma) * (norm / noise.sigma) if squares and noise.sigma else None
    profiled = squares and not (noise.x_column or problem.covariance.empirical or model.is_linear)
    return Fit(
        inputs=rows.data.inputs,
        params=params,
        stderr=dict(zip(names, errors.tolist(), strict=True)),
        dof=dof,
        rss=noise.rss(solution.residuals, norm),
        chi2=chi2,
        r=r if dof else math.nan,
        strength=solution.strength,
        _fitted=fitted,
        _residuals=rows.data.source.by_input_row(solution.residuals),
        _profile=Profile(fitted, solution.rows, norm) if profiled and solution.rows else None,
        _far_rows=_far_rows(problem, rows, r),
        _indicators=rows.indicators,
    )


def _far_rows(
    problem: Problem, rows: Observations, r: float
) -> Callable[[], FarRows | None] | FarRows | None:
    """For a plain line. The search can wait until it is read if the fit keeps all its rows."""
    plain = problem.is_least_squares and not (problem.penalty or problem.noise.column)
    if not plain or any(problem.beyond_a_line().values()):
        return None
    search = partial(decisive_rows, rows.points, r)
    return search if (source := rows.beyond_points) is None else search(source)


def _weights_of_points(problem: Problem, rows: Observations, solution: Solution) -> Floats | None:
    """With errors in x, a point's weight also depends on the slope there."""
    if not (problem.noise.x_column and solution.linearised):
        return problem.noise.weights(rows.points.values.__getitem__)
    weights, usable, kept = solution.linearised.weights, rows.data.held.usable, rows.points.rows
    if kept.size == len(rows):
        return weights
    return weights[kept if usable is None else np.searchsorted(usable, kept)]
