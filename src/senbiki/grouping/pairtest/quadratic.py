"""The regularised quadratic discriminant (Friedman 1989), for groups that differ in spread."""

from typing import NamedTuple

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.core.counter_rng import FOLDS
from senbiki.core.moments import Moments
from senbiki.grouping.pairtest.discriminant import Training
from senbiki.modality.crossfit import Scorer


class Normal(NamedTuple):
    mean: Floats
    whitener: Floats
    half_log_determinant: float

    @classmethod
    def of(cls, mean: Floats, covariance: Floats) -> "Normal":
        factor = np.linalg.cholesky(covariance)
        return cls(mean, np.linalg.inv(factor).T, float(np.log(factor.diagonal()).sum()))

    def log_density(self, points: Floats) -> Floats:
        """Return the log density, less a constant that every normal shares."""
        white = (points - self.mean) @ self.whitener
        return -np.einsum("ij,ij->i", white, white) / 2 - self.half_log_determinant


def refit_quadratic(training: Training, folds: Ints) -> Scorer:
    """Fit two normals in each fold; the score is the log of their ratio."""
    prior = training.prior(*training.moments(training.second))
    models: dict[int, tuple[Normal, Normal]] = {}
    for model in range(FOLDS * len(folds)):
        kept, second = folds[model // FOLDS] != model, training.second
        for _ in range(training.rounds + 1):
            sides = training.moments(second, kept)
            if min(side.weight for side in sides) < 2:
                break
            models[model] = _normals(sides, prior, training.prior_rows)
            odds = np.log(sides[0].weight / sides[1].weight)
            before, second = second, _log_ratio(models[model], training.points) > odds
            if (second == before)[kept].all():
                break

    def scorer(points: Floats, folds: Ints) -> Floats:
        scores = np.full(folds.shape, np.nan)
        for model, normals in models.items():
            held = folds[model // FOLDS] == model
            scores[model // FOLDS, held] = _log_ratio(normals, points[held])
        return scores

    return scorer


def _normals(sides: tuple[Moments, Moments], prior: Floats, rows: float) -> tuple[Normal, Normal]:
    """Shrink each covariance towards the pooled one, which counts as two rows per column."""
    scatter, count = sides[0].scatter + sides[1].scatter, sides[0].weight + sides[1].weight
    pooled = (scatter + prior) / (count + rows)
    normals = []
    for side in sides:
        own = side.scatter / side.weight * count / (count + rows)
        share = side.weight / (side.weight + 2 * len(pooled))
        normals.append(Normal.of(side.mean, pooled + share * (own - scatter / (count + rows))))
    return normals[0], normals[1]


def _log_ratio(normals: tuple[Normal, Normal], points: Floats) -> Floats:
    return normals[1].log_density(points) - normals[0].log_density(points)
