"""The valley test of one boundary: a cross-fitted projection, its vetoes, then the cluster tree."""

import operator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints
from senbiki.grouping.pairtest.convex_window import ConvexWindow, convex_window
from senbiki.grouping.pairtest.discriminant import CEM_ROUNDS, Training, refit_linear
from senbiki.grouping.pairtest.quadratic import refit_quadratic
from senbiki.grouping.pairtest.tree import tree_test
from senbiki.grouping.pairtest.vetoes import label_vetoes, shape_vetoes
from senbiki.grouping.prepare.prepared import Group, PreparedData, prepare
from senbiki.modality.crossfit import HeldOut, cross_fit
from senbiki.modality.robust import FEWEST_ROWS
from senbiki.modality.valley import rules_out_valley
from senbiki.modality.verdict import PROMISING, PairResult, combine, untested, valley_result
from senbiki.modality.windows import bin_scores
from senbiki.tables.passes.chunks import Chunk, Chunked
from senbiki.tables.passes.scheduler import PassScheduler

# The projection and the tree each get the whole level. The tree's bound is so cautious that the
# two together stay well under it, as benchmarks/audit.py measures.
_WEIGHTS = 1.0, 1.0
# Work budget: the sample settles a boundary if it is this sure of a valley, or of no slight one.
_BEYOND_DOUBT = 1e-7
_SLIGHT_VALLEY = 0.9
_FEW_IN_SAMPLE = 100


@dataclass(frozen=True, eq=False)
class ValleyTest:
    """A pair test. When `screening` many cuts, it seeks only straight valleys, after a pre-test.

    On a stream, call it inside `scheduler.run`, which gathers the passes that it asks for.
    """

    prepared: PreparedData
    external: bool = False
    score: str = "linear"
    screening: bool = False

    @cached_property
    def scheduler(self) -> PassScheduler:
        return PassScheduler(self.prepared.source)

    def on(self, source: Chunked, pieces: int) -> "ValleyTest":
        """Return the same valley test, for other rows."""
        prepared = prepare(source, pieces, self.prepared.sample.seed)
        return ValleyTest(prepared, self.external, self.score)

    def __call__(self, first: Group, second: Group, owners: Ints) -> PairResult:
        """Test the boundary between two groups. `owners` numbers each piece's present group."""
        prepared, width = self.prepared, self.prepared.points.shape[1]
        sides = [prepared.rows_of(group, max(600, 15 * width)) for group in (first, second)]
        if not width:
            return untested("no column varies")
        if min(map(len, sides)) < FEWEST_ROWS:
            return untested("a group has too few distinct rows to test")
        if self.screening and not self._passes_pretest(*sides):
            return untested("the pre-test shows no valley")
        rows = np.concatenate(sides)
        classes = prepared.classes(first, second)[prepared.sample.pieces]
        held_out = self._cross_fit(rows, classes[rows] == 1, first + second)
        result = self._count(held_out, first, second, owners, rows)
        if result.pvalue <= PROMISING:
            vetoes = label_vetoes(result) or shape_vetoes(result, prepared, held_out, classes, rows)
            result = replace(result, vetoes=vetoes)
        if self.screening or result.clear:
            return result
        return combine(result, tree_test(prepared.embedding, classes), _WEIGHTS)

    def _passes_pretest(self, *sides: Ints) -> bool:
        """Test in sample. That favours a valley, so a large p-value safely skips the full test."""
        prepared = self.prepared
        step = prepared.imputed[sides[1]].mean(axis=0) - prepared.imputed[sides[0]].mean(axis=0)
        scores = [np.sort(prepared.points[rows] @ (prepared.precision @ step)) for rows in sides]
        zero, one = (score[score.size // 2] for score in scores)
        if one <= zero:
            return False
        second = np.repeat([0, 1], [score.size for score in scores])
        result = valley_result(bin_scores((np.concatenate(scores) - zero) / (one - zero), second))
        return result.pvalue <= PROMISING and not label_vetoes(result)

    def _cross_fit(self, rows: Ints, second: Bools, pieces: Group) -> HeldOut:
        prepared, width = self.prepared, len(self.prepared.scatter)
        own = [prepared.moments[piece] for piece in pieces]
        spare_rows = prepared.dof - sum(max(part.weight - 1, 0) for part in own)
        # Other groups' shapes differ, so they supply only what the pair's own rows are too few for.
        prior_rows = min(spare_rows, max(min(10 * width - rows.size, 4 * width), 1))
        prior = (prepared.scatter - sum(p.scatter for p in own)) * prior_rows / max(spare_rows, 1)
        rounds = 0 if self.external else CEM_ROUNDS
        training = Training(prepared.imputed[rows], second, prior, prior_rows, rounds)
        refit = partial(refit_quadratic if self.score == "quadratic" else refit_linear, training)
        numbers, seed = prepared.sample.rows[rows], prepared.sample.seed
        return cross_fit(prepared.points[rows], second, numbers, seed, refit, self.external)

    def _count(
        self, held_out: HeldOut, first: Group, second: Group, owners: Ints, fitted: Ints
    ) -> PairResult:
        """Test the rows in the convex window: the even sample's, or all where that leaves doubt."""
        prepared, sample = self.prepared, self.prepared.sample
        window = convex_window(prepared, owners, owners[first[0]], owners[second[0]])
        classes, preprocessor = prepared.classes(first, second), prepared.preprocessor

        def of_sample(rows: Ints) -> PairResult:
            own = prepared.points[rows], sample.rows[rows], classes[sample.pieces[rows]]
            return valley_result(held_out.counts(*own), held_out.separation)

        def of_chunk(chunk: Chunk) -> Floats:
            values = preprocessor.jitter(chunk.matrix(), chunk.rows)
            rows = in_columns.inside(values, chunk.labels)
            points = preprocessor.transform(values[rows])
            return held_out.counts(points, chunk.rows[rows], classes[chunk.labels[rows]])

        even = slice(sample.even)
        result = of_sample(window.inside(prepared.points[even], sample.pieces[even]))
        settled = sample.rate * sample.repeats >= 1 or result.pvalue < _BEYOND_DOUBT
        if settled or rules_out_valley(result.histograms.sum(axis=0), _SLIGHT_VALLEY):
            return result
        half_spaces = preprocessor.half_spaces(window.normals, window.limits, prepared.source.width)
        in_columns = ConvexWindow(*half_spaces, window.facing)
        counts = self.scheduler.fold((first, second, owners.tobytes()), of_chunk, operator.add)
        if counts is not None:
            return valley_result(counts / sample.repeats, held_out.separation)
        # The pass is put off, so guess. Only the fitted rows hold enough of a small group.
        small = result.histograms[:2].sum(axis=1).min() < _FEW_IN_SAMPLE
        return of_sample(fitted) if small else result
