"""Limited-memory BFGS, kept to one orthant at a time where there is a lasso."""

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
    curvatures: Floats,
    lasso: float,
    tolerance: float,
    steps: int,
) -> tuple[Floats, bool]:
    """Of `smooth` + `lasso`·Σ|x|, whose second derivatives are roughly `curvatures`.

    It has converged once a step promises less than `tolerance` of the value.
    """
    x, memory = start, deque[tuple[Floats, Floats, float]](maxlen=_MEMORY)
    value, gradient = smooth(x)
    value += lasso * np.abs(x).sum()
    for count in range(steps):
        report("Step %d: the loss is %.6g", count, value)
        steepest = gradient
        if lasso:
            shrunk = gradient - np.clip(gradient, -lasso, lasso)
            steepest = np.where(x == 0, shrunk, gradient + lasso * np.sign(x))
        direction = _direction(steepest, memory, curvatures)
        if lasso:
            direction[(x == 0) & (direction * steepest >= 0)] = 0
        if -(direction @ steepest) <= tolerance * value:
            return x, True
        for _ in range(_HALVINGS):
            trial = x + direction
            if lasso:
                trial[trial * x < 0] = 0
            found, slope = smooth(trial)
            found += lasso * np.abs(trial).sum()
            if found < value + 1e-4 * min(float(steepest @ (trial - x)), 0):
                break
            direction /= 2
        else:
            if not memory:  # nothing but rounding is left
                return x, True
            memory.clear()
            continue
        step, change = trial - x, slope - gradient
        if lasso:
            change[(trial == 0) & (x == 0)] = 0
        if (bend := float(step @ change)) > 1e-300:
            memory.append((step, change, bend))
        x, value, gradient = trial, found, slope
    return x, False


def _direction(
    gradient: Floats, memory: deque[tuple[Floats, Floats, float]], curvatures: Floats
) -> Floats:
    direction, shares = -gradient, []
    for step, change, bend in reversed(memory):
        shares.append(step @ direction / bend)
        direction -= shares[-1] * change
    direction /= curvatures
    if memory:
        _, change, bend = memory[-1]
        direction *= bend / max(float(change @ (change / curvatures)), 1e-300)
    for (step, change, bend), share in zip(memory, reversed(shares), strict=True):
        direction += (share - change @ direction / bend) * step
    return direction
