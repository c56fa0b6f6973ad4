"""The valley test of one binned score, and its three verdicts."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.modality import windows
from senbiki.modality.calibration import critical_statistic, valley_pvalue

Verdict = Literal["separate", "one", "undecided"]

FEWEST_ROWS = 5

# A deep valley falls to half the lower peak; the windows and an imperfect direction blur it.
_DEEP_AS_SEEN = 0.6
# Either side may rule a valley out, so each gets half of 5%.
_RULED_OUT = 1.96
# 80% power takes 0.84 standard errors; searching the windows supplies the rest, as simulated.
_POWER_MARGIN = 0.25


@dataclass(frozen=True, slots=True)
class Valley:
    """The strongest dip between scores 0 and 1. `depth` is 0 for none and 1 for an empty one."""

    statistic: float
    pvalue: float
    position: float
    depth: float


def find_valley(counts: Floats, ratio: float = 1.0) -> Valley:
    """Test against one hill; with `ratio`, against a saddle that high beside the lower peak."""
    strengths = windows.saddle_strengths(counts, ratio)
    best = int(strengths.argmax())
    # The winning window may be wide: the floor of the valley is the lowest narrow one in it.
    offsets = np.abs(windows.SADDLE_PLACES - windows.SADDLE_PLACES[best])
    inside = windows.STANDARD_SADDLES & (offsets <= max(windows.SADDLE_WIDTHS[best] / 2, 0.11))
    pvalue = valley_pvalue(strengths[best])
    inside[best] |= pvalue < 0.01  # a narrower gap counts only where it is surely there
    heights = np.where(inside, counts @ windows.SADDLES / windows.SADDLE_AREAS, np.inf)
    lowest = heights <= heights.min()
    peak = (counts @ windows.PEAKS / windows.PEAK_AREAS).max(axis=1).min()
    return Valley(
        statistic=float(strengths[best]),
        pvalue=pvalue,
        position=float(windows.SADDLE_PLACES[lowest].mean()),
        depth=float(max(1 - heights.min() / peak, 0)) if peak else 0.0,
    )


def _against_valley(counts: Floats, ratio: float) -> float:
    """Standard errors by which even the lowest saddle tops `ratio` × the lower peak."""
    excess = windows.peak_excess(counts, ratio)[:, 0, windows.STANDARD_SADDLES]
    return float(-excess.min(axis=0).max())


def rules_out_valley(counts: Floats, ratio: float = _DEEP_AS_SEEN) -> bool:
    """Whether the rows show that no saddle is as low as `ratio` × the lower peak."""
    return _against_valley(counts, ratio) >= _RULED_OUT


def spreads(histograms: Floats) -> Floats:
    """Each layer's standard deviation, from its quartiles."""
    cumulative = np.cumsum(histograms, axis=1)
    quartiles = [np.interp([0.25 * c[-1], 0.75 * c[-1]], c, windows.EDGES[1:]) for c in cumulative]
    return np.maximum(np.diff(quartiles)[:, 0] / 1.349, 0.01)


def growth_needed(histograms: Floats, level: float, columns: int) -> float | None:
    """By what factor the rows must grow for an 80% chance of a verdict.

    `histograms` count the first group, the second, and all other rows. Each group is taken to be a
    normal of its present spread: if that leaves a valley the answer is for finding it, and
    otherwise for ruling a deep one out.
    """
    sds, sizes = spreads(histograms[:2]), histograms[:2].sum(axis=1)
    if not sizes.all():
        return None
    # More rows also sharpen the direction, whose error now widens both groups.
    error = columns * (np.square(sds) @ (1 / sizes) + 1 / sizes.sum())
    sds /= np.sqrt(1 + min(error, 0.25))
    bells = np.exp(-0.5 * np.square((windows.CENTRES - [[0], [1]]) / sds[:, None]))
    many = 1e4  # at this size the statistic grows as the root of the rows
    smooth = many * ((sizes / bells.sum(axis=1)) @ bells + histograms[2])
    valley = find_valley(smooth)
    if valley.depth > 0.15 and valley.statistic > 0:
        now, needed = valley.statistic, critical_statistic(level)
    else:
        now, needed = _against_valley(smooth, _DEEP_AS_SEEN), _RULED_OUT
    if now <= 0:
        return None
    return max(many * math.pow((needed + _POWER_MARGIN) / now, 2), 1.25)
