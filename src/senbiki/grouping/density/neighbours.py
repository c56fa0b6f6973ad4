"""The k-nearest-neighbour graph, which answers every question of density, contact or adjacency."""

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints

NEIGHBOURS = 8
PROBES = 48


class NeighbourGraph:
    """Links each of some `points`, in a few dimensions, to its nearest, through a k-d tree."""

    def __init__(self, points: Floats) -> None:
        from scipy.spatial import KDTree

        self.points, self.index = points, KDTree(points, balanced_tree=False, compact_nodes=False)

    def nearest(self, rows: Ints | slice, k: int = NEIGHBOURS) -> tuple[Floats, Ints]:
        """Return the distances from each row to itself and its k nearest, and which those are."""
        return self.index.query(self.points[rows], k + 1)

    def spacing(self, rows: Ints) -> float:
        """Return the median radius that holds a row's neighbours, judged from the first rows."""
        radii = np.sort(self.nearest(rows[: PROBES // 2])[0][:, -1])
        return float(radii[radii.size // 2])

    def counts(self, rows: Ints, radius: float) -> Ints:
        """Return how many others lie within `radius` of each row."""
        return self.index.query_ball_point(self.points[rows], radius, return_length=True) - 1

    def in_contact(self, first: Bools, second: Bools) -> bool:
        """Whether two groups meet between their means, as densely as is usual in the sparser."""
        sides = np.flatnonzero(first), np.flatnonzero(second)
        middle = sum(self.points[rows].mean(axis=0) for rows in sides) / 2
        squares = np.einsum("ij,ij->i", self.points - middle, self.points - middle)
        usual = max(map(self.spacing, sides))
        for rows, other in zip(sides, (second, first), strict=True):
            radii, near = self.nearest(rows[np.argsort(squares[rows])[:PROBES]])
            if (other[near[radii[:, -1] <= usual]].sum(axis=1) >= NEIGHBOURS / 2).any():
                return True
        return False
