"""Recognising a neck: a dip in the score that is only a narrow place in an evenly filled shape.

Across the middle of a letter X few rows lie on the score, yet each is as crowded as any other.
"""

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.grouping.density.neighbours import NeighbourGraph
from senbiki.modality.windows import PEAK_WIDTHS

_PROBES = 120
_FEWEST_ON_NECK = 3
# Balls that extend farther than this along the score would blur a true valley away.
_BLUR = 0.12


def is_neck(graph: NeighbourGraph, score: Floats, rows: Ints, place: float, depth: float) -> bool:
    """Whether those of the `rows` in the valley have about as many neighbours as at the peaks."""
    windows = (0, PEAK_WIDTHS[0]), (1, PEAK_WIDTHS[0]), (place, _BLUR / 2)
    *peaks, saddle = (rows[np.abs(score[rows] - at) < half][:_PROBES] for at, half in windows)
    if min(map(len, (*peaks, saddle))) < _FEWEST_ON_NECK:
        return False
    radius = min(map(graph.spacing, peaks))
    # The mean number of neighbours, weighted so that background noise counts for little.
    counts = (graph.counts(probes, radius) for probes in (*peaks, saddle))
    *at_peaks, at_saddle = (count @ count / max(count.sum(), 1) for count in counts)
    # Between two normals, crowding falls as far as the score's density does; on a neck, not at all.
    if at_saddle <= max(at_peaks) * (1 - depth / 2):
        return False
    balls = graph.index.query_ball_point(graph.points[saddle], radius)
    steps = [score[ball] - score[row] for row, ball in zip(saddle, balls, strict=True)]
    return bool(np.abs(np.concatenate(steps)).mean() < _BLUR)
