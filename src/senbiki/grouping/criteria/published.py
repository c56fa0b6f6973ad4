"""The discriminant score as Nakamura and Tsuchiya (2019) use it: fitted on every row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints
from senbiki.core.counter_rng import Purpose, uniform_by_row
from senbiki.core.moments import Moments
from senbiki.grouping.pairtest.projection import ValleyTest
from senbiki.grouping.pairtest.quadratic import Normal
from senbiki.grouping.prepare.prepared import Group, PreparedData
from senbiki.grouping.prepare.preprocessing import MOST_DIMENSIONS
from senbiki.modality.indices import Indices, unimodality_indices
from senbiki.modality.mixtures import fit_mixtures
from senbiki.modality.verdict import PairResult
from senbiki.tables.passes.chunks import Chunk, added
from senbiki.tables.passes.deferred import PerRow

Score = Callable[[Floats], Floats]

_MOST_COLUMNS = 10 * MOST_DIMENSIONS
_SINGULAR = 1e-11
# The mixtures and the biaverage make several copies of the pooled scores.
_POOLED_SHARE = 1 / 6


@dataclass(frozen=True, eq=False)
class IndexTest(ValleyTest):
    """The valley test, with its verdict overridden by a published `criterion`."""

    criterion: str = "mixture"

    def __call__(self, first: Group, second: Group, owners: Ints) -> PairResult:
        result = super().__call__(first, second, owners)
        if np.isnan(result.statistic):  # too few rows for any test
            return result
        scored = published_score(self.prepared, first, second, self.score)
        if self.criterion == "mixture":
            two = fit_mixtures(scored.pooled)[1].modes == 2
        else:
            two = getattr(scored.indices, self.criterion) > 0
        return replace(result, override="separate" if two else "one")


class Scored(NamedTuple):
    """`values` has one score for each usable row. `pooled` holds the pair's, or a sample of a long
    stream's, and `second` says whose they are.

    `separation` is the Mahalanobis distance less its expected overfit. It is None where the
    rows are too few for that. `shrunk` says that a covariance could not be used as it was.
    """

    values: PerRow
    pooled: Floats
    second: Bools
    indices: Indices
    separation: float | None
    shrunk: bool


def published_score(prepared: PreparedData, first: Group, second: Group, kind: str) -> Scored:
    source, classes, fitted = (
        prepared.source,
        prepared.classes(first, second),
        prepared.preprocessor,
    )
    exact = fitted.columns.size <= min(_MOST_COLUMNS, prepared.size(first + second) - 4)
    transform = (replace(fitted, basis=None) if exact else fitted).transform

    def side_moments(chunk: Chunk) -> Sequence[Moments]:
        sides = (np.flatnonzero(classes[chunk.labels] == i) for i in (0, 1))
        return [Moments.of(transform(chunk.matrix(rows))) for rows in sides]

    a, b = source.fold(side_moments, added)
    whitener = _whitener(a, b, exact)
    step = (a.mean - b.mean) @ whitener
    weights = whitener @ step
    middle = (a.mean + b.mean) / 2 @ weights
    linear = (lambda points: points @ weights - middle), False
    score, singular = _quadratic(a, b, whitener) if kind == "quadratic" else linear
    rate = source.spare_values * _POOLED_SHARE / (a.weight + b.weight)

    def score_rows(chunk: Chunk, out: Floats) -> Sequence[Any]:
        out[:], side = score(transform(chunk.matrix())), classes[chunk.labels]
        own = (side < 2) & (rate >= 1 or uniform_by_row(chunk.rows, 0, Purpose.SAMPLING) < rate)
        return [out[own]], [side[own] == 1], *(Moments.of(out[side == i, None]) for i in (0, 1))

    values, (pooled, sides, *moments) = source.fold_rows(score_rows, added)
    separation = None
    if exact:
        rows, width = a.weight + b.weight, step.size
        unbiased = (rows - width - 3) / (rows - 2) * float(step @ step)
        separation = max(unbiased - width * rows / a.weight / b.weight, 0) ** 0.5
    pair = np.concatenate(pooled), np.concatenate(sides)
    return Scored(values, *pair, unimodality_indices(*moments), separation, singular or not exact)


def _whitener(a: Moments, b: Moments, exact: bool) -> Floats:
    """Whiten the pooled covariance, without the directions in which neither group varies."""
    pooled = (a.scatter + b.scatter) / max(a.weight + b.weight - 2, 1)
    variances, axes = np.linalg.eigh(pooled)
    if not exact:
        return axes / np.sqrt((variances + (variances.mean() if variances.any() else 1)) / 2)
    kept = variances > _SINGULAR * variances.max(initial=_SINGULAR)
    return axes[:, kept] / np.sqrt(variances[kept])


def _quadratic(a: Moments, b: Moments, whitener: Floats) -> tuple[Score, bool]:
    """Return the score, and whether a singular covariance was shrunk towards the pooled one."""
    covariances = [whitener.T @ side.covariance @ whitener for side in (a, b)]
    singular = any(np.linalg.eigvalsh(c).min(initial=1) < _SINGULAR for c in covariances)
    if singular:
        covariances = [(c + np.eye(len(c))) / 2 for c in covariances]
    normals = [Normal.of(s.mean @ whitener, c) for s, c in zip((a, b), covariances, strict=True)]

    def score(points: Floats) -> Floats:
        white = points @ whitener
        return normals[0].log_density(white) - normals[1].log_density(white)

    return score, singular
