"""The valley test of one binned score: finding a valley, ruling one out, and the rows it takes."""

import math
from typing import NamedTuple

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.modality import windows
from senbiki.modality.robust import IQR_PER_SD, QUARTILES

STATISTICS = np.arange(-6, 17) / 4
# Calibrated: the greatest tail over four sample sizes, as benchmarks/calibration.py prints it.
_TAILS = np.array([
    0.999, 0.997, 0.993, 0.983, 0.964, 0.93, 0.871, 0.778, 0.642, 0.473, 0.324, 0.219, 0.14,
    0.0836, 0.0466, 0.0244, 0.012, 0.00541, 0.00219, 0.000677, 0.000161, 5.7e-05, 1.5e-05,
])  # fmt: skip
_LOG_TAILS = np.log(_TAILS)

# A deep valley falls to half the lower peak; the windows and an imperfect direction blur it.
_DEEP_RATIO = 0.6
# Either side may rule a valley out, so each gets half of 5%.
_CRITICAL_Z = 1.96
# 80% power takes 0.84 standard errors; searching the windows supplies the rest, as simulated.
_POWER_MARGIN = 0.25


class Valley(NamedTuple):
    """The strongest dip between scores 0 and 1. `depth` is 0 for none and 1 for an empty one."""

    statistic: float
    pvalue: float
    position: float
    depth: float


def valley_pvalue(statistic: float) -> float:
    """Return the chance of so large a statistic on a flat score, the least favourable hill."""
    last = STATISTICS[-1]
    if statistic <= last:
        tail = math.exp(np.interp(statistic, STATISTICS, _LOG_TAILS, left=0.0))
    else:  # fall as one normal tail does; the lesser of two sides falls faster
        tail = _TAILS[-1] * math.erfc(statistic / math.sqrt(2)) / math.erfc(last / math.sqrt(2))
    return float(tail)


def find_valley(counts: Floats, ratio: float = 1.0) -> Valley:
    """Test against one hill; with `ratio`, against a saddle that high beside the lower peak."""
    strengths = windows.saddle_strengths(counts, ratio)
    best = int(strengths.argmax())
    # The winning window may be wide: the floor of the valley is the lowest standard one in it.
    offsets = np.abs(windows.SADDLE_PLACES - windows.SADDLE_PLACES[best])
    width = max(windows.SADDLE_WIDTHS[best], windows.STANDARD_WIDTH)
    inside = windows.STANDARD_SADDLES & (offsets <= width / 2)
    inside[best] = True
    heights = np.where(inside, counts @ windows.SADDLES / windows.SADDLE_AREAS, np.inf)
    position = float(windows.SADDLE_PLACES[heights <= heights.min()].mean())
    peak = (counts @ windows.PEAKS / windows.PEAK_AREAS).max(axis=1).min()
    depth = float(max(1 - heights.min() / peak, 0)) if peak else 0.0
    return Valley(float(strengths[best]), valley_pvalue(strengths[best]), position, depth)


def _against_valley(counts: Floats, ratio: float) -> float:
    """Return the standard errors by which even the lowest saddle tops `ratio` × the lower peak."""
    excess = windows.peak_excess(counts, ratio)[:, 0, windows.STANDARD_SADDLES]
    return float(-excess.min(axis=0).max())


def rules_out_valley(counts: Floats, ratio: float = _DEEP_RATIO) -> bool:
    """Whether the rows show that no saddle is as low as `ratio` × the lower peak."""
    return _against_valley(counts, ratio) >= _CRITICAL_Z


def shows_one_hill(histograms: Floats) -> bool:
    """Whether a deep valley is ruled out, and not just because other groups' rows fill it."""
    pooled, own = histograms.sum(axis=0), histograms[:2].sum(axis=0)
    return rules_out_valley(pooled) and windows.saddle_strengths(own).max() < _CRITICAL_Z


def growth_needed(histograms: Floats, level: float, columns: int) -> float | None:
    """Return the factor by which the rows must grow for an 80% chance of a verdict.

    Each of the two groups is taken to be a normal of its present spread. If that leaves a valley
    the answer is for finding it, and otherwise for ruling a deep one out.
    """
    own, others = histograms[:2], histograms[2]
    if not (sizes := own.sum(axis=1)).all():
        return None
    quartiles = [np.interp(QUARTILES * c[-1], c, windows.EDGES[1:]) for c in own.cumsum(axis=1)]
    sds = np.maximum(np.ptp(quartiles, axis=1) / IQR_PER_SD, windows.BIN_WIDTH)
    # More rows also sharpen the direction, whose error now widens both groups.
    error = columns * (np.square(sds) @ (1 / sizes) + 1 / sizes.sum())
    sds /= np.sqrt(1 + min(error, 0.25))
    normals = np.exp(-np.square((windows.CENTRES - [[0], [1]]) / sds[:, None]) / 2)
    many = 1e4  # at this size the statistic grows as the square root of the rows
    smooth = many * ((sizes / normals.sum(axis=1)) @ normals + others)
    valley = find_valley(smooth)
    if valley.depth > 0.15 and valley.statistic > 0:
        now, needed = valley.statistic, float(np.interp(-math.log(level), -_LOG_TAILS, STATISTICS))
    else:
        now, needed = _against_valley(smooth, _DEEP_RATIO), _CRITICAL_Z
    return max(many * ((needed + _POWER_MARGIN) / now) ** 2, 1.25) if now > 0 else None
