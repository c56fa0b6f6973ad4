"""The gap statistic of Tibshirani, Walther and Hastie (2001)."""

import warnings

import numpy as np
from sklearn.cluster import KMeans

from senbiki.core.arrays import Floats

_REFERENCES = 40


def gap_statistic(centred: Floats, most: int, seed: int) -> tuple[Floats, Floats]:
    """For 1 to `most` groups, return the gap to flat boxes on the principal axes, and its error."""
    rng = np.random.default_rng(seed)
    turned = centred @ np.linalg.svd(centred, full_matrices=False)[2].T
    low, high = turned.min(axis=0), turned.max(axis=0)
    boxes = (rng.uniform(low, high, turned.shape) for _ in range(_REFERENCES))
    flat = np.array([_log_scatters(box, most, seed, starts=2) for box in boxes])
    errors = flat.std(axis=0, ddof=1) * np.sqrt(1 + 1 / _REFERENCES)
    return flat.mean(axis=0) - _log_scatters(turned, most, seed, starts=20), errors


def first_within_error(gaps: Floats, errors: Floats) -> int:
    """Return the fewest groups whose gap is within one error of the next."""
    return int(np.argmax(np.r_[gaps[:-1] >= (gaps - errors)[1:], True])) + 1


def best_kmeans(points: Floats, k: int, seed: int, starts: int) -> KMeans:
    with warnings.catch_warnings(action="ignore"):  # of fewer distinct rows than groups
        return KMeans(k, n_init=starts, random_state=seed).fit(points)


def _log_scatters(points: Floats, most: int, seed: int, starts: int) -> Floats:
    scatters = [best_kmeans(points, k, seed, starts).inertia_ for k in range(2, most + 1)]
    return np.log(np.maximum([len(points) * points.var(axis=0).sum(), *scatters], 1e-300))
