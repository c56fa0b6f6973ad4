"""Finding the valleys of one column, with no labels to say where to look."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.modality.averages import best_partitions
from senbiki.modality.calibration import valley_pvalue
from senbiki.modality.valley import FEWEST_ROWS, find_valley
from senbiki.modality.windows import bin_between, saddle_strengths

_PROPOSAL_POINTS = 2000
_CUTS = (2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48)
_ROWS_PER_PIECE = 8


@dataclass(frozen=True, eq=False)
class Gap:
    """A dip between two pieces' medians; `pvalue` allows for all the places searched."""

    left: float
    right: float
    counts: Floats
    pvalue: float

    @cached_property
    def cut(self) -> float:
        return self.left + find_valley(self.counts).position * (self.right - self.left)


def search_gaps(ascending: Floats, most: int = _CUTS[-1]) -> list[Gap]:
    """Cut the column ever more finely by exact k-means, and test each two neighbouring pieces."""
    places = np.linspace(0, ascending.size - 1, min(ascending.size, _PROPOSAL_POINTS))
    picks = places.round().astype(int)
    points = ascending[picks]
    # Far outliers would use up the pieces, so the space beyond them is closed up.
    low, high = points[[points.size // 20, -1 - points.size // 20]]
    points = np.r_[0, np.cumsum(np.minimum(np.diff(points), 2 * (high - low) or np.inf))]
    counts = [k for k in _CUTS if k <= np.clip(ascending.size / _ROWS_PER_PIECE, 2, most)]
    partitions = best_partitions(points - points.mean(), counts[-1])
    # The first cut gets half of α, the second a sixth, and so on: the shares sum to under 1.
    tests = []
    for rank, k in enumerate(counts, 1):
        bounds = [*picks[partitions[k - 1]].tolist(), ascending.size]
        pieces = [(start, end) for start, end in pairwise(bounds) if end - start >= FEWEST_ROWS]
        medians = {ascending.item((start + end) // 2) for start, end in pieces}
        tests += [(*pair, 1 / (rank * (rank + 1) * (k - 1))) for pair in pairwise(sorted(medians))]
    if not tests:
        return []
    binned = bin_between(ascending, *np.array(tests).T[:2])
    statistics = saddle_strengths(binned).max(axis=1).tolist()
    return [
        Gap(left, right, counted, valley_pvalue(statistic, share))
        for (left, right, share), counted, statistic in zip(tests, binned, statistics, strict=True)
    ]


def distinct_gaps(gaps: list[Gap], alpha: float) -> list[Gap]:
    """One gap for each significant valley, from left to right."""
    kept: list[Gap] = []
    significant = (gap for gap in gaps if gap.pvalue <= alpha)
    for gap in sorted(significant, key=lambda gap: gap.right - gap.left):
        same = [
            other
            for other in kept
            if gap.left < other.cut < gap.right or other.left < gap.cut < other.right
        ]
        if not same:
            kept.append(gap)
    return sorted(kept, key=lambda gap: gap.cut)


def peak_of(ascending: Floats) -> float:
    """Where a Gaussian kernel estimate of the density is highest."""
    size = ascending.size
    low, middle, high = ascending[[size // 4, size // 2, 3 * size // 4]]
    # The rate n^(−1/7) suits a density's slope, which is what places a peak.
    width = (high - low) / 1.349 * size ** (-1 / 7)
    if not width > 1e-12 * abs(middle):
        return float(middle)
    step = width / 20
    edges = middle + step * np.arange(-2000, 2001)
    kernel = np.exp(-0.5 * np.square(np.arange(-80, 81) / 20))
    density = np.convolve(np.diff(np.searchsorted(ascending, edges)), kernel, mode="same")
    return float(edges[density.argmax()] + step / 2)
