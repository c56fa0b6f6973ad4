"""The unimodality indices of Eisenberger (1964), Behboodian (1970) and Sitek (2016)."""

import math
from typing import NamedTuple

from senbiki.core.moments import Moments

INDICES = ("ui1", "ui2", "ui3")


class Indices(NamedTuple):
    """The groups' mean scores, and three indices that read "one peak" at or below zero."""

    score_means: tuple[float, float]
    ui1: float
    ui2: float
    ui3: float


def unimodality_indices(*groups: Moments) -> Indices:
    """Compute the indices from the moments of each of two groups' scores."""
    n1, n2 = (group.weight for group in groups)
    m1, m2 = (group.mean.item() for group in groups)
    v1, v2 = (group.covariance.item() if group.weight > 1 else math.nan for group in groups)
    gap = m1 - m2
    harmonic = v1 * v2 / (v1 + v2) if v1 + v2 else 0.0
    pooled = ((n1 - 1) * v1 + (n2 - 1) * v2) / max(n1 + n2 - 2, 1)
    return Indices(
        score_means=(m1, m2),
        ui1=gap * gap - 27 / 4 * harmonic,
        ui2=abs(gap) - 2 * math.sqrt(pooled * (1 + abs(math.log(n1 / n2)) / 2)),
        ui3=gap * gap - 8 * harmonic,
    )
