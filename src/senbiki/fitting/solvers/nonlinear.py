"""Running Levenberg–Marquardt on a formula from one start, and checking where it ends."""

from typing import NamedTuple

import numpy as np

from senbiki.core.arrays import Floats, plain
from senbiki.core.errors import DataError
from senbiki.core.formula.tape import BLOCK, Tape
from senbiki.core.phrases import number
from senbiki.fitting.models.constrained import ConstrainedFormula
from senbiki.fitting.observations import WeightedRows
from senbiki.fitting.solvers.identifiability import covariance_factor, undefined, undetermined
from senbiki.fitting.solvers.levenberg_marquardt import Task, minimise

_STEPS = 1000


class Minimum(NamedTuple):
    """`r_factor` is that of the whitened Jacobian, with the residuals as its last column."""

    theta: Floats
    cost: float
    converged: bool
    r_factor: Floats


def task_for(model: ConstrainedFormula, rows: WeightedRows) -> Task:
    """The task counts y in the rows' `unit`, so that no cost overflows."""
    program, linear = model.formula.program, model.formula.linear
    registers = np.empty((len(program.code) if isinstance(program, Tape) else 0, BLOCK))
    weights = rows.weights if rows.unit == 1 else rows.weights / rows.unit
    arrays = plain(rows.columns), plain(rows.y), plain(weights)
    return Task(program, *arrays, model.lower, model.upper, linear, registers)


def descend(task: Task, start: Floats, tolerance: float = 1e-18) -> Minimum:
    """Stop once a step promises less than `tolerance` of the cost. A start of NaN counts as 0."""
    compiled = isinstance(task.model, Tape)
    run = minimise.compiled if compiled else minimise  # type: ignore[attr-defined]
    tolerance = tolerance if compiled else max(tolerance, 1e-15)
    theta, r_factor = np.where(start == start, start, 0.0), np.zeros((start.size + 1,) * 2)
    cost, converged = run(task, theta, _STEPS, tolerance, r_factor)
    if not converged and task.linear and cost < np.inf:  # a linear parameter may be at a bound
        cost, converged = run(task._replace(linear=0), theta, _STEPS, tolerance, r_factor)
    return Minimum(theta, cost, converged, r_factor)


def checked_factor(model: ConstrainedFormula, found: Minimum) -> Floats:
    """Return the covariance factor for unit noise, or say why `found` is no usable minimum."""
    if found.cost == np.inf:
        raise undefined(model)
    factor, weak = covariance_factor(model, found.r_factor)
    if weak and (found.converged or len(weak) > 1):
        raise undetermined(weak)
    if not found.converged:
        values = zip(model.formula.names, model.user_values(found.theta), strict=True)
        raise DataError(
            f"The fit does not converge; it had reached "
            f"{', '.join(f'{name} = {number(value, 3)}' for name, value in values)}. The data "
            "may not show this curve. Try a simpler model, or give bounds, fixed or start."
        )
    return factor
