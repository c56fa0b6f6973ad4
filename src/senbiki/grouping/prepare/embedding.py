"""The rows as a landscape of a few dimensions, in which a boundary may curve."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints, squares_between
from senbiki.grouping.prepare.preprocessing import Preprocessor, principal_axes, winsorised
from senbiki.grouping.prepare.sample import Sample

if TYPE_CHECKING:
    from senbiki.grouping.density.cluster_tree import Saddle

MOST_ROWS = 10_000
_FEWEST_ROWS = 30
_GLANCE = 500
_PROBES = 200
_NEIGHBOURS = 8
_RESCALINGS = 4
# In more dimensions than this, a ball that fits in a valley is empty everywhere else too.
_MOST_DIMENSIONS = 5
_FLAT_DIMENSIONS = 3
_FLAT_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Embedding:
    """Of the sample's first rows. It never sees the labels, and works only when asked."""

    sample: Sample
    preprocessor: Preprocessor

    @cached_property
    def points(self) -> Floats | None:
        """None if the rows are too few, or do not lie in two to five dimensions."""
        count, columns = min(self.sample.even, MOST_ROWS), self.preprocessor.columns
        if count < _FEWEST_ROWS or columns.size < 2:
            return None
        view = _flat_view(self._values(min(count, _GLANCE))) if columns.size > 3 else None
        if view is None and columns.size > _MOST_DIMENSIONS:
            return None
        values = self._values(count)
        return values / _local_scales(values) if view is None else values @ view

    @cached_property
    def saddles(self) -> list["Saddle"]:
        from senbiki.grouping.density.cluster_tree import find_saddles

        return [] if self.points is None else find_saddles(self.points)

    def describes(self, sample: Sample) -> bool:
        own, other = (s.rows[: min(s.even, MOST_ROWS)] for s in (self.sample, sample))
        return np.array_equal(own, other)

    def saddle_between(self, first: Bools, second: Bools) -> "Saddle | None":
        """The clearest pass with most of one group's rows on each side."""
        found = [
            found
            for found in self.saddles
            for a, b in ((first, second), (second, first))
            if _holds(found.first, a, b) and _holds(found.second, b, a)
        ]
        return min(found, key=lambda found: found.pvalue, default=None)

    def _values(self, count: int) -> Floats:
        values, rows = self.sample.values[:count], self.sample.rows[:count]
        values = winsorised(
            self.preprocessor.jitter_all(values, rows)[:, self.preprocessor.columns]
        )
        return (values - values[0]) / max(np.ptp(values, axis=0).max(), 1e-300)


def _holds(side: Ints, own: Bools, other: Bools) -> bool:
    """A group's thin outskirts lie below the pass, so a quarter of its rows will do."""
    share = np.count_nonzero(own[side]) / np.count_nonzero(own)
    return bool(
        share >= 0.25 and np.count_nonzero(other[side]) / np.count_nonzero(other) < share / 5
    )


def _scales(values: Floats) -> Floats:
    extent = np.maximum(np.ptp(values, axis=0), 1e-300)
    return np.maximum((values / extent).std(axis=0), 1e-3) * extent


def _local_scales(values: Floats) -> Floats:
    """Scales in which a row's neighbours lie as far from it along one column as along another."""
    glance, overall = values[:_GLANCE], _scales(values)
    scales = overall
    for _ in range(_RESCALINGS):
        points = glance / scales
        probes = points[:_PROBES]
        near = np.argpartition(squares_between(probes, points), _NEIGHBOURS)[:, : _NEIGHBOURS + 1]
        offsets = np.square(points[near] - probes[:, None]).sum(axis=1)
        shares = (offsets / (offsets.sum(axis=1, keepdims=True) + 1e-300)).mean(axis=0)
        scales = np.clip(scales * shares * shares.size, overall / 3, overall * 3)
    return scales


def _flat_view(values: Floats) -> Floats | None:
    """The two or three principal axes that hold nearly all the variance, if some do."""
    centred, scales = values - values.mean(axis=0), _scales(values)
    for weights in (1 / scales, np.ones(scales.size)):
        axes = principal_axes(centred * weights, _FLAT_DIMENSIONS)
        shares = (
            np.square(centred * weights @ axes).sum(axis=0) / np.square(centred * weights).sum()
        )
        # One column in large units is no plane, and noise would fill out a third dimension.
        kept = shares > 0.03
        if kept.sum() >= 2 and shares[kept].sum() >= _FLAT_SHARE:
            return weights[:, None] * axes[:, kept]
    return None
