"""Other values that may draw the same curve: a sign changed, a phase turned, two terms swapped."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.fitting.models.formula import Formula

_MOST_SWAPPED = 8


def equivalent_values(formula: Formula, theta: Floats, start: Floats) -> Iterator[dict[int, float]]:
    """Yield changes towards the start; or else to positive, ascending values and small phases.

    `theta` is read afresh for each, so the caller may adopt one in place.
    """
    sought, dimensions = range(formula.linear, theta.size), formula.dimensions
    for j in sought:
        if dimensions[j].periodic and not any(dimensions[j].powers or [1]):
            centre = np.nan_to_num(start[j])
            for turn in (0, np.pi):
                phase = (theta[j] + turn - centre + np.pi) % (2 * np.pi) - np.pi + centre
                if _opposed(theta[0], start[0]) if turn else abs(phase - theta[j]) > 1:
                    yield {j: phase}
        elif dimensions[j].minuend is None and _opposed(theta[j], start[j]):
            yield {j: -theta[j]}
    for i, j in combinations(sought, 2) if len(sought) <= _MOST_SWAPPED else ():
        alike = dimensions[i].powers == dimensions[j].powers and dimensions[i].minuend is None
        if (
            alike
            and dimensions[j].minuend is None
            and (theta[i] > theta[j]) != (start[i] > start[j])
        ):
            yield {i: theta[j], j: theta[i]}


def _opposed(value: float, start: float) -> bool:
    return bool((value < 0) != (start < 0))
