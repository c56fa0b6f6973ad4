"""The valley test of one boundary."""

import operator
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.grouping.criteria.published import index_says_two
from senbiki.grouping.pairtest.convex_window import ConvexWindow, convex_window
from senbiki.grouping.pairtest.discriminant import CEM_ROUNDS, Training, refit_linear
from senbiki.grouping.pairtest.evidence import Evidence, Settings, weigh
from senbiki.grouping.pairtest.quadratic import refit_quadratic
from senbiki.grouping.pairtest.tree_test import curved_evidence
from senbiki.grouping.pairtest.vetoes import vetoed
from senbiki.grouping.prepare.prepared import Group, PreparedData
from senbiki.modality.crossfit import HeldOut, cross_fit
from senbiki.modality.valley import FEWEST_ROWS, rules_out_valley
from senbiki.modality.windows import BINS, bin_scores
from senbiki.tables.passes.chunks import Chunk
from senbiki.tables.passes.scheduler import PassScheduler

# A sample settles a boundary if it is this sure of a valley, or of none a tenth deep.
_BEYOND_DOUBT = 1e-7
_SLIGHT_VALLEY = 0.9
_SURE = 1e-4
_NO_HINT = 0.3
_FEW_IN_SAMPLE = 100


@dataclass(frozen=True, slots=True, eq=False)
class Judge:
    """When `screening` many cuts, it seeks only straight valleys that a pre-test suggests.

    With an `scheduler`, a count of every row may be put off; the evidence is then a guess.
    """

    prepared: PreparedData
    settings: Settings
    screening: bool = False
    scheduler: PassScheduler | None = None

    def __call__(self, first: Group, second: Group, owners: Ints) -> Evidence:
        """`owners` numbers each piece's present group; the other groups get walls."""
        prepared, settings = self.prepared, self.settings
        width = prepared.points.shape[1]
        sides = [prepared.rows_of(group, max(600, 15 * width)) for group in (first, second)]
        if min(map(len, sides)) < FEWEST_ROWS or not width:
            cause = "a group has too few distinct rows to test" if width else "no column varies"
            return replace(weigh(np.zeros((3, BINS)), np.nan), note=cause)
        if self.screening and (glance := self._pretest(*sides)).pvalue > _NO_HINT:
            return glance
        rows = np.concatenate(sides)
        training = self._training(rows, sides[0].size, first + second)
        refit = refit_quadratic if settings.score == "quadratic" else refit_linear
        numbers = prepared.sample.rows[rows]
        held_out = cross_fit(
            prepared.points[rows],
            training.second,
            numbers,
            settings.seed,
            partial(refit, training),
            settings.external,
        )
        class_of_piece = np.full(owners.size + 1, 2)
        class_of_piece[list(first)], class_of_piece[list(second)] = 0, 1
        window, classes = (
            self._window(first, second, owners),
            class_of_piece[prepared.sample.pieces],
        )
        evidence = self._count_sample(held_out, window, classes)
        if self._is_inconclusive(evidence):
            key = first, second, owners.tobytes()
            if (histograms := self._count_all(key, held_out, window, class_of_piece)) is None:
                # The pair's own rows show a small group's valley, which the even sample misses.
                own = held_out.counts(prepared.points[rows], numbers, classes[rows])
                guess = weigh(own, held_out.separation)
                small = evidence.histograms[:2].sum(axis=1).min() < _FEW_IN_SAMPLE
                return guess if small else evidence
            evidence = weigh(histograms / prepared.sample.repeats, held_out.separation)
        if hinted := evidence.pvalue <= settings.alpha:
            evidence = vetoed(evidence, prepared, classes, training, held_out, numbers)
        if not self.screening and evidence.pvalue > _SURE:
            curved = curved_evidence(prepared.embedding, classes, hinted)
            evidence = curved if curved and curved.pvalue < evidence.pvalue else evidence
        if settings.criterion != "valley":
            two = index_says_two(prepared, first, second, settings)
            evidence = replace(evidence, override="separate" if two else "one")
        return evidence

    def _pretest(self, first: Ints, second: Ints) -> Evidence:
        """At the pair's own rows on a direction fitted to them, both of which favour a valley."""
        prepared = self.prepared
        step = prepared.imputed[second].mean(axis=0) - prepared.imputed[first].mean(axis=0)
        scores = [
            np.sort(prepared.points[rows] @ (prepared.precision @ step)) for rows in (first, second)
        ]
        zero, one = (score[score.size // 2] for score in scores)
        histograms = np.zeros((3, BINS))
        if one > zero:
            histograms[:2] = [bin_scores((score - zero) / (one - zero)) for score in scores]
        return weigh(histograms, np.nan)

    def _training(self, rows: Ints, firsts: int, pieces: Group) -> Training:
        prepared = self.prepared
        own = [prepared.moments[piece] for piece in pieces]
        spare_rows = prepared.dof - sum(max(part.weight - 1, 0) for part in own)
        # Other groups' shapes differ, so borrow only what the pair's own rows are too few for.
        width = len(prepared.scatter)
        lent = min(spare_rows, float(np.clip(10 * width - rows.size, 1, 4 * width)))
        prior_scatter = (
            (prepared.scatter - sum(part.scatter for part in own)) * lent / max(spare_rows, 1)
        )
        rounds = 0 if self.settings.external else CEM_ROUNDS
        return Training(
            prepared.imputed[rows], np.arange(rows.size) >= firsts, prior_scatter, lent, rounds
        )

    def _window(self, first: Group, second: Group, owners: Ints) -> ConvexWindow:
        centres, pair = self.prepared.centres(owners), owners[[first[0], second[0]]]
        walled = np.bincount(owners, self.prepared.sample.sizes[:-1]) >= FEWEST_ROWS
        walled[pair] = False
        place = np.where(walled, np.cumsum(walled) - 1, -1)
        other_of_piece = np.r_[place[owners], -1]
        return convex_window(
            centres[pair], centres[walled], other_of_piece, self.prepared.precision
        )

    def _count_sample(self, held_out: HeldOut, window: ConvexWindow, classes: Ints) -> Evidence:
        points, sample = self.prepared.points, self.prepared.sample
        found = window.inside(points[: sample.even], sample.pieces[: sample.even])
        histograms = held_out.counts(points[found], sample.rows[found], classes[found])
        return weigh(histograms, held_out.separation)

    def _is_inconclusive(self, evidence: Evidence) -> bool:
        """Whether the rows beyond the even sample could say otherwise."""
        sample = self.prepared.sample
        return not (
            sample.rate * sample.repeats >= 1
            or evidence.pvalue < _BEYOND_DOUBT
            or rules_out_valley(evidence.histograms.sum(axis=0), _SLIGHT_VALLEY)
        )

    def _count_all(
        self, key: Hashable, held_out: HeldOut, window: ConvexWindow, class_of_piece: Ints
    ) -> Floats | None:
        preprocessor, source = self.prepared.preprocessor, self.prepared.source
        half_spaces = preprocessor.half_spaces(window.normals, window.limits, source.width)
        unplaced = ConvexWindow(*half_spaces, window.own_face)

        def count(chunk: Chunk) -> Floats:
            rows, pieces = chunk.rows, chunk.labels
            spread = preprocessor.jitter(chunk.matrix(), rows)
            found = unplaced.inside(spread, pieces)
            points = preprocessor.transform(spread[found])
            return held_out.counts(points, rows[found], class_of_piece[pieces[found]])

        return (
            self.scheduler.fold(key, count, operator.add)
            if self.scheduler
            else source.fold(count, operator.add)
        )
