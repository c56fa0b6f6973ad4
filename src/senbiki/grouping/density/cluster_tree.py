"""Valleys of any shape, found by counting neighbours in balls.

On one hill, any two dense places are joined by a path that is nowhere thinner. So grow a ball
around every row until two parts of the cloud meet: the place where they do is a pass. If the ball
there holds far fewer rows than balls of its size hold in both parts, a valley lies between them.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from senbiki.core.arrays import Floats, Ints
from senbiki.core.phrases import SMALLEST_P
from senbiki.grouping.density.single_linkage import single_linkage, spanning_tree

FEWEST_IN_PART = 10

# The rows in the ball at the pass. None finds a thin empty gap; many see through scatter.
_SCALES = (0, 3, 8, 20, 50)
_LINKED_NEIGHBOURS = 8
_PROBES = 48
# Balls that hold fewer rows than this leave long winding gaps by chance.
_PERCOLATION = 2.5

# A ball wider than a stroke counts its bends and width too, so a curve's peak is discounted.
_SHAPE = 0.7, 1.0
_WORTH_KEEPING = 0.5


@dataclass(frozen=True, slots=True, eq=False)
class Saddle:
    """The rows that stand higher than the pass, on each side. `pvalue` allows for the search."""

    first: Ints
    second: Ints
    pvalue: float
    depth: float


def find_saddles(points: Floats) -> list[Saddle]:
    count = len(points)
    scales = [k for k in _SCALES if 4 * k <= count]
    index = KDTree(points)
    radii, neighbours = index.query(points, max(scales[-1], _LINKED_NEIGHBOURS) + 1)
    near = neighbours[:, 1 : _LINKED_NEIGHBOURS + 1].ravel()
    own = np.repeat(np.arange(count), _LINKED_NEIGHBOURS)
    links = np.r_[spanning_tree(points), np.column_stack([own, near])]
    halves = np.linalg.norm(points[links[:, 0]] - points[links[:, 1]], axis=1) / 2
    passes = []
    for k in scales:
        tree = single_linkage(count, links, np.maximum(halves, np.maximum(*radii[:, k][links.T])))
        for join in np.flatnonzero(np.diff(tree.joins).min(axis=1) >= max(k, FEWEST_IN_PART)):
            (start, middle, end), radius = tree.joins[join], tree.heights[join]
            sides = tree.order[start:middle], tree.order[middle:end]
            peak = min(_mean_count(index, radii, side, radius) for side in sides)
            if (surprise := _surprise(k, peak)) < 1:
                continue
            if k:
                inner = min(_mean_count(index, radii, side, radius / 2) for side in sides)
                dimensions = float(np.clip(math.log2(peak / max(inner, 1e-9)), 1, 2))
                # Across an area the pass is the best of many crossings; along a curve there is one.
                surprise = dimensions * _surprise(k, peak * np.interp(dimensions, [1, 2], _SHAPE))
            if surprise > _PERCOLATION:
                # A long valley is many passes, every one of them at least this low.
                lanes = _lanes(points[sides[0]], points[sides[1]], radius)
                surprise += (lanes - 1) * (surprise - _PERCOLATION)
            if (pvalue := count * math.exp(-surprise)) < _WORTH_KEEPING:
                passes.append(Saddle(*sides, max(pvalue, SMALLEST_P), 1 - k / peak))
    return passes


def _mean_count(index: KDTree, radii: Floats, rows: Ints, radius: float) -> float:
    probes = rows[:: -(-rows.size // _PROBES)]
    if radii[probes, -1].min() > radius:
        return np.count_nonzero(radii[probes] <= radius) / probes.size - 1
    return float(index.query_ball_point(index.data[probes], radius, return_length=True).mean()) - 1


def _surprise(held: int, expected: float) -> float:
    """Minus the log of Chernoff's bound on the chance that a ball holds so few rows."""
    if not held:
        return expected
    return expected - held - held * math.log(expected / held) if expected > held else 0.0


def _lanes(first: Floats, second: Floats, radius: float) -> float:
    """How many times longer the two parts' shores are than at a single point of contact."""
    gaps = KDTree(second).query(first)[0], KDTree(first).query(second)[0]
    reach = gaps[0].min() + radius
    closest = second[gaps[1].argmin()], first[gaps[0].argmin()]
    return min(
        int(np.count_nonzero(gap < reach))
        / max(int(np.count_nonzero(np.linalg.norm(side - facing, axis=1) < reach)), 1)
        for side, gap, facing in zip((first, second), gaps, closest, strict=True)
    )
