"""Levenberg–Marquardt (Marquardt 1963) with variable projection (Golub & Pereyra 1973).

These functions are compiled for a formula's tape, and run as they stand for a Python function.
"""

from typing import Any, NamedTuple

import numpy as np

from senbiki.core.arrays import Bools, Floats
from senbiki.core.formula.tape import Tape, fill
from senbiki.core.kernel import kernel, portable, row_dot

_ROUNDING = 1e-30


class Task(NamedTuple):
    """Minimise Σ (weight·(y − model))². The first `linear` parameters enter linearly.

    `model` is a tape or a function; either gives the values, then each derivative.
    """

    model: Any
    columns: Floats
    y: Floats
    weights: Floats
    lower: Floats
    upper: Floats
    linear: int
    registers: Floats


def _call(
    model: Any, theta: Floats, columns: Floats, count: int, registers: Floats, out: Floats
) -> None:
    if isinstance(model, Tape):  # under NUMBA_DISABLE_JIT
        fill(model, theta, columns, count, registers, out)
    else:
        out[:count] = model(theta, columns, count)


evaluate = portable(_call, fill)


@kernel
def _factorise(rows: Floats, count: int, r_factor: Floats) -> None:
    """Apply modified Gram–Schmidt to rows 1 .. `count`, then 0; a dependent row gets pivot 0."""
    # Until the end, the r_factor's last row keeps the units that the rows were divided by.
    for k in range(count):
        r_factor[count, k] = _rescale(rows, k + 1)
    for k in range(count + 1):
        row = (k + 1) % (count + 1)
        square = row_dot(rows, row, rows, row)
        before = 0.0
        for i in range(k):
            before += r_factor[i, k] ** 2
        useful = square > _ROUNDING * 100 * before or k == count
        r_factor[k, k] = np.sqrt(square) if useful else 0.0
        for j in range(k + 1, count + 1):
            other = (j + 1) % (count + 1)
            share = row_dot(rows, row, rows, other) / square if useful else 0.0
            r_factor[k, j] = share * r_factor[k, k]
            for i in range(rows.shape[1]):
                rows[other, i] -= share * rows[row, i]
    for j in range(count):
        for i in range(count + 1):
            r_factor[i, j] = r_factor[i, j] * r_factor[count, j] if i <= j else 0.0


@kernel
def _rescale(rows: Floats, k: int) -> float:
    """Divide a row whose squares would overflow or vanish by its largest; return that, or 1."""
    if 1e-200 < row_dot(rows, k, rows, k) < 1e200:
        return 1.0
    largest = 1e-300
    for i in range(rows.shape[1]):
        largest = max(largest, abs(rows[k, i]))
    for i in range(rows.shape[1]):
        rows[k, i] /= largest
    return largest


@kernel
def _whiten(rows: Floats, count: int, y: Floats, weights: Floats) -> float:
    """Turn values and derivatives into weighted residuals and derivatives; return the cost."""
    for i in range(y.size):
        rows[0, i] = (y[i] - rows[0, i]) * weights[i] if weights[i] else 0.0
    for k in range(1, count + 1):
        for i in range(y.size):
            # Where a curve has levelled off at 0 or ∞, its formula's derivative is 0·∞.
            rows[k, i] = rows[k, i] * weights[i] if abs(rows[k, i]) < np.inf else 0.0
    cost = row_dot(rows, 0, rows, 0)
    return cost if cost < np.inf else np.inf


@kernel
def _step(r_factor: Floats, count: int, diagonal: Floats, held: Bools, work: Floats) -> float:
    """Leave the damped step in work[2, 0], and return by how much it should lower the cost."""
    stacked, solved, step = work[0], work[1], work[2, 0]
    stacked.fill(0.0)
    for j in range(count):
        stacked[0, j] = r_factor[j, count]
        if not held[j]:
            stacked[j + 1, count + j] = diagonal[j]
            for i in range(j + 1):
                stacked[j + 1, i] = r_factor[i, j]
    _factorise(stacked, count, solved)
    gain = 0.0
    for j in range(count - 1, -1, -1):
        left = solved[j, count]
        gain += left * left
        for k in range(j + 1, count):
            left -= solved[j, k] * step[k]
        step[j] = left / solved[j, j] if solved[j, j] > 0 else 0.0
    return gain


