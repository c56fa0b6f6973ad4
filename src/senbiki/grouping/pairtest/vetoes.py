"""Second looks at a straight score's valley, which a bend or a waist can make on one hill."""

from dataclasses import replace

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.grouping.density import neck
from senbiki.grouping.pairtest.discriminant import Training
from senbiki.grouping.pairtest.evidence import Evidence, weigh
from senbiki.grouping.pairtest.principal_curve import along_curve
from senbiki.grouping.prepare.prepared import PreparedData
from senbiki.modality.crossfit import HeldOut
from senbiki.modality.valley import Valley, find_valley
from senbiki.modality.windows import bin_scores

# How dense a curve seems depends on the columns' units, so a valley along one must be clear.
_CURVE_VALLEY = 0.8
_CURVE_LEVEL = 0.1
# No curve fills a valley this empty.
_EMPTY = 0.95


def vetoed(
    straight: Evidence,
    prepared: PreparedData,
    classes: Ints,
    training: Training,
    held_out: HeldOut,
    rows: Ints,
) -> Evidence:
    """`classes` is 0 or 1 for the pair's sampled rows; `rows` numbers those of `training`."""
    score = held_out.scores(training.points, rows).mean(axis=0)
    # A corridor can run through the hollow of a ring, and miss where its halves meet.
    valley = min(straight.valley, find_valley(bin_scores(score)), key=lambda found: found.depth)
    if valley.depth < neck.THREAD_DEPTH and _is_neck(prepared, classes, held_out, valley):
        note = "the score dips only because the shape narrows: the rows there are no sparser"
        return replace(straight, pvalue=1.0, misaligned=True, note=note)
    if valley.depth < _EMPTY:
        return _along_curve(straight, training, score, valley.depth)
    return straight


def _is_neck(prepared: PreparedData, classes: Ints, held_out: HeldOut, valley: Valley) -> bool:
    if (flat := prepared.embedding.points) is None:
        return False
    rows = np.flatnonzero(classes[: len(flat)] < 2)[: neck.MOST_ROWS]
    score = held_out.scores(prepared.points[rows], prepared.sample.rows[rows]).mean(axis=0)
    return neck.is_neck(flat[rows], score, valley)


def _along_curve(straight: Evidence, training: Training, score: Floats, depth: float) -> Evidence:
    for arc in along_curve(training.points, training.second, score, depth):
        histograms = np.array([bin_scores(arc[training.second == side]) for side in (0, 1, 2)])
        curved = weigh(histograms, straight.separation, _CURVE_VALLEY)
        if curved.pvalue > max(_CURVE_LEVEL, straight.pvalue):
            return replace(curved, note="the groups bend, so they were scored along their curve")
    return straight
