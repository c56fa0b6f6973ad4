"""Peak, saddle, peak: the valley statistic of a binned score.

It is a scan statistic with a penalty for the smallest scale (compare Dümbgen & Walther 2008). The
score is scaled so that the two groups' medians are 0 and 1. A window is a trapezoid of weights,
scaled so that the weight it catches varies as a Poisson count does.
"""

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints

BINS = 300
EDGES = np.linspace(-1, 2, BINS + 1)
BIN_WIDTH = (EDGES[-1] - EDGES[0]) / BINS
CENTRES = (EDGES[1:] + EDGES[:-1]) / 2

PEAK_WIDTHS = np.array([0.16, 0.3, 0.5])
STANDARD_WIDTH = 0.25
# By saddle width. The narrowest has the most independent places to dip by chance.
_SCALE_PENALTIES = {0.1: 1.0, STANDARD_WIDTH: 0.0, 0.4: 0.0, 0.6: 0.0, 0.8: 0.0}
SADDLE_PLACES, SADDLE_WIDTHS, _SADDLE_PENALTIES = np.array(
    [
        (place, width, penalty)
        for width, penalty in _SCALE_PENALTIES.items()
        for place in np.arange(1, 20) / 20
        if min(place, 1 - place) - width / 2 >= PEAK_WIDTHS[0] / 2
    ]
).T
STANDARD_SADDLES = SADDLE_WIDTHS == STANDARD_WIDTH


def _windows(places: Floats | float, widths: Floats) -> Floats:
    # Capped, so that no saddle reaches farther out than the peak it is compared with.
    slope = np.minimum(0.8 * widths, 0.35)
    weights = np.clip((widths / 2 - np.abs(CENTRES[:, None] - places)) / slope + 0.5, 0, 1)
    return weights * weights.sum(axis=0) / np.square(weights).sum(axis=0)


SADDLES = _windows(SADDLE_PLACES, SADDLE_WIDTHS)
PEAKS = np.array([_windows(place, PEAK_WIDTHS) for place in (0.0, 1.0)])
_BOTH_PEAKS = np.hstack(list(PEAKS))
SADDLE_AREAS, PEAK_AREAS = SADDLES.sum(axis=0), PEAKS[0].sum(axis=0)
# A peak's window is centred on a row, so one row's weight is there by construction.
_FREE_ROW = PEAKS[0].max(axis=0)
_ROOM = np.array([SADDLE_PLACES, 1 - SADDLE_PLACES])[:, None] - SADDLE_WIDTHS / 2
# A peak's window may not overlap the saddle's.
_PENALTIES = np.where(PEAK_WIDTHS[:, None] / 2 - 1e-9 <= _ROOM, -_SADDLE_PENALTIES, -np.inf)


def bin_between(ascending: Floats, left: Floats, right: Floats) -> Floats:
    """Bin a sorted column on each scale that puts a `left` at 0 and its `right` at 1."""
    edges = left[:, None] + EDGES * (right - left)[:, None]
    return np.diff(np.searchsorted(ascending, edges)).astype(float)


def bin_scores(scores: Floats, classes: Ints | Bools | int = 0) -> Floats:
    """Return a histogram for each class: the first group (0), the second (1) and other rows (2)."""
    inside = (scores >= EDGES[0]) & (scores < EDGES[-1])
    bins = np.minimum((np.where(inside, scores, 0) - EDGES[0]) * (1 / BIN_WIDTH), BINS - 1)
    cells = (bins.astype(int) + BINS * classes)[inside]
    return np.bincount(cells, minlength=3 * BINS).reshape(3, BINS).astype(float)


def peak_excess(counts: Floats, ratio: float = 1.0) -> Floats:
    """Return how far `ratio` × peak tops the saddle, by side, peak width and saddle.

    Each is the signed square root of the deviance between two Poisson rates. `counts` may have a
    row for each of several scores.
    """
    peaks = (counts @ _BOTH_PEAKS).reshape(*counts.shape[:-1], 2, -1)
    high, low = np.maximum(peaks - _FREE_ROW, 0)[..., None], (counts @ SADDLES)[..., None, None, :]
    high_area, low_area = PEAK_AREAS[:, None], SADDLE_AREAS * ratio
    gain = _log_likelihood(high, high_area) + _log_likelihood(low, low_area)
    gain -= _log_likelihood(high + low, high_area + low_area)
    return np.copysign(np.sqrt(2 * np.abs(gain)), high * low_area - low * high_area)


def _log_likelihood(count: Floats, area: Floats) -> Floats:
    return count * np.log(count / area + 1e-300)


def saddle_strengths(counts: Floats, ratio: float = 1.0) -> Floats:
    """Return, for each saddle, the lesser excess of its two sides, each at its best peak width."""
    return (peak_excess(counts, ratio) + _PENALTIES).max(axis=-2).min(axis=-2)
