"""The rows in two to five dimensions, where neighbours can be counted and a valley may curve."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from senbiki.core.arrays import Floats, squares_between
from senbiki.grouping.density.cluster_tree import FEWEST_IN_PART, Saddle, find_saddles
from senbiki.grouping.density.neighbours import NEIGHBOURS, NeighbourGraph
from senbiki.grouping.prepare.preprocessing import Preprocessor, principal_axes
from senbiki.grouping.prepare.sample import Sample
from senbiki.modality.robust import winsorised

_MOST_ROWS = 10_000
_FITTED_ROWS = 500
_PROBES = 200
_RESCALINGS = 4
# In more dimensions than this, a ball that fits in a valley is empty everywhere else too.
_MOST_DIMENSIONS = 5
_FLAT_DIMENSIONS = 3
_FLAT_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Embedding:
    """Holds the neighbour graph of the sample's first rows, built when first asked, unlabelled."""

    sample: Sample
    preprocessor: Preprocessor

    @cached_property
    def graph(self) -> NeighbourGraph | None:
        """None if the rows are too few, or do not lie in two to five dimensions."""
        count, width = min(self.sample.even, _MOST_ROWS), self.preprocessor.columns.size
        if count < 3 * FEWEST_IN_PART or width < 2:
            return None
        fitted = self._values(min(count, _FITTED_ROWS))
        axes = _flat_axes(fitted) if width > _FLAT_DIMENSIONS else None
        if axes is None and width > _MOST_DIMENSIONS:
            return None
        values = self._values(count)
        return NeighbourGraph(values / _local_scales(values) if axes is None else values @ axes)

    @cached_property
    def saddles(self) -> list[Saddle]:
        return find_saddles(self.graph) if self.graph else []

    def describes(self, sample: Sample) -> bool:
        own, other = (s.rows[: min(s.even, _MOST_ROWS)] for s in (self.sample, sample))
        return np.array_equal(own, other)

    def _values(self, count: int) -> Floats:
        # Even ties too fine to show on a score are jittered, because a small ball would see them.
        every = replace(self.preprocessor, coarse=self.preprocessor.ties)
        values = every.jitter(self.sample.values[:count], self.sample.rows[:count])
        values = winsorised(values[:, every.columns])
        return (values - values[0]) / max(np.ptp(values, axis=0).max(), 1e-300)


def _scales(values: Floats) -> Floats:
    extent = np.maximum(np.ptp(values, axis=0), 1e-300)
    return np.maximum((values / extent).std(axis=0), 1e-3) * extent


def _local_scales(values: Floats) -> Floats:
    """Return scales in which a row's neighbours lie equally far from it along every column."""
    scales = overall = _scales(values)
    for _ in range(_RESCALINGS):
        points = values[:_FITTED_ROWS] / scales
        squares = squares_between(points[:_PROBES], points)
        near = np.argpartition(squares, NEIGHBOURS)[:, : NEIGHBOURS + 1]
        offsets = np.square(points[near] - points[:_PROBES, None]).sum(axis=1)
        shares = (offsets / (offsets.sum(axis=1, keepdims=True) + 1e-300)).mean(axis=0)
        scales = np.clip(scales * shares * shares.size, overall / 3, overall * 3)
    return scales


def _flat_axes(values: Floats) -> Floats | None:
    """Return the two or three principal axes that hold nearly all the variance, if some do."""
    centred, scales = values - values.mean(axis=0), _scales(values)
    for weights in (1 / scales, np.ones(scales.size)):
        axes = principal_axes(scaled := centred * weights, _FLAT_DIMENSIONS)
        shares = np.square(scaled @ axes).sum(axis=0) / np.square(scaled).sum()
        # One column in large units is no plane, and noise would fill out a third dimension.
        kept = shares > 0.03
        if kept.sum() >= 2 and shares[kept].sum() >= _FLAT_SHARE:
            return weights[:, None] * axes[:, kept]
    return None
