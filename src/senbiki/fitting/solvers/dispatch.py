"""Which solver takes a problem, and why none takes the rest."""

from dataclasses import replace

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError, Undetermined
from senbiki.core.phrases import counted
from senbiki.fitting.losses import TheilSen
from senbiki.fitting.models.base import Model
from senbiki.fitting.models.design import Design
from senbiki.fitting.observations import Observations, WeightedRows
from senbiki.fitting.problem import Problem, Solution, refuse_with
from senbiki.fitting.solvers import elastic_net, theil_sen
from senbiki.fitting.solvers.irls import solve_irls
from senbiki.fitting.solvers.line import Pairs, solve_line
from senbiki.fitting.solvers.multistart import Multistart, StartCache
from senbiki.fitting.solvers.normal_equations import solve_design, solve_linear_formula
from senbiki.fitting.solvers.odr import solve_odr
from senbiki.fitting.solvers.weighted import solve_weighted

# An x this many times its range from zero overflows, or is lost in, many formulas.
_FAR_FROM_ZERO = 20


def require_solver(problem: Problem, rows: Observations) -> None:
    if problem.penalty:
        elastic_net.require_supported(problem)
    if isinstance(problem.loss, TheilSen):
        theil_sen.require_supported(problem)
    if problem.noise.x_column:
        refuse_with("sigma_x", "it is the error of one x", {"several x": rows.width > 1})


def solve(problem: Problem, rows: Observations, cache: StartCache | None = None) -> Solution:
    """Find the least-squares fit, and go on from there for any other loss or errors in x."""
    if problem.penalty:
        return elastic_net.solve_penalised(problem, rows)
    found = _least_squares(problem, rows, cache)
    if problem.is_least_squares and not problem.covariance.empirical:
        return found
    weighted = found.rows or problem.noise.whiten(rows)
    require_rows_for_errors(problem, found.model, len(rows))
    if problem.is_least_squares:
        return replace(found, rows=weighted, linearised=weighted)
    theta, linearised, factor = refine(problem, found.model, weighted, found.theta)
    return Solution.at(found.model, theta, weighted, linearised, factor)


def require_rows_for_errors(problem: Problem, model: Model, rows: int) -> None:
    fewest = problem.loss.fewest_rows(model.free_count)
    if rows < fewest and (problem.loss.robust or problem.covariance.empirical):
        raise DataError(f"This loss or kind of error needs {fewest} rows or more. Add some.")


def refine(
    problem: Problem, model: Model, rows: WeightedRows, theta: Floats, tolerance: float = 1e-9
) -> tuple[Floats, WeightedRows, Floats | None]:
    """Solve the whole problem from `theta`, on rows in memory.

    Return the values, the linearised rows, and any covariance factor of the solver's own.
    """
    if isinstance(problem.loss, TheilSen):
        theta, factor = theil_sen.median_line(model, rows)
        return theta, rows, factor
    sigma, linearised = problem.noise.sigma, rows
    for loss in problem.loss.stages:
        if sigma and rows.sigma_x is not None:
            theta, linearised = solve_odr(model, loss, rows, theta, sigma, tolerance)
        elif loss.robust:
            theta = solve_irls(model, loss, rows, theta, sigma, tolerance)
        else:
            theta = solve_weighted(model, rows, theta)
    return theta, linearised, None


def _least_squares(problem: Problem, rows: Observations, cache: StartCache | None) -> Solution:
    design, noise = problem.model, problem.noise
    if isinstance(design, Design) and not any(problem.constraints):
        if design.size == 2 and design.intercept:
            if len(rows) < 2:
                raise DataError("A line needs two complete rows, and there is only one. Add more.")
            return solve_line(design, pairs := Pairs.of(rows.data, noise), pairs.moments())
        _require_rows(rows, design.size)
        return solve_design(design, noise, rows)
    model = problem.constrained
    _require_rows(rows, model.free_count)
    if model.is_linear and model.formula.is_compiled:
        return solve_linear_formula(model, noise, rows)

    weighted, (x, *_, y) = noise.whiten(rows), rows.data.axes[: rows.width + 1]
    sought = model.free[model.formula.linear :]
    if weighted.y[0] == weighted.y[-1] and sought.any() and not np.ptp(weighted.y):
        raise DataError(f"{y.name!r} is constant, so it shows no curve. Check the column.")
    try:
        theta, factor = Multistart(model, weighted, problem.seed, cache).minimum()
    except DataError as error:
        values = weighted.columns
        if rows.width > 1 or np.abs(values).min() < _FAR_FROM_ZERO * np.ptp(values) + 1e-300:
            raise
        shifted = f"({x.name} - {values.min():.10g})"
        raise DataError(
            f"{error} Also, {x.name} lies far from zero, so write the model in {shifted}."
        ) from None
    return Solution.at(model, theta, weighted, weighted, factor)


def _require_rows(rows: Observations, count: int) -> None:
    if len(rows) < count:
        raise Undetermined(
            f"A model with {counted(count, 'parameter')} needs as many complete rows, and there "
            f"are only {len(rows):,}. Add more, or simplify the model."
        )
