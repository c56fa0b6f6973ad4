"""Evidence for a boundary that no straight score shows: rings, spirals, interlocked bands."""

import numpy as np

from senbiki.core.arrays import Floats, Ints, squares_between
from senbiki.grouping.pairtest.evidence import Evidence
from senbiki.grouping.prepare.embedding import Embedding
from senbiki.modality.crossfit import median_scale
from senbiki.modality.valley import FEWEST_ROWS, Valley
from senbiki.modality.windows import bin_scores

_PROBES = 24
_NEIGHBOUR = 6
# Half a ball must reach √2 as far as a whole one; the nearest of several probes reaches less.
_IN_CONTACT = 1.35


def curved_evidence(embedding: Embedding, classes: Ints, hinted: bool) -> Evidence | None:
    """For the sampled rows in layers 0 and 1; None if no pass lies between them.

    `hinted` says that a straight score dipped, but could not be trusted.
    """
    if (points := embedding.points) is None:
        return None
    sides = classes[: len(points)] == 0, classes[: len(points)] == 1
    if min(map(np.count_nonzero, sides)) < 2 * FEWEST_ROWS:
        return None
    first, second = points[sides[0]], points[sides[1]]
    # Most boundaries are cuts through dense rows, which spares the search for passes.
    if not hinted and _in_contact(first, second):
        return None
    if (found := embedding.saddle_between(*sides)) is None:
        return None

    from scipy.spatial import KDTree

    own = np.r_[first, second]
    to_first, to_second = (KDTree(side).query(own, 4)[0].mean(axis=1) for side in (first, second))
    is_second, nearer = np.arange(len(own)) >= len(first), to_first - to_second
    zero, unit, separation = median_scale(nearer, is_second)
    histograms = np.array([bin_scores((nearer[is_second == i] - zero) / unit) for i in range(3)])
    valley = Valley(np.nan, found.pvalue, -zero / unit, found.depth)
    note = "the valley was found by counting neighbours, not on a straight score"
    return Evidence(histograms, valley, found.pvalue, separation, note=note, curved=True)


def _reach(squares: Floats, neighbour: int) -> Floats:
    return np.sqrt(np.partition(squares, neighbour)[:, neighbour])


def _in_contact(first: Floats, second: Floats) -> bool:
    """Whether somewhere each group comes as near the other's rows as they do to one another."""
    spacing = max(
        float(np.median(_reach(squares_between(side[:_PROBES], side), _NEIGHBOUR)))
        for side in (first, second)
    )
    shore, reaches = first[:_PROBES], []
    for side in (second, first, second, first):
        squares = squares_between(shore, side)
        reaches.append(_reach(squares, _NEIGHBOUR - 1).min())
        shore = side[np.unique(squares.argmin(axis=1))]
    return bool(max(min(reaches[::2]), min(reaches[1::2])) < _IN_CONTACT * spacing)
