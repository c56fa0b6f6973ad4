"""Merging the nearest two groups that no valley separates, at the levels of Simes (1986)."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from senbiki.core.arrays import Bools, Ints
from senbiki.grouping.partition.adjacency import adjacent_pieces, linked_pieces, squared_distances
from senbiki.grouping.prepare.prepared import Group, PreparedData
from senbiki.modality.verdict import PairResult, combine, decide

# A merged group's boundary is tested as a whole and between its two nearest pieces.
_WEIGHTS = 0.8, 0.2
_AT_CONTACT = "the deepest dip lies between their two nearest pieces"


class PairTest(Protocol):
    """Tests the boundary between two groups of its data's pieces. It never sees a level."""

    @property
    def prepared(self) -> PreparedData: ...

    def __call__(self, first: Group, second: Group, owners: Ints) -> PairResult: ...


class Decision(NamedTuple):
    first: Group
    second: Group
    result: PairResult
    level: float
    owners: Ints


class Agglomeration:
    """Groups are known by their lowest piece; `owners` gives each piece's group."""

    def __init__(self, test: PairTest, alpha: float) -> None:
        self.test, self.prepared, self.alpha = test, test.prepared, alpha
        self.count = len(self.prepared.members)
        self.owners = np.arange(self.count)
        self.piece_distances = squared_distances(self.prepared)
        self.adjacent = adjacent_pieces(self.prepared, self.piece_distances)
        self.distances = np.where(self.adjacent, self.piece_distances, np.inf)
        self.tested: dict[tuple[int, int], PairResult] = {}
        self.contacts: dict[tuple[int, int], PairResult] = {}
        self.removed: list[Decision] = []

    @property
    def level(self) -> float:
        """Each test's level: α × the share of the given cuts that still stand.

        One cloud ends in m groups only if all m − 1 cuts pass at once, so by Simes' inequality
        it stays whole with probability 1 − α, while many true groups are each tested at α.
        """
        return self.alpha * (self.count - 1 - len(self.removed)) / (self.count - 1)

    def run(self) -> tuple[Ints, list[Decision]]:
        """Return each piece's group; and the boundaries kept, then those removed in order."""
        self._merge_all()
        # Centres show most contacts. The rest are looked for once, among the groups that are left.
        for p, q in np.argwhere(self._linked) if np.unique(self.owners).size > 2 else ():
            a, b = self.owners[[p, q]]
            if a != b and self.distances[a, b] == np.inf:
                self.adjacent[p, q] = self.adjacent[q, p] = True
                self.distances[a, b] = self.distances[b, a] = self.piece_distances[p, q]
        self._merge_all()
        return self.owners, [self._decision(*pair) for pair in sorted(self.tested)] + self.removed

    @cached_property
    def _linked(self) -> Bools:
        return linked_pieces(self.prepared)

    def _merge_all(self) -> None:
        while (pair := self._nearest_without_valley()) is not None:
            self._merge(*pair)

    def _group(self, owner: int) -> Group:
        return tuple(np.flatnonzero(self.owners == owner).tolist())

    def _decision(self, a: int, b: int) -> Decision:
        groups = self._group(a), self._group(b)
        return Decision(*groups, self.tested[a, b], self.level, self.owners.copy())

    def _nearest_without_valley(self) -> tuple[int, int] | None:
        pairs = np.argwhere(np.triu(self.distances < np.inf))
        for a, b in pairs[np.argsort(self.distances[*pairs.T], kind="stable")].tolist():
            if (a, b) not in self.tested:
                self.tested[a, b] = self._test(self._group(a), self._group(b))
            if decide(self.tested[a, b], self.level) != "separate":
                return a, b
        return None

    def _test(self, first: Group, second: Group) -> PairResult:
        whole = self.test(first, second, self.owners)
        if len(first + second) == 2 or whole.override:
            return whole
        # Otherwise one missed valley would blur the merged group, and lose its other valleys too.
        return combine(whole, None if whole.clear else self._test_contact(first, second), _WEIGHTS)

    def _test_contact(self, first: Group, second: Group) -> PairResult:
        """Test the two nearest pieces that touch, one from each group."""
        block = np.ix_(first, second)
        touching = self._linked[block] if self._linked[block].any() else self.adjacent[block]
        i, j = divmod(np.where(touching, self.piece_distances[block], np.inf).argmin(), len(second))
        if (pieces := (first[i], second[j])) not in self.contacts:
            result = self.test(pieces[:1], pieces[1:], np.arange(self.count))
            self.contacts[pieces] = replace(result, note=_AT_CONTACT)
        return self.contacts[pieces]

    def _merge(self, a: int, b: int) -> None:
        self.removed.append(self._decision(a, b))
        self.owners[self.owners == b] = a
        self.tested = {pair: e for pair, e in self.tested.items() if not {a, b} & set(pair)}
        touch = np.minimum(self.distances[a], self.distances[b]) < np.inf
        touch[[a, b]] = False
        centres = self.prepared.centres(self.owners)
        offsets = centres[np.flatnonzero(touch)] - centres[a]
        squares = np.einsum("ij,ij->i", offsets @ self.prepared.precision, offsets)
        self.distances[[a, b]] = self.distances[:, [a, b]] = np.inf
        self.distances[a, touch] = self.distances[touch, a] = squares
