"""The ridge of the regularised discriminant (Friedman 1989), in standardised columns."""

import math

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.counter_rng import FOLDS
from senbiki.core.moments import Moments

_RIDGES = np.array([0, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100])
_ROUNDING = 1e-10
_AMPLE_ROWS_PER_COLUMN = 60
_TRAINING_SHARE = 1 - 1 / FOLDS


def choose_ridge(
    first: Moments, second: Moments, prior_scatter: Floats, prior_rows: float, external: bool
) -> float:
    """Return what to add to the diagonal of a fold's scatter."""
    step = second.mean - first.mean
    all_dof = max(first.weight + second.weight + prior_rows - 2, 1)
    dof = all_dof * _TRAINING_SHARE
    ridge = _ROUNDING + 1e-14 * float(step @ step)
    if dof > _AMPLE_ROWS_PER_COLUMN * step.size:
        return dof * ridge
    variances, axes = np.linalg.eigh((first.scatter + second.scatter + prior_scatter) / all_dof)
    variances, squares = np.maximum(variances, 0), np.square(step @ axes)
    share = first.weight / (first.weight + second.weight)
    distance = float(squares @ (1 / (variances + ridge)))
    suspect = not external and _could_be_noise(distance, share, step.size / all_dof)
    least = _least_ridge(variances, dof) if suspect else 0.0
    noise = (1 / first.weight + 1 / second.weight) / _TRAINING_SHARE
    ridges = np.maximum(_RIDGES * variances.mean(), least) + ridge
    return dof * _best(ridges, variances, squares, dof, noise)


def _could_be_noise(distance: float, share: float, columns_per_row: float) -> bool:
    """Whether some labelling of pure noise is expected to reach this squared Mahalanobis distance.

    Per row, the labellings have entropy H(share), and the chance that one explains this much of
    the variance falls at the rate of a beta distribution's tail.
    """
    left, g = 1 / (1 + distance * share * (1 - share)), columns_per_row
    if g >= 1 - left:
        return True
    rate = (g * math.log(g / (1 - left)) + (1 - g) * math.log((1 - g) / left)) / 2
    return rate < -share * math.log(share) - (1 - share) * math.log(1 - share)


def _least_ridge(variances: Floats, dof: float) -> float:
    """Return a ridge large enough to erase a gap that exists only in this sample's covariance."""
    per_row, mean = variances.size / dof, variances.mean()
    noise = per_row * mean**2
    towards_round = mean * noise / max(variances.var() - noise, 1e-3 * noise + 1e-300)
    typical = per_row * np.median(variances[-math.ceil(dof) :])
    return float(np.clip(towards_round, 6 * typical, 30 * typical))


def _best(ridges: Floats, variances: Floats, squares: Floats, dof: float, noise: float) -> float:
    """Return the ridge with the greatest expected separation of new rows.

    The step between the means carries an error of `noise` × covariance. A ridge costs most where
    groups differ along a thin direction, so no fixed rule serves.
    """
    inverse = 1 / (variances + ridges[:, None])
    used = inverse @ variances
    free = np.maximum(1 - used / dof, 1e-3)
    signal = inverse @ squares - noise * used / free
    spread = np.sqrt(np.square(inverse) @ (squares * variances)) / free + 1e-100
    merit = np.where(free > 0.3, signal / spread, -1e300)
    # The merits are estimates: take the least ridge that is about as good as any.
    good = merit >= merit.max() - 0.01 * abs(merit.max())
    return float(ridges[good.argmax()])