@portable
def scratch(task: Task) -> tuple[Floats, Floats, Bools]:
    count = task.lower.size
    work = np.zeros((4, count + 1, 2 * count + 1))
    return np.empty((count + 1, task.y.size)), work, np.zeros(count, dtype=np.bool_)


@portable
def project(task: Task, theta: Floats, rows: Floats, work: Floats, held: Bools) -> float:
    """Set the linear parameters to their best; return the cost, unless a bound then raised it."""
    linear, r_factor = task.linear, work[3]
    for j in range(theta.size):
        theta[j] = min(max(theta[j] if j >= linear else 0.0, task.lower[j]), task.upper[j])
        held[j], work[2, 1, j] = task.lower[j] == task.upper[j], 0.0
    evaluate(task.model, theta, task.columns, linear + 1, task.registers, rows)
    cost = _whiten(rows, linear, task.y, task.weights)
    if linear == 0 or cost == np.inf:
        return cost
    _factorise(rows, linear, r_factor)
    gain = _step(r_factor, linear, work[2, 1], held, work)
    for j in range(linear):
        theta[j] = min(max(theta[j] + work[2, 0, j], task.lower[j]), task.upper[j])
    return cost - gain if gain < np.inf else np.inf


@portable
def minimise(
    task: Task, theta: Floats, steps: int, tolerance: float, r_factor: Floats
) -> tuple[float, bool]:
    """Move `theta` downhill. Return the cost, and whether it is a minimum.

    `r_factor` is left with the R factor of the whitened Jacobian and residuals.
    """
    count, (rows, work, held) = theta.size, scratch(task)
    trial, scales, diagonal = np.empty(count), np.zeros(count), np.zeros(count)
    floor = 0.0
    for i in range(task.y.size):
        floor += _ROUNDING * (task.y[i] * task.weights[i]) ** 2
    for j in range(count):
        trial[j] = min(max(theta[j], task.lower[j]), task.upper[j])
    cost, gain, predicted, damping, growth = np.inf, np.inf, 0.0, 1e-4, 2.0
    for _ in range(steps):
        if task.linear:
            project(task, trial, rows, work, held)
        evaluate(task.model, trial, task.columns, count + 1, task.registers, rows)
        found = _whiten(rows, count, task.y, task.weights)
        # Near the minimum the cost is all rounding, while the step is still good.
        rounding = np.sqrt(floor * cost) if cost < np.inf else 0.0
        moved = found < cost or (
            found <= cost + rounding and predicted <= rounding and damping < 1e3
        )
        if moved and found < np.inf:
            ratio = (cost - found) / predicted if rounding < predicted else 1.0
            damping, growth = damping * max(0.1, 1 - (2 * min(ratio, 1.0) - 1) ** 3), 2.0
            cost = found
            _factorise(rows, count, r_factor)
            for j in range(count):
                theta[j] = trial[j]
        elif cost == np.inf or damping > 1e12:
            break
        else:
            damping, growth = max(damping, 1e-9) * growth, 2 * growth
        for j in range(count):
            downhill = size = 0.0
            for i in range(j + 1):
                downhill += r_factor[i, j] * r_factor[i, count]
                size = np.hypot(size, r_factor[i, j]) if i >= task.linear else 0.0
            scales[j], diagonal[j] = max(scales[j] / 2, size), 0.0
            held[j] = theta[j] >= task.upper[j] if downhill > 0 else theta[j] <= task.lower[j]
        gain = _step(r_factor, count, diagonal, held, work)
        if gain <= tolerance * cost + floor:
            return cost, True
        for j in range(count):
            diagonal[j] = np.sqrt(damping) * scales[j]
        predicted = _step(r_factor, count, diagonal, held, work)
        for j in range(count):
            trial[j] = min(max(theta[j] + work[2, 0, j], task.lower[j]), task.upper[j])
    return cost, cost < np.inf and gain <= 1e-11 * cost + 1e4 * floor
