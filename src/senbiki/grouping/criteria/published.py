"""The procedure of Nakamura & Tsuchiya (2019): a discriminant score fitted on every row.

Its indices of unimodality are those of Eisenberger (1964), Behboodian (1970) and Sitek (2016).
"""

import math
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
from senbiki.modality.mixtures import fit_mixtures
from senbiki.modality.verdict import PairResult
from senbiki.tables.passes.chunks import Chunk, added
from senbiki.tables.passes.deferred import PerRow

Score = Callable[[Floats], Floats]
INDICES = ("ui1", "ui2", "ui3")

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
            two = scored.indices[self.criterion] > 0
        return replace(result, override="separate" if two else "one")


class Scored(NamedTuple):
    """Each usable row's score, and the pair's `pooled` scores (of a long stream, a sample).

    `separation` is the Mahalanobis distance less its expected overfit. It is None where the
    rows are too few for that. `shrunk` says that a covariance could not be used as it was.
    """

    values: PerRow
    pooled: Floats
    second: Bools
    indices: dict[str, Any]
    separation: float | None
    shrunk: bool


def published_score(prepared: PreparedData, first: Group, second: Group, kind: str) -> Scored:
    source, fitted = prepared.source, prepared.preprocessor
    classes = prepared.classes(first, second)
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
    return Scored(values, *pair, _indices(*moments), separation, singular or not exact)


def _indices(*groups: Moments) -> dict[str, Any]:
    """Return the two groups' mean scores, and three indices that read "two peaks" above zero."""
    n1, n2 = (group.weight for group in groups)
    m1, m2 = (group.mean.item() for group in groups)
    v1, v2 = (group.covariance.item() if group.weight > 1 else math.nan for group in groups)
    gap, harmonic = m1 - m2, v1 * v2 / (v1 + v2) if v1 + v2 else 0.0
    pooled = ((n1 - 1) * v1 + (n2 - 1) * v2) / max(n1 + n2 - 2, 1)
    ui1, ui3 = gap * gap - 27 / 4 * harmonic, gap * gap - 8 * harmonic
    ui2 = abs(gap) - 2 * math.sqrt(pooled * (1 + abs(math.log(n1 / n2)) / 2))
    return {"score_means": (m1, m2), "ui1": ui1, "ui2": ui2, "ui3": ui3}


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
