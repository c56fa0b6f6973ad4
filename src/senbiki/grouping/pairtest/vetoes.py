"""Reasons why a dip in a straight score is no valley: misaligned labels, a neck or a bend."""

import numpy as np

from senbiki.core.arrays import Ints
from senbiki.grouping.density.neck import is_neck
from senbiki.grouping.pairtest.principal_curve import along_curve
from senbiki.grouping.prepare.prepared import PreparedData
from senbiki.modality.crossfit import HeldOut
from senbiki.modality.valley import find_valley
from senbiki.modality.verdict import PairResult, Veto, valley_result
from senbiki.modality.windows import CENTRES, bin_scores

_MISALIGNED = "there is a valley, but the labels do not follow it"
_NECK = "the score dips only because the shape narrows: the rows there are no sparser"
_BEND = "the groups bend, and no valley shows along their curve"
# Valleys deeper than this are exempt from the neck and curve vetoes.
_EMPTY = 0.95
# How dense a curve seems depends on the columns' units, so a valley along one must be clear:
# its saddle must be lower than this share of the peak, at this level.
_CURVE_RATIO = 0.8
_CURVE_LEVEL = 0.1


def label_vetoes(result: PairResult) -> tuple[Veto, ...]:
    """Veto a valley that runs through the two groups rather than between them."""
    own = result.histograms[:2]
    below = own @ (result.position > CENTRES) / np.maximum(own.sum(axis=1), 1e-300)
    aligned = below[0] - below[1] >= 0.5
    return () if aligned else (Veto(_MISALIGNED),)


def shape_vetoes(
    result: PairResult, prepared: PreparedData, held_out: HeldOut, classes: Ints, rows: Ints
) -> tuple[Veto, ...]:
    """Veto a dip that one hill's shape explains. `held_out` was fitted on the sample's `rows`."""
    points, second, numbers = prepared.imputed[rows], classes[rows] == 1, prepared.sample.rows
    score = held_out.scores(points, numbers[rows]).mean(axis=0)
    # A convex window can run through the hollow of a ring, and miss where its halves meet.
    own = find_valley(bin_scores(score)[0])
    depth, position = min((result.depth, result.position), (own.depth, own.position))
    if depth >= _EMPTY:
        return ()
    if graph := prepared.embedding.graph:
        head = slice(len(graph.points))
        every = held_out.scores(prepared.points[head], numbers[head]).mean(axis=0)
        if is_neck(graph, every, np.flatnonzero(classes[head] < 2), position, depth):
            return (Veto(_NECK),)
    for arc in along_curve(points, second, score, depth):
        curved = valley_result(bin_scores(arc, second), ratio=_CURVE_RATIO)
        if curved.pvalue > max(_CURVE_LEVEL, result.pvalue) or label_vetoes(curved):
            return (Veto(_BEND, curved.histograms),)
    return ()
