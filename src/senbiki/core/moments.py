"""Mergeable means and scatter matrices, by the pairwise update of Chan, Golub & LeVeque (1983)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.kernel import summing_kernel


@dataclass(frozen=True, slots=True, eq=False)
class Moments:
    """`scatter` is the weighted sum of products about `mean`; `a + b` describes both sets."""

    weight: float
    mean: Floats
    scatter: Floats

    @classmethod
    def of(cls, rows: Floats, weights: Floats | None = None) -> Self:
        count = len(rows) if weights is None else float(weights.sum())
        mean = (np.ones(len(rows)) if weights is None else weights) / (count or 1) @ rows
        centred = rows - mean
        if weights is not None:
            centred *= np.sqrt(weights)[:, None]
        return cls(count, mean, centred.T @ centred)

    @classmethod
    def of_pair(
        cls, x: Floats, y: Floats, weights: Floats | None, anchor: tuple[float, float]
    ) -> Self:
        """Return the moments of two columns less `anchor`, without building their matrix."""
        mean, scatter = np.empty(2), np.empty((2, 2))
        return cls(_pair_moments(x, y, weights, *anchor, mean, scatter), mean, scatter)

    @staticmethod
    def merged(parts: Iterable["Moments"]) -> "Moments":
        return reduce(Moments.__add__, parts)

    def __add__(self, other: "Moments") -> "Moments":
        if not other.weight:
            return self
        weight = self.weight + other.weight
        share = other.weight / weight
        step = other.mean - self.mean
        between = (self.weight * share) * step[:, None] * step
        return Moments(weight, self.mean + share * step, self.scatter + other.scatter + between)

    @property
    def covariance(self) -> Floats:
        """The sample covariance (divided by n − 1) of unweighted rows."""
        return self.scatter / max(self.weight - 1, 1)

    @property
    def correlation(self) -> float:
        """Pearson's r of two columns, or NaN if either is constant."""
        (x_squares, cross), (_, y_squares) = self.scatter.tolist()
        if x_squares > 0 and y_squares > 0:
            return cross / math.sqrt(x_squares) / math.sqrt(y_squares)
        return math.nan


@summing_kernel
def _pair_moments(
    x: Floats,
    y: Floats,
    weights: Floats | None,
    x0: float,
    y0: float,
    mean: Floats,
    scatter: Floats,
) -> float:
    """Fill in the moments of finite x − x0 and y − y0; return their total weight."""
    total = sum_u = sum_v = 0.0
    for i in range(x.size):
        w = 1.0 if weights is None else weights[i]
        total += w
        sum_u += w * (x[i] - x0)
        sum_v += w * (y[i] - y0)
    centre_x, centre_y = x0 + sum_u / total, y0 + sum_v / total
    sum_u = sum_v = uu = uv = vv = 0.0
    for i in range(x.size):
        w = 1.0 if weights is None else weights[i]
        u, v = x[i] - centre_x, y[i] - centre_y
        sum_u += w * u
        sum_v += w * v
        uu += w * u * u
        uv += w * u * v
        vv += w * v * v
    # The corrected two-pass algorithm: the sums about the centre undo its rounding.
    mean[0], mean[1] = (centre_x - x0) + sum_u / total, (centre_y - y0) + sum_v / total
    scatter[0, 0] = uu - sum_u * sum_u / total
    scatter[0, 1] = scatter[1, 0] = uv - sum_u * sum_v / total
    scatter[1, 1] = vv - sum_v * sum_v / total
    return total
