"""Searching a sample for groups: propose cuts generously, keep those that a valley bears out."""

from dataclasses import replace

import numpy as np

from senbiki.core.arrays import Floats, Ints, runs_of
from senbiki.core.progress import report
from senbiki.grouping.pairtest.evidence import Settings
from senbiki.grouping.pairtest.projection import Judge
from senbiki.grouping.partition.agglomeration import Agglomeration
from senbiki.grouping.partition.classifier import fit_classifier
from senbiki.grouping.partition.proposals import proposals
from senbiki.grouping.prepare.prepared import PreparedData, repartition
from senbiki.grouping.prepare.preprocessing import winsorised
from senbiki.modality.valley import FEWEST_ROWS
from senbiki.tables.parse.labels import MOST_GROUPS

_TREE_WEIGHT = 0.5
_MOVES = 4
_SETTLED = 0.002
_ROUNDS = 3
_CHANGED = 0.1


class Search:
    """`prepared` holds the sample as one piece.

    The `core` rows stand above a pass between neighbours' balls, and must keep their side of it.
    """

    def __init__(self, prepared: PreparedData, settings: Settings) -> None:
        self.prepared, self.settings = prepared, settings
        self.points = winsorised(prepared.points)
        self.cores = self._cores()
        self.core = self.cores >= 0 if self.cores.max() > 0 else None
        self.searched: list[Ints] = []

    def run(self) -> Ints:
        """Each sampled row's group."""
        everything = np.arange(len(self.points))
        groups = np.zeros_like(everything) if self.core is None else self._moved(self.cores, 1)
        for _ in range(_ROUNDS):
            parts = self._divided(_members(groups))
            if len(parts) == groups.max() + 1:
                break
            for g, rows in enumerate(parts):
                groups[rows] = g
            report("Moving rows between %d groups", len(parts))
            groups = self._moved(groups, _MOVES)
            prepared = repartition(self.prepared, everything, groups, self.prepared.embedding)
            groups = self._moved(_merged(Judge(prepared, self.settings)), _MOVES)
        return groups

    def _cores(self) -> Ints:
        """For each row above a significant pass, the summit that it belongs to; else −1."""
        cores, count = np.full(len(self.points), -1), 0
        level = self.settings.alpha * _TREE_WEIGHT
        passes = [found for found in self.prepared.embedding.saddles if found.pvalue <= level]
        for side in sorted((side for p in passes for side in (p.first, p.second)), key=len):
            modes = np.setdiff1d(cores[side], -1)
            if modes.size <= 1:
                cores[side] = modes[0] if modes.size else count
                count += 1
        return cores

    def _divided(self, waiting: list[Ints]) -> list[Ints]:
        """In parts that no proposal divides further."""
        whole: list[Ints] = []
        while waiting:
            rows = waiting.pop()
            full = len(whole) + len(waiting) > MOST_GROUPS // 2
            if full or any(_nearly_same(rows, other) for other in self.searched):
                whole.append(rows)
                continue
            report("Looking for valleys in %d groups; %d are done", len(waiting) + 1, len(whole))
            parts = self._parts(rows)
            self.searched += [rows] * (len(parts) == 1 or not _lopsided(parts))
            (waiting if len(parts) > 1 else whole).extend(parts)
        return whole

    def _parts(self, rows: Ints) -> list[Ints]:
        values = self._in_own_units(rows)
        if rows.size >= 2 * FEWEST_ROWS and values.size:
            points = self.points[rows]
            for pieces, share in proposals(
                values, self.settings.seed, 2 * rows.size > len(self.points)
            ):
                for _ in range(2):
                    pieces = fit_classifier(points, pieces)(points)
                pieces = _renumbered(pieces)
                trial = replace(self.settings, alpha=share * self.settings.alpha)
                groups = _merged(
                    Judge(repartition(self.prepared, rows, pieces), trial, screening=True)
                )
                if groups.any():
                    return [rows[part] for part in _members(groups)]
        return [rows]

    def _in_own_units(self, rows: Ints) -> Floats:
        """The columns that vary among these rows."""
        values, preprocessor = winsorised(self.points[rows]), self.prepared.preprocessor
        if preprocessor.basis is None:
            values = values * np.maximum(
                preprocessor.scale / preprocessor.scale.max(initial=0), 1e-100
            )
        return values[:, values.std(axis=0) > 1e-12 * np.abs(values).max(axis=0)]

    def _moved(self, groups: Ints, moves: int) -> Ints:
        for _ in range(moves if groups.any() else 0):
            moved = fit_classifier(self.points, groups, self.core)(self.points)
            before, groups = groups, _renumbered(moved)
            if np.count_nonzero(groups != before) <= _SETTLED * groups.size:
                break
        return groups


def _merged(judge: Judge) -> Ints:
    owners, _, _ = Agglomeration(judge).run()
    return _renumbered(owners)[judge.prepared.sample.pieces]


def _renumbered(labels: Ints) -> Ints:
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def _members(groups: Ints) -> list[Ints]:
    return runs_of(groups, groups.max() + 1)


def _lopsided(parts: list[Ints]) -> bool:
    """Whether one part is so nearly the whole that it would pass for already searched."""
    return max(map(len, parts)) >= (1 - _CHANGED) * sum(map(len, parts))


def _nearly_same(a: Ints, b: Ints) -> bool:
    if abs(a.size - b.size) > _CHANGED * b.size:
        return False
    return bool(np.count_nonzero(~np.isin(a, b, kind="table")) < FEWEST_ROWS + _CHANGED**2 * a.size)
