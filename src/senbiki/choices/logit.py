"""The conditional logit (McFadden 1974) by Newton's method with step halving.

Its covariance is the inverse Hessian, or the cluster-robust sandwich (Liang & Zeger 1986).
"""

from collections.abc import Sequence

import numpy as np

from senbiki.choices.choice_sets import ChoiceSets
from senbiki.core.arrays import Floats, Ints
from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted
from senbiki.core.progress import report

MOST_FEATURES = 2000

_STEPS = 40
_SINGULAR = 1e-12


def newton(
    sets: ChoiceSets, start: Floats, scales: Floats, tolerance: float
) -> tuple[Floats, Floats | None]:
    """Return the weights and, if they diverge, the direction of that in units of `scales`."""
    weights, step = start, start * scales
    for count in range(_STEPS):
        report("Newton step %d", count + 1)
        hessian, (gradient,) = sets.hessian(weights)
        eigenvalues, eigenvectors = np.linalg.eigh(hessian / scales / scales[:, None])
        kept = eigenvalues > _SINGULAR * eigenvalues[-1]
        basis = eigenvectors[:, kept]
        step = -basis @ ((gradient / scales) @ basis / eigenvalues[kept])
        if np.abs(step).max() < tolerance:
            return weights + step / scales, None if kept.all() else eigenvectors[:, 0]
        if np.abs(step).max() > 0.05:
            loss = sets.loss(weights, False)[0]
            for _ in range(30):
                if sets.loss(weights + step / scales, False)[0] <= loss:
                    break
                step /= 2
        weights = weights + step / scales
    return weights, step


def require_estimable(sets: ChoiceSets, above: Floats, below: Floats, names: Sequence[str]) -> None:
    """Refuse features that are constant within cases, separate the choices, or are collinear."""
    if constant := [names[j] for j in np.flatnonzero(above + below == 0).tolist()]:
        raise DataError(
            f"{quoted(constant)} never varies within a case, so it cannot affect a "
            "choice. Leave it out, or multiply it by an indicator of the candidate."
        )
    if (perfect := np.flatnonzero(above * below == 0)).size:
        raise separation_error([names[j] for j in perfect.tolist()])
    hessian = sets.hessian(np.zeros(sets.width))[0]
    sizes = np.sqrt(hessian.diagonal())
    eigenvalues, eigenvectors = np.linalg.eigh(hessian / sizes / sizes[:, None])
    if eigenvalues[0] < 10 * _SINGULAR * eigenvalues[-1]:
        alike = quoted(dominant_features(eigenvectors[:, 0], names))
        raise DataError(f"Within a case, {alike} are collinear. Leave one out, or give a penalty.")


def dominant_features(direction: Floats, names: Sequence[str]) -> list[str]:
    sizes = np.abs(direction)
    return [names[j] for j in np.flatnonzero(sizes > 0.01 * sizes.max()).tolist()]


def separation_error(names: list[str]) -> DataError:
    return DataError(
        f"{quoted(names)} can predict the choice perfectly wherever it differs, so the best weight "
        'is infinite. Give a penalty, such as "ridge", or leave it out.'
    )


def covariance_factor(
    sets: ChoiceSets, weights: Floats, scales: Floats, subjects: Ints | None
) -> Floats:
    """Return L with covariance L·Lᵀ, which is clustered by `subjects` if they are given."""
    hessian, gradients = sets.hessian(weights, subjects)
    eigenvalues, eigenvectors = np.linalg.eigh(hessian / scales / scales[:, None])
    factor = eigenvectors / np.sqrt(eigenvalues) / scales[:, None]
    return factor if subjects is None else factor @ np.linalg.qr(gradients @ factor).R.T
