"""Recognising a valley that is only a narrow place in an evenly filled shape.

Across the waist of a letter X few rows lie on the score, yet each is as crowded as any other.
"""

import numpy as np

from senbiki.core.arrays import Floats, squares_between
from senbiki.modality.valley import Valley

MOST_ROWS = 4000
# A thread does not make one group of two.
THREAD_DEPTH = 0.87

_PROBES = 120
_NEIGHBOURS = 8
_FEWEST_ON_BRIDGE = 3
# Balls that reach farther than this along the score would blur a true valley away.
_BLUR = 0.12
_LEAST_CROWDING = 0.6


def is_neck(points: Floats, score: Floats, valley: Valley) -> bool:
    """Whether the rows in the valley have about as many neighbours as those at the peaks."""
    windows = (0, 0.15), (1, 0.15), (valley.position, 0.06)
    probes = [np.flatnonzero(np.abs(score - at) < half)[:_PROBES] for at, half in windows]
    if min(map(len, probes)) < _FEWEST_ON_BRIDGE or len(points) < 4 * _NEIGHBOURS:
        return False
    *peaks, saddle = (squares_between(points[rows], points) for rows in probes)
    reach = min(np.median(np.partition(p[:24], _NEIGHBOURS)[:, _NEIGHBOURS]) for p in peaks)
    crowding = _crowding(saddle, reach) / (max(_crowding(peak, reach) for peak in peaks) + 1e-9)
    # Between two bells, crowding falls as far as the score's density does; on a bridge, not at all.
    if crowding < max(1 - valley.depth / 2, _LEAST_CROWDING):
        return False
    row, neighbour = np.nonzero(saddle <= reach)
    return bool(np.abs(score[probes[2][row]] - score[neighbour]).mean() < _BLUR)


def _crowding(squares: Floats, reach: float) -> float:
    """The mean number of neighbours, weighted so that background scatter counts for little."""
    counts = np.count_nonzero(squares <= reach, axis=1) - 1
    return float(counts @ counts / max(counts.sum(), 1))
