"""Peak, saddle, peak: the valley statistic of a binned score.

The score is scaled so that the two groups' medians are 0 and 1. A window is a trapezoid of
weights, scaled so that the weight it catches varies as a Poisson count does.
"""

import numpy as np

from senbiki.core.arrays import Bools, Floats
from senbiki.core.kernel import kernel

BINS = 300
EDGES = np.linspace(-1, 2, BINS + 1)
CENTRES = (EDGES[1:] + EDGES[:-1]) / 2

PEAK_WIDTHS = np.array([0.16, 0.3, 0.5])
# The narrowest saddle has many independent places to get lucky in, so it starts with a handicap.
_SCALE_PENALTIES = {0.1: 1.0, 0.25: 0.0, 0.4: 0.0, 0.6: 0.0, 0.8: 0.0}
SADDLE_PLACES, SADDLE_WIDTHS, _SADDLE_PENALTIES = np.array(
    [
        (place, width, penalty)
        for width, penalty in _SCALE_PENALTIES.items()
        for place in np.arange(1, 20) / 20
        if min(place, 1 - place) - width / 2 >= PEAK_WIDTHS[0] / 2
    ]
).T
STANDARD_SADDLES = SADDLE_WIDTHS == 0.25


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
_ROOM = np.array([SADDLE_PLACES, 1 - SADDLE_PLACES]) - SADDLE_WIDTHS / 2
_FITS = _ROOM[:, None, :] >= PEAK_WIDTHS[:, None] / 2 - 1e-9


def bin_between(ascending: Floats, left: Floats, right: Floats) -> Floats:
    """A sorted column in bins, on each scale that puts a `left` at 0 and its `right` at 1."""
    edges = left[:, None] + EDGES * (right - left)[:, None]
    return np.diff(np.searchsorted(ascending, edges)).astype(float)


def bin_scores(scores: Floats) -> Floats:
    inside = scores[(scores >= EDGES[0]) & (scores < EDGES[-1])]
    bins = np.minimum(((inside + 1) * 100).astype(int), BINS - 1)
    return np.bincount(bins, minlength=BINS).astype(float)


def peak_excess(counts: Floats, ratio: float = 1.0) -> Floats:
    """By side, peak width and saddle: standard errors by which `ratio` × peak tops the saddle."""
    excess = np.empty(_FITS.shape)
    _signed_roots(_peaks(counts)[0], PEAK_AREAS, counts @ SADDLES, SADDLE_AREAS * ratio, excess)
    return excess


def saddle_strengths(counts: Floats, ratio: float = 1.0) -> Floats:
    """For each saddle, the lesser of its two sides, each at its best peak width.

    `counts` may have a row for each of several scores.
    """
    saddles = counts.reshape(-1, BINS) @ SADDLES
    out = np.empty(saddles.shape)
    _strengths(_peaks(counts), PEAK_AREAS, saddles, SADDLE_AREAS * ratio, _FITS, out)
    return out.reshape(*counts.shape[:-1], -1) - _SADDLE_PENALTIES


def _peaks(counts: Floats) -> Floats:
    return np.maximum((counts @ _BOTH_PEAKS).reshape(-1, 2, PEAK_WIDTHS.size) - _FREE_ROW, 0)


@kernel
def _signed_root(high: float, peak_area: float, low: float, saddle_area: float) -> float:
    """Of the deviance between two Poisson rates."""
    rate, half = (high + low) / (peak_area + saddle_area), 0.0
    if high > 0:
        half += high * np.log(high / (rate * peak_area))
    if low > 0:
        half += low * np.log(low / (rate * saddle_area))
    root = np.sqrt(2 * half) if half > 0 else 0.0
    return root if high > rate * peak_area else -root


@kernel
def _signed_roots(
    peaks: Floats, peak_areas: Floats, saddles: Floats, saddle_areas: Floats, out: Floats
) -> None:
    """Fill `out` for each side, peak width and saddle."""
    for side in range(out.shape[0]):
        for p in range(out.shape[1]):
            for s in range(out.shape[2]):
                out[side, p, s] = _signed_root(
                    peaks[side, p], peak_areas[p], saddles[s], saddle_areas[s]
                )


@kernel
def _strengths(
    peaks: Floats,
    peak_areas: Floats,
    saddles: Floats,
    saddle_areas: Floats,
    fits: Bools,
    out: Floats,
) -> None:
    """Fill `out` for each score and saddle, from the peak widths that `fits` allows."""
    for i in range(out.shape[0]):
        for s in range(out.shape[1]):
            out[i, s] = np.inf
            for side in range(2):
                best = -np.inf
                for p in range(peak_areas.size):
                    if fits[side, p, s] and best < out[i, s]:
                        root = _signed_root(
                            peaks[i, side, p], peak_areas[p], saddles[i, s], saddle_areas[s]
                        )
                        best = max(best, root)
                out[i, s] = min(out[i, s], best)
