"""Valleys of any shape: saddles of the kNN cluster tree (Chaudhuri & Dasgupta 2010).

On one hill, any two dense places are joined by a path that is nowhere thinner. So grow a ball
around every row until two parts of the cloud meet: the place where they do is a saddle. If the ball
there holds far fewer rows than balls of its size hold in both parts, a valley lies between them.
"""

import math
from typing import NamedTuple

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.grouping.density.neighbours import NEIGHBOURS, PROBES, NeighbourGraph
from senbiki.grouping.density.single_linkage import single_linkage, spanning_tree
from senbiki.modality.robust import FEWEST_ROWS
from senbiki.modality.verdict import PROMISING

FEWEST_IN_PART = 2 * FEWEST_ROWS

# The rows in the ball at the saddle. Zero finds a thin empty gap; many see through noise.
_SCALES = (0, 3, 8, 20, 50)
# Balls that hold fewer rows than this leave long winding gaps by chance.
_PERCOLATION = 2.5
# A ball wider than a stroke counts its bends and width too, so a curve's peak is discounted.
_CURVE_DISCOUNT = 0.7


class Saddle(NamedTuple):
    """The core points on each side, denser than the saddle. `pvalue` allows for the search."""

    first: Ints
    second: Ints
    statistic: float
    pvalue: float
    depth: float


def find_saddles(graph: NeighbourGraph) -> list[Saddle]:
    points, count = graph.points, len(graph.points)
    scales = [k for k in _SCALES if 4 * k <= count]
    radii, near = graph.nearest(slice(None), max(scales[-1], NEIGHBOURS))
    edges = np.repeat(np.arange(count), NEIGHBOURS), near[:, 1 : NEIGHBOURS + 1].ravel()
    links = np.r_[spanning_tree(points), np.column_stack(edges)]
    halves = np.linalg.norm(points[links[:, 0]] - points[links[:, 1]], axis=1) / 2

    def lower_peak(sides: tuple[Ints, Ints], radius: float) -> float:
        """Return the mean count in a ball of this radius, on the side where that is less."""
        means = []
        for probes in (rows[:: -(-rows.size // PROBES)] for rows in sides):
            if radii[probes, -1].min() > radius:  # the neighbours already found cover the balls
                means.append(np.count_nonzero(radii[probes] <= radius) / probes.size - 1)
            else:
                means.append(graph.counts(probes, radius).mean())
        return float(min(means))

    saddles = []
    for k in scales:
        tree = single_linkage(count, links, np.maximum(halves, np.maximum(*radii[:, k][links.T])))
        for join in np.flatnonzero(np.diff(tree.joins).min(axis=1) >= max(k, FEWEST_IN_PART)):
            (start, middle, end), radius = tree.joins[join], tree.heights[join]
            sides = tree.order[start:middle], tree.order[middle:end]
            if (statistic := _chernoff(k, peak := lower_peak(sides, radius))) < 1:
                continue
            if k:
                growth = peak / max(lower_peak(sides, radius / 2), 1e-9)
                dimensions = float(np.clip(math.log2(growth), 1, 2))
                discount = np.interp(dimensions, [1, 2], [_CURVE_DISCOUNT, 1])
                # Across an area the saddle is the best of many crossings; a curve has only one.
                statistic = dimensions * _chernoff(k, peak * discount)
            if statistic > _PERCOLATION:
                crossings = _crossings(points[sides[0]], points[sides[1]], radius)
                statistic += (crossings - 1) * (statistic - _PERCOLATION)
            if (pvalue := count * math.exp(-statistic)) <= PROMISING:
                saddles.append(Saddle(*sides, statistic, pvalue, 1 - k / peak))
    return saddles


def _chernoff(held: int, expected: float) -> float:
    """Return minus the log of Chernoff's bound on the chance that a ball holds so few rows."""
    if not held:
        return expected
    return expected - held - held * math.log(expected / held) if expected > held else 0.0


def _crossings(first: Floats, second: Floats, radius: float) -> float:
    """Return a valley's length in point contacts: each is a saddle at least as low as the best."""
    gaps = [NeighbourGraph(b).index.query(a)[0] for a, b in ((first, second), (second, first))]
    limit = gaps[0].min() + radius
    closest = second[gaps[1].argmin()], first[gaps[0].argmin()]
    return min(
        np.sum(gap < limit) / max(np.sum(np.linalg.norm(side - facing, axis=1) < limit), 1)
        for side, gap, facing in zip((first, second), gaps, closest, strict=True)
    )
