"""The k-nearest-neighbour graph, which answers every question of density, contact or adjacency."""

from functools import cached_property

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints

NEIGHBOURS = 8


class NeighbourGraph:
    """Links each of some `points`, in a few dimensions, to its nearest, through a k-d tree."""

    def __init__(self, points: Floats) -> None:
        from scipy.spatial import KDTree

        self.points, self.index = points, KDTree(points)

    def nearest(self, rows: Ints | slice, k: int = NEIGHBOURS) -> tuple[Floats, Ints]:
        """Return the distances from each row to itself and its k nearest, and which those are."""
        return self.index.query(self.points[rows], k + 1)

    @cached_property
    def _table(self) -> tuple[Floats, Ints]:
        return self.nearest(slice(None))

    @cached_property
    def edges(self) -> Ints:
        """Each row paired with each of its neighbours."""
        own = np.repeat(np.arange(len(self.points)), NEIGHBOURS)
        return np.column_stack([own, self._table[1][:, 1:].ravel()])

    def counts(self, rows: Ints, radius: float) -> Ints:
        """Return how many others lie within `radius` of each row."""
        return self.index.query_ball_point(self.points[rows], radius, return_length=True) - 1

    def in_contact(self, first: Bools, second: Bools) -> bool:
        """Whether two groups meet at a place as dense as is usual in the sparser of them."""
        radii, near = self._table[0][:, -1], self._table[1]
        dense = radii <= max(np.median(radii[first]), np.median(radii[second]))
        crossings = (b[near[a & dense]].sum(axis=1) for a, b in ((first, second), (second, first)))
        return all(count.max() >= NEIGHBOURS / 2 for count in crossings)
