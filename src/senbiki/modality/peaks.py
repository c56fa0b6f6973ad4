"""Finding the valleys of one column, with no labels to say where to look."""

from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.modality.averages import best_partitions
from senbiki.modality.robust import AMPLE_ROWS, FEWEST_ROWS, IQR_PER_SD, QUARTILES, winsorised
from senbiki.modality.valley import find_valley, valley_pvalue
from senbiki.modality.verdict import PairResult, decide
from senbiki.modality.windows import bin_between, saddle_strengths

_CUTS = (2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48)
_ROWS_PER_PIECE = 8

# The density is estimated on a grid about the median, with this many steps to a bandwidth.
_STEPS = 20
_GRID = np.arange(-2000, 2001)
_KERNEL = np.exp(-np.square(_GRID[np.abs(_GRID) <= 4 * _STEPS] / _STEPS) / 2)


class Gap(NamedTuple):
    """A dip between two pieces' medians. Its p-value allows for all the places searched."""

    left: float
    right: float
    result: PairResult

    @property
    def pvalue(self) -> float:
        return self.result.pvalue


def search_gaps(ascending: Floats, most: int = _CUTS[-1]) -> list[Gap]:
    """Cut the column ever more finely by exact k-means, and test each two neighbouring pieces."""
    places = np.linspace(0, ascending.size - 1, min(ascending.size, AMPLE_ROWS))
    picks = places.round().astype(int)
    points = winsorised(ascending[picks])  # outliers would use up the pieces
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
    # Only the valleys that are kept are placed, by `valley_cuts`.
    return [
        Gap(a, b, PairResult(z, valley_pvalue(z), np.nan, np.nan, counts[None], weight=weight))
        for (a, b, weight), counts, z in zip(tests, binned, statistics, strict=True)
    ]


def valley_cuts(gaps: list[Gap], alpha: float) -> Floats:
    """Return the place of each significant valley, ascending. The narrowest gap on it places it."""
    kept: dict[float, tuple[float, float]] = {}
    ranked = sorted(gaps, key=lambda gap: gap.pvalue)
    significant = takewhile(lambda gap: decide(gap.result, alpha) == "separate", ranked)
    for left, right, result in sorted(significant, key=lambda gap: gap.right - gap.left):
        if not any(left < cut < right for cut in kept):
            cut = left + find_valley(result.histograms[0]).position * (right - left)
            if not any(low < cut < high for low, high in kept.values()):
                kept[cut] = left, right
    return np.sort(list(kept))


def peak_of(ascending: Floats) -> float:
    """Return where a Gaussian kernel estimate of the density is highest."""
    size = ascending.size
    low, middle, high = ascending[(QUARTILES * size).astype(int)]
    # The rate n^(−1/7) suits a density's slope, which is what places a peak.
    bandwidth = (high - low) / IQR_PER_SD * size ** (-1 / 7)
    if not bandwidth > 1e-12 * abs(middle):
        return float(middle)
    step = bandwidth / _STEPS
    edges = middle + step * _GRID
    density = np.convolve(np.diff(np.searchsorted(ascending, edges)), _KERNEL, mode="same")
    return float(edges[density.argmax()] + step / 2)
