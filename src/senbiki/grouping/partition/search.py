"""Searching a sample for groups: propose cuts generously, keep those that a valley bears out."""

import numpy as np

from senbiki.core.arrays import Floats, Ints, runs_of
from senbiki.core.progress import report
from senbiki.grouping.pairtest.projection import ValleyTest
from senbiki.grouping.partition.agglomeration import Agglomeration
from senbiki.grouping.partition.classifier import fit_classifier
from senbiki.grouping.partition.proposals import proposals
from senbiki.grouping.prepare.prepared import PreparedData, prepare_sample
from senbiki.modality.robust import FEWEST_ROWS, winsorised
from senbiki.tables.parse.labels import MOST_GROUPS

_TREE_WEIGHT = 0.5
_MOVES = 4
_SETTLED = 0.002
_ROUNDS = 3
_CHANGED = 0.1


class Search:
    """Divides a sample that is one piece. `core` points keep their side of a saddle of the tree."""

    def __init__(self, prepared: PreparedData, alpha: float) -> None:
        self.prepared, self.alpha = prepared, alpha
        self.points = winsorised(prepared.points)
        self.cores = self._cores()
        self.core = self.cores >= 0 if self.cores.max() > 0 else None
        self.undivided: list[Ints] = []

    def run(self) -> Ints:
        """Return each sampled row's group."""
        sample, everything = self.prepared.sample, np.arange(len(self.points))
        groups = np.zeros_like(everything) if self.core is None else self._moved(self.cores, 1)
        for _ in range(_ROUNDS):
            parts = self._divided(runs_of(groups, groups.max() + 1))
            if len(parts) == groups.max() + 1:
                break
            for g, rows in enumerate(parts):
                groups[rows] = g
            report("Moving rows between %d groups", len(parts))
            groups = self._moved(groups, _MOVES)
            prepared = prepare_sample(sample.part(everything, groups), self.prepared.embedding)
            groups = self._moved(_merged(ValleyTest(prepared), self.alpha), _MOVES)
        return groups

    def _cores(self) -> Ints:
        """Return the mode of each row that is denser than a significant saddle; else −1."""
        cores, count = np.full(len(self.points), -1), 0
        saddles, level = self.prepared.embedding.saddles, self.alpha * _TREE_WEIGHT
        for side in sorted((side for s in saddles if s.pvalue <= level for side in s[:2]), key=len):
            modes = np.setdiff1d(cores[side], -1)
            if modes.size <= 1:
                cores[side] = modes[0] if modes.size else count
                count += 1
        return cores

    def _divided(self, waiting: list[Ints]) -> list[Ints]:
        """Return these sets of rows in parts that no proposal divides further."""
        whole: list[Ints] = []
        while waiting:
            rows = waiting.pop()
            full = len(whole) + len(waiting) > MOST_GROUPS // 2
            if full or any(_nearly_same(rows, other) for other in self.undivided):
                whole.append(rows)
                continue
            report("Looking for valleys in %d groups; %d are done", len(waiting) + 1, len(whole))
            parts = self._parts(rows)
            if len(parts) > 1:
                waiting += parts
            else:
                whole.append(rows)
                self.undivided.append(rows)
        return whole

    def _parts(self, rows: Ints) -> list[Ints]:
        values, points = self._in_own_units(rows), self.points[rows]
        if rows.size < 2 * FEWEST_ROWS or not values.size:
            return [rows]
        sample, fine = self.prepared.sample, 2 * rows.size > len(self.points)
        for pieces, weight in proposals(values, sample.seed, fine):
            for _ in range(2):
                pieces = fit_classifier(points, pieces)(points)
            part = prepare_sample(sample.part(rows, _renumbered(pieces)))
            if (groups := _merged(ValleyTest(part, screening=True), weight * self.alpha)).any():
                return [rows[own] for own in runs_of(groups, groups.max() + 1)]
        return [rows]

    def _in_own_units(self, rows: Ints) -> Floats:
        """Return the columns that vary among these rows."""
        values, preprocessor = winsorised(self.points[rows]), self.prepared.preprocessor
        if preprocessor.basis is None:
            values = values * (preprocessor.scale / preprocessor.scale.max(initial=0)).clip(1e-100)
        return values[:, values.std(axis=0) > 1e-12 * np.abs(values).max(axis=0)]

    def _moved(self, groups: Ints, moves: int) -> Ints:
        for _ in range(moves if groups.any() else 0):
            moved = fit_classifier(self.points, groups, self.core)(self.points)
            before, groups = groups, _renumbered(moved)
            if np.count_nonzero(groups != before) <= _SETTLED * groups.size:
                break
        return groups


def _merged(test: ValleyTest, alpha: float) -> Ints:
    return _renumbered(Agglomeration(test, alpha).run()[0])[test.prepared.sample.pieces]


def _renumbered(labels: Ints) -> Ints:
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def _nearly_same(a: Ints, b: Ints) -> bool:
    """Work budget: whether rows `a` are so like the rows `b` that they need no search."""
    if abs(a.size - b.size) > _CHANGED * b.size:
        return False
    return bool(np.count_nonzero(~np.isin(a, b, kind="table")) < FEWEST_ROWS + _CHANGED**2 * a.size)
