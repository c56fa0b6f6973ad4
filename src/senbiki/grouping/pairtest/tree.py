"""The cluster tree as a pair test, for boundaries that no straight score shows, as of rings."""

import numpy as np

from senbiki.core.arrays import Bools, Ints
from senbiki.grouping.density.cluster_tree import FEWEST_IN_PART
from senbiki.grouping.density.neighbours import NeighbourGraph
from senbiki.grouping.prepare.embedding import Embedding
from senbiki.modality.crossfit import median_scale
from senbiki.modality.verdict import PairResult
from senbiki.modality.windows import bin_scores

_NOTE = "the valley was found by counting neighbours, not on a straight score"


def tree_test(embedding: Embedding, classes: Ints) -> PairResult | None:
    """Return the clearest saddle with the sampled rows of classes 0 and 1 on its two sides."""
    if not (graph := embedding.graph):
        return None
    classes = classes[: len(graph.points)]
    sides = classes == 0, classes == 1
    # Work budget: most boundaries cut through dense rows, and need no search for saddles.
    if min(map(np.count_nonzero, sides)) < FEWEST_IN_PART or graph.in_contact(*sides):
        return None
    between = [
        saddle
        for saddle in embedding.saddles
        for a, b in (sides, sides[::-1])
        if _holds(saddle.first, a, b) and _holds(saddle.second, b, a)
    ]
    if not between:
        return None
    _, _, statistic, pvalue, depth = min(between, key=lambda saddle: saddle.pvalue)
    # This score is only for the picture: how much nearer a row lies to one group than the other.
    own, second = graph.points[classes < 2], sides[1][classes < 2]
    away = (NeighbourGraph(graph.points[side]).index.query(own, 4)[0] for side in sides)
    score = np.subtract(*away).mean(axis=1)
    zero, unit, separation = median_scale(score, second)
    picture = -zero / unit, depth, bin_scores((score - zero) / unit, second), separation
    return PairResult(statistic, pvalue, *picture, note=_NOTE, curved=True)


def _holds(core: Ints, own: Bools, other: Bools) -> bool:
    """Whether these core points are one group's. Its fringe is no core, so a quarter will do."""
    share = own[core].sum() / own.sum()
    return bool(share >= 0.25 and other[core].sum() / other.sum() < share / 5)
