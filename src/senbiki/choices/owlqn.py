"""OWL-QN (Andrew & Gao 2007), which without an L1 penalty is L-BFGS (Nocedal 1980)."""

from collections import deque
from collections.abc import Callable

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.progress import report

_MEMORY = 6
_HALVINGS = 25


def minimise(
    smooth: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    diagonal: Floats,
    lasso: float,
    tolerance: float,
    steps: int,
) -> tuple[Floats, bool]:
    """Minimise `smooth` + `lasso`·Σ|x|, given an estimate of the `diagonal` of its Hessian.

    Return x, and whether it converged: a step promised less than `tolerance` of the value.
    """
    x, memory = start, deque[tuple[Floats, Floats, float]](maxlen=_MEMORY)
    value, gradient = smooth(x)
    value += lasso * np.abs(x).sum()
    for count in range(steps):
        report("Step %d: the loss is %.6g", count, value)
        pseudo_gradient = gradient
        if lasso:
            shrunk = gradient - np.clip(gradient, -lasso, lasso)
            pseudo_gradient = np.where(x == 0, shrunk, gradient + lasso * np.sign(x))
        direction = _direction(pseudo_gradient, memory, diagonal)
        if lasso:
            direction[(x == 0) & (direction * pseudo_gradient >= 0)] = 0
        if -(direction @ pseudo_gradient) <= tolerance * value:
            return x, True
        for _ in range(_HALVINGS):
            trial = x + direction
            if lasso:
                trial[trial * x < 0] = 0
            new_value, new_gradient = smooth(trial)
            new_value += lasso * np.abs(trial).sum()
            if new_value < value + 1e-4 * min(float(pseudo_gradient @ (trial - x)), 0):
                break
            direction /= 2
        else:
            if not memory:  # nothing but rounding is left
                return x, True
            memory.clear()
            continue
        step, change = trial - x, new_gradient - gradient
        if lasso:
            change[(trial == 0) & (x == 0)] = 0
        if (curvature := float(step @ change)) > 1e-300:
            memory.append((step, change, curvature))
        x, value, gradient = trial, new_value, new_gradient
    return x, False


def _direction(
    gradient: Floats, memory: deque[tuple[Floats, Floats, float]], diagonal: Floats
) -> Floats:
    """Return the quasi-Newton direction, by the two-loop recursion."""
    direction, alphas = -gradient, []
    for step, change, curvature in reversed(memory):
        alphas.append(step @ direction / curvature)
        direction -= alphas[-1] * change
    direction /= diagonal
    if memory:
        _, change, curvature = memory[-1]
        direction *= curvature / max(float(change @ (change / diagonal)), 1e-300)
    for (step, change, curvature), alpha in zip(memory, reversed(alphas), strict=True):
        direction += (alpha - change @ direction / curvature) * step
    return direction
