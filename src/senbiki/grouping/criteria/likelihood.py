"""Normal mixtures judged by BIC (Schwarz 1978), EIC (Nakamura & Konishi 1998) and Wolfe (1971)."""

import math
import warnings
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from scipy import special
from sklearn.mixture import GaussianMixture

from senbiki.core.arrays import Floats

# In mclust's names: VII, VVI, EEE and VVV.
COVARIANCES = ("spherical", "diag", "tied", "full")

_STARTS = 3
_RESAMPLES = 30
_FLOOR = 1e-8


class MixtureFit(NamedTuple):
    """A mixture fitted to `points`, the rescaled rows. The figures are for the rows' own units."""

    model: GaussianMixture
    points: Floats
    loglik: float
    bic: float


def fit_mixture(centred: Floats, k: int, covariance: str, seed: int) -> MixtureFit | None:
    """Return None if the rows are too few for the model, or a component collapses onto a few."""
    count, width = centred.shape
    scales = centred.std(axis=0)
    if covariance == "spherical":
        scales = np.full(width, scales.max())
    points = centred / scales
    if count <= {"tied": width + k, "full": k * (width + 1)}.get(covariance, 2 * k):
        return None
    options = {"covariance_type": covariance, "reg_covar": _FLOOR, "random_state": seed}
    model = GaussianMixture(k, n_init=_STARTS if k > 1 else 1, **options)
    with warnings.catch_warnings(action="ignore"):
        model.fit(points)
        # Only the best start is worth running to the end.
        model.set_params(warm_start=True, tol=1e-6, max_iter=500).fit(points)
    variances = model.covariances_
    if covariance in ("tied", "full"):
        variances = np.linalg.eigvalsh(variances)
    if variances.min() < 2 * _FLOOR:
        return None
    units = count * float(np.log(scales).sum())
    loglik, bic = count * model.score(points) - units, -model.bic(points) - 2 * units
    return MixtureFit(model, points, loglik, bic)


def eic(fit: MixtureFit, seed: int) -> float:
    """Return twice the log-likelihood less its bootstrap bias; greater is better, as for `bic`."""
    rng, points, gaps = np.random.default_rng(seed), fit.points, []
    own = fit.model.score_samples(points)
    for _ in range(_RESAMPLES):
        rows = rng.integers(len(points), size=len(points))
        with warnings.catch_warnings(action="ignore"):
            model = deepcopy(fit.model).set_params(tol=1e-4, max_iter=50).fit(points[rows])
        # Taking off the first fit's own figures leaves the mean as it is, with far less noise.
        gain = model.score_samples(points) - own
        gaps.append(gain[rows].sum() - gain.sum())
    return 2 * (fit.loglik - float(np.mean(gaps)))


def wolfe_pvalue(fewer: MixtureFit | None, more: MixtureFit | None) -> float:
    """Test against one component more, with a common covariance."""
    if fewer is None or more is None:
        return math.nan
    count, width = more.points.shape
    factor = (count - 1 - width - more.model.n_components / 2) / count
    return float(special.chdtrc(2 * width, max(2 * factor * (more.loglik - fewer.loglik), 0)))
