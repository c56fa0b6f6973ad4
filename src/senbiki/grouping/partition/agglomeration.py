"""Merging the nearest two groups that no valley separates, until none are left."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from senbiki.core.arrays import Ints
from senbiki.grouping.pairtest.evidence import Evidence
from senbiki.grouping.pairtest.projection import Judge
from senbiki.grouping.partition.adjacency import (
    adjacent_pieces,
    shared_neighbours,
    squared_distances,
)
from senbiki.grouping.prepare.prepared import Group
from senbiki.modality.calibration import valley_pvalue

# A merged group's boundary gets two tests; this is the share of its level that the second takes.
_CONTACT_SHARE = 0.2
_SMALL_GROUP = 20


@dataclass(frozen=True, slots=True, eq=False)
class Decision:
    first: Group
    second: Group
    evidence: Evidence
    level: float
    owners: Ints


class Agglomeration:
    """Groups are known by their lowest piece; `owners` gives each piece's group."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.prepared = judge, judge.prepared
        self.count = len(self.prepared.members)
        self.owners = np.arange(self.count)
        self.adjacent = adjacent_pieces(self.prepared)
        self.piece_distances = squared_distances(self.prepared.means, self.prepared.precision)
        self.distances = np.where(self.adjacent, self.piece_distances, np.inf)
        self.tested: dict[tuple[int, int], Evidence] = {}
        self.contacts: dict[tuple[int, int], Evidence] = {}
        self.removed: list[Decision] = []

    @property
    def level(self) -> float:
        """Each test's level: α × the share of the given cuts that still stand.

        One cloud ends in m groups only if all m − 1 cuts pass at once, so by Simes' inequality
        it stays whole with probability 1 − α, while many true groups are each tested at α.
        """
        return self.judge.settings.alpha * (self.count - 1 - len(self.removed)) / (self.count - 1)

    def run(self) -> tuple[Ints, list[Decision], list[Decision]]:
        """Each piece's group, the boundaries kept, and those removed in order."""
        self._merge_all()
        # Centres show most contacts. The rest are looked for once, among the groups that are left.
        for p, q in np.argwhere(self._links) if np.unique(self.owners).size > 2 else ():
            a, b = self.owners[[p, q]]
            if a != b and self.distances[a, b] == np.inf:
                self.adjacent[p, q] = self.adjacent[q, p] = True
                self.distances[a, b] = self.distances[b, a] = self.piece_distances[p, q]
        self._merge_all()
        kept = [self._decision(*pair) for pair in sorted(self.tested)]
        return self.owners, kept, self.removed

    @cached_property
    def _links(self) -> Ints:
        return shared_neighbours(self.prepared)

    def _merge_all(self) -> None:
        while (pair := self._nearest_without_valley()) is not None:
            self._merge(*self._better_home(*pair))

    def _group(self, owner: int) -> Group:
        return tuple(np.flatnonzero(self.owners == owner).tolist())

    def _decision(self, a: int, b: int) -> Decision:
        groups = self._group(a), self._group(b)
        return Decision(*groups, self._evidence(a, b), self.level, self.owners.copy())

    def _nearest_without_valley(self) -> tuple[int, int] | None:
        firsts, seconds = np.nonzero(np.triu(self.distances < np.inf))
        order = np.argsort(self.distances[firsts, seconds], kind="stable")
        pairs = ((int(firsts[i]), int(seconds[i])) for i in order)
        return next((pair for pair in pairs if not self._evidence(*pair).keeps(self.level)), None)

    def _evidence(self, a: int, b: int) -> Evidence:
        if (a, b) not in self.tested:
            self.tested[a, b] = self._test(self._group(a), self._group(b))
        return self.tested[a, b]

    def _test(self, first: Group, second: Group) -> Evidence:
        whole = self.judge(first, second, self.owners)
        if len(first + second) == 2 or whole.override:
            return whole
        whole = _with_share(whole, 1 - _CONTACT_SHARE)
        if whole.keeps(self.judge.settings.alpha / self.count):
            return whole
        # One missed valley must not snowball: look where the two groups actually meet, too.
        block = np.ix_(first, second)
        gaps = np.where(self.adjacent[block], self.piece_distances[block], np.inf)
        if (linked := self._links[block] > 0).any():
            gaps = np.where(linked, self.piece_distances[block], np.inf)
        i, j = np.unravel_index(gaps.argmin(), gaps.shape)
        meeting = first[i], second[j]
        if meeting not in self.contacts:
            found = self.judge(meeting[:1], meeting[1:], np.arange(self.count))
            self.contacts[meeting] = _with_share(found, _CONTACT_SHARE)
        contact = self.contacts[meeting]
        if contact.pvalue < whole.pvalue and contact.keeps(self.level):
            return replace(contact, note="the valley lies between their two nearest pieces")
        return whole

    def _better_home(self, a: int, b: int) -> tuple[int, int]:
        """A group too small to test joins the one whose rows, not whose centre, are nearest."""
        prepared = self.prepared
        small = min(a, b, key=lambda owner: prepared.size(self._group(owner)))
        rows = prepared.rows_of(self._group(small), _SMALL_GROUP)
        if not 0 < rows.size < _SMALL_GROUP:
            return a, b
        pieces = prepared.sample.pieces
        others = np.flatnonzero((pieces >= 0) & (self.owners[pieces] != small))
        if not others.size:
            return a, b
        offsets = prepared.imputed[others] - prepared.imputed[rows].mean(axis=0)
        squares = np.einsum("ij,ij->i", offsets @ prepared.precision, offsets)
        nearest = others[np.argsort(squares)[:5]]
        homes = self.owners[pieces[nearest]]
        home = int(homes[np.bincount(homes)[homes].argmax()])
        pair = min(small, home), max(small, home)
        if self.distances[pair] == np.inf or self._evidence(*pair).keeps(self.level):
            return a, b
        return pair

    def _merge(self, a: int, b: int) -> None:
        self.removed.append(self._decision(a, b))
        self.owners[self.owners == b] = a
        self.tested = {pair: e for pair, e in self.tested.items() if not {a, b} & set(pair)}
        touch = np.minimum(self.distances[a], self.distances[b]) < np.inf
        touch[[a, b]] = False
        centres = self.prepared.centres(self.owners)
        offsets = centres[np.flatnonzero(touch)] - centres[a]
        row = np.full(self.count, np.inf)
        row[touch] = np.einsum("ij,ij->i", offsets @ self.prepared.precision, offsets)
        self.distances[a], self.distances[:, a] = row, row
        self.distances[b], self.distances[:, b] = np.inf, np.inf


def _with_share(evidence: Evidence, share: float) -> Evidence:
    if evidence.curved:  # its p-value allows for every place searched
        return evidence
    pvalue = max(evidence.pvalue, valley_pvalue(evidence.valley.statistic, share))
    return replace(evidence, pvalue=pvalue)
