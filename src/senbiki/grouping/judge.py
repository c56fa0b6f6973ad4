"""The valley test of one boundary."""

import operator
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.grouping.cloud import Cloud, Group
from senbiki.grouping.corridor import Corridor, build_corridor
from senbiki.grouping.curved import curved_evidence
from senbiki.grouping.discriminant import SETTLING_ROUNDS, Training, refit_linear
from senbiki.grouping.doubts import doubted
from senbiki.grouping.evidence import Evidence, Settings, weigh
from senbiki.grouping.published import index_says_two
from senbiki.grouping.quadratic import refit_quadratic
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
    """A `hasty` judge, for trying many cuts, seeks only straight valleys that a glance suggests.

    With an `scheduler`, a count of every row may be put off; the evidence is then a guess.
    """

    cloud: Cloud
    settings: Settings
    hasty: bool = False
    scheduler: PassScheduler | None = None

    def __call__(self, first: Group, second: Group, owners: Ints) -> Evidence:
        """`owners` numbers each piece's present group; the other groups get walls."""
        cloud, settings = self.cloud, self.settings
        width = cloud.points.shape[1]
        sides = [cloud.rows_of(group, max(600, 15 * width)) for group in (first, second)]
        if min(map(len, sides)) < FEWEST_ROWS or not width:
            cause = "a group has too few distinct rows to test" if width else "no column varies"
            return replace(weigh(np.zeros((3, BINS)), np.nan), note=cause)
        if self.hasty and (glance := self._glance(*sides)).pvalue > _NO_HINT:
            return glance
        rows = np.concatenate(sides)
        training = self._training(rows, sides[0].size, first + second)
        refit = refit_quadratic if settings.score == "quadratic" else refit_linear
        numbers = cloud.sample.rows[rows]
        held_out = cross_fit(
            cloud.points[rows],
            training.second,
            numbers,
            settings.seed,
            partial(refit, training),
            settings.external,
        )
        layer_of_piece = np.full(owners.size + 1, 2)
        layer_of_piece[list(first)], layer_of_piece[list(second)] = 0, 1
        corridor, layer = self._corridor(first, second, owners), layer_of_piece[cloud.sample.pieces]
        evidence = self._count_sample(held_out, corridor, layer)
        if self._in_doubt(evidence):
            key = first, second, owners.tobytes()
            if (layers := self._count_all(key, held_out, corridor, layer_of_piece)) is None:
                # The pair's own rows show a small group's valley, which the even sample misses.
                own = held_out.counts(cloud.points[rows], numbers, layer[rows])
                guess = weigh(own, held_out.separation)
                small = evidence.layers[:2].sum(axis=1).min() < _FEW_IN_SAMPLE
                return guess if small else evidence
            evidence = weigh(layers / cloud.sample.repeats, held_out.separation)
        if hinted := evidence.pvalue <= settings.alpha:
            evidence = doubted(evidence, cloud, layer, training, held_out, numbers)
        if not self.hasty and evidence.pvalue > _SURE:
            curved = curved_evidence(cloud.terrain, layer, hinted)
            evidence = curved if curved and curved.pvalue < evidence.pvalue else evidence
        if settings.criterion != "valley":
            two = index_says_two(cloud, first, second, settings)
            evidence = replace(evidence, ruling="separate" if two else "one")
        return evidence

    def _glance(self, first: Ints, second: Ints) -> Evidence:
        """At the pair's own rows on a direction fitted to them, both of which favour a valley."""
        cloud = self.cloud
        step = cloud.tamed[second].mean(axis=0) - cloud.tamed[first].mean(axis=0)
        scores = [
            np.sort(cloud.points[rows] @ (cloud.precision @ step)) for rows in (first, second)
        ]
        zero, one = (score[score.size // 2] for score in scores)
        layers = np.zeros((3, BINS))
        if one > zero:
            layers[:2] = [bin_scores((score - zero) / (one - zero)) for score in scores]
        return weigh(layers, np.nan)

    def _training(self, rows: Ints, firsts: int, pieces: Group) -> Training:
        cloud = self.cloud
        own = [cloud.moments[piece] for piece in pieces]
        spare_rows = cloud.dof - sum(max(part.weight - 1, 0) for part in own)
        # Other groups' shapes differ, so borrow only what the pair's own rows are too few for.
        width = len(cloud.scatter)
        lent = min(spare_rows, float(np.clip(10 * width - rows.size, 1, 4 * width)))
        borrowed = (cloud.scatter - sum(part.scatter for part in own)) * lent / max(spare_rows, 1)
        rounds = 0 if self.settings.external else SETTLING_ROUNDS
        return Training(cloud.tamed[rows], np.arange(rows.size) >= firsts, borrowed, lent, rounds)

    def _corridor(self, first: Group, second: Group, owners: Ints) -> Corridor:
        centres, pair = self.cloud.centres(owners), owners[[first[0], second[0]]]
        walled = np.bincount(owners, self.cloud.sample.sizes[:-1]) >= FEWEST_ROWS
        walled[pair] = False
        place = np.where(walled, np.cumsum(walled) - 1, -1)
        other_of_piece = np.r_[place[owners], -1]
        return build_corridor(centres[pair], centres[walled], other_of_piece, self.cloud.precision)

    def _count_sample(self, held_out: HeldOut, corridor: Corridor, layer: Ints) -> Evidence:
        points, sample = self.cloud.points, self.cloud.sample
        found = corridor.inside(points[: sample.even], sample.pieces[: sample.even])
        layers = held_out.counts(points[found], sample.rows[found], layer[found])
        return weigh(layers, held_out.separation)

    def _in_doubt(self, evidence: Evidence) -> bool:
        """Whether the rows beyond the even sample could say otherwise."""
        sample = self.cloud.sample
        return not (
            sample.rate * sample.repeats >= 1
            or evidence.pvalue < _BEYOND_DOUBT
            or rules_out_valley(evidence.layers.sum(axis=0), _SLIGHT_VALLEY)
        )

    def _count_all(
        self, key: Hashable, held_out: HeldOut, corridor: Corridor, layer_of_piece: Ints
    ) -> Floats | None:
        space, source = self.cloud.space, self.cloud.source
        planes = space.planes(corridor.normals, corridor.limits, source.width)
        unplaced = Corridor(*planes, corridor.own_wall)

        def count(chunk: Chunk) -> Floats:
            rows, pieces = chunk.rows, chunk.labels
            spread = space.spread(chunk.matrix(), rows)
            found = unplaced.inside(spread, pieces)
            points = space.place(spread[found])
            return held_out.counts(points, rows[found], layer_of_piece[pieces[found]])

        return (
            self.scheduler.fold(key, count, operator.add)
            if self.scheduler
            else source.fold(count, operator.add)
        )
