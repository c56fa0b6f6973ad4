"""The conditional logit by Newton's method, with its errors."""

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
    menu: ChoiceSets, start: Floats, scales: Floats, close: float
) -> tuple[Floats, Floats | None]:
    """The weights; and if they run off without end, their last step in units of `scales`."""
    weights, step = start, start * scales
    for count in range(_STEPS):
        report("Newton step %d", count + 1)
        curvature, (gradient,) = menu.curvature(weights)
        strengths, axes = np.linalg.eigh(curvature / scales / scales[:, None])
        kept = strengths > _SINGULAR * strengths[-1]
        step = -axes[:, kept] @ ((gradient / scales) @ axes[:, kept] / strengths[kept])
        if np.abs(step).max() < close:
            return weights + step / scales, None if kept.all() else axes[:, 0]
        if np.abs(step).max() > 0.05:
            loss = menu.loss(weights, False)[0]
            for _ in range(30):
                if menu.loss(weights + step / scales, False)[0] <= loss:
                    break
                step /= 2
        weights = weights + step / scales
    return weights, step


def require_estimable(menu: ChoiceSets, above: Floats, below: Floats, names: Sequence[str]) -> None:
    if flat := [names[j] for j in np.flatnonzero(above + below == 0).tolist()]:
        raise DataError(
            f"{quoted(flat)} never varies within a case, so it cannot affect a "
            "choice. Leave it out, or multiply it by an indicator of the candidate."
        )
    if (perfect := np.flatnonzero(above * below == 0)).size:
        raise separated([names[j] for j in perfect.tolist()])
    curvature = menu.curvature(np.zeros(menu.width))[0]
    sizes = np.sqrt(curvature.diagonal())
    strengths, axes = np.linalg.eigh(curvature / sizes / sizes[:, None])
    if strengths[0] < 10 * _SINGULAR * strengths[-1]:
        raise DataError(
            f"Within a case, {quoted(chief(axes[:, 0], names))} are collinear. Leave one out, or "
            "give a penalty."
        )


def chief(direction: Floats, names: Sequence[str]) -> list[str]:
    return [
        names[j]
        for j in np.flatnonzero(np.abs(direction) > 0.01 * np.abs(direction).max()).tolist()
    ]


def separated(names: list[str]) -> DataError:
    return DataError(
        f"{quoted(names)} can predict the choice perfectly wherever it differs, so the best weight "
        'is infinite. Give a penalty, such as "ridge", or leave it out.'
    )


def covariance_root(
    menu: ChoiceSets, weights: Floats, scales: Floats, subjects: Ints | None
) -> Floats:
    """With `subjects`, the sandwich that lets each one's choices go together."""
    curvature, slopes = menu.curvature(weights, subjects)
    strengths, axes = np.linalg.eigh(curvature / scales / scales[:, None])
    root = axes / np.sqrt(strengths) / scales[:, None]
    return root if subjects is None else root @ np.linalg.qr(slopes @ root).R.T
