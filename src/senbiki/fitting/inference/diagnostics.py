"""What the residuals show, in words. Together the checks fire on under 5% of clean normal data."""

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from senbiki.core.arrays import Floats
from senbiki.core.phrases import number, p_phrase
from senbiki.core.tails import two_sided
from senbiki.tables.passes.deferred import largest_of

if TYPE_CHECKING:
    from senbiki.fitting.result import Fit

_LEVEL = 0.007
_FEWEST_DOF = 4
_FEWEST_FOR_BANDS = 30
_EXACT = 1e-13
_PIVOT = 0.98


def check_residuals(fit: "Fit") -> list[str]:
    points = fit.points
    columns, y = points.values[: fit.width], points.values[fit.width]
    weights = np.ones(y.size) if fit.weights is None else fit.weights
    fitted = fit.curve(columns)
    space = _basis(fit.curve.gradient(columns) * weights[:, None])
    if (dof := y.size - space.shape[1]) < _FEWEST_DOF:
        return []
    leverage = np.einsum("ij,ij->i", space, space)
    found = _pivot(leverage, space.shape[1], fit)
    size = np.abs(y).max() or 1.0
    residuals = (y - fitted) / size * weights
    if not np.abs(residuals).max() > _EXACT:
        return found
    plain = fit.method == type(fit).method
    left = residuals - space @ (residuals @ space)
    along = _standard(columns[0] if fit.width == 1 else fitted)
    # Errors in x bend the mean of y against the x observed, so no curve is sought then.
    if not fit.x_errors and (curve := _curve(left, space, along, weights, dof)):
        return [*found, curve]
    if outlier := _outlier(left, leverage, dof, fit, size):
        return [*found, outlier] if plain else found
    findings = [_bands(residuals), _runs(left, space, dof)]
    if "sandwich" not in fit.basis and "bootstrap" not in fit.basis:
        findings.append(_scatter(left / np.sqrt(np.maximum(1 - leverage, 1e-9)), along, fit))
    return [*found, *filter(None, findings)]


def _basis(columns: Floats) -> Floats:
    scaled = columns / np.maximum(np.abs(columns).max(axis=0, initial=0), 1e-300)
    left, strengths, _ = np.linalg.svd(scaled, full_matrices=False)
    return left[:, strengths > 1e-12 * strengths.max(initial=0)]


def _standard(values: Floats) -> Floats:
    centred = values - values.mean()
    return centred / (np.abs(centred).max() or 1.0)


def _row(fit: "Fit", point: int) -> str:
    return f"data row {fit.points.rows[point] + 1:,}"


def _pivot(leverage: Floats, terms: int, fit: "Fit") -> list[str]:
    """Only where normal x would hardly ever put one row so far out, and never for indicators."""
    if fit.width > 1 or terms != 2 or fit.profile or leverage.max() < _PIVOT:
        return []
    count = leverage.size
    share = max((1 - leverage.max()) / (1 - 1 / count), 0)
    if count * special.betainc((count - 2) / 2, 0.5, share) > _LEVEL / 10:
        return []
    return [
        f"One point, {_row(fit, int(leverage.argmax()))}, fixes the slope by itself (high "
        "leverage): nothing checks it. Measure between it and the rest."
    ]


def _curve(left: Floats, space: Floats, along: Floats, weights: Floats, dof: int) -> str | None:
    """Whether the next two powers that the model lacks would explain the residuals."""
    extra = np.empty((left.size, 0))
    for power in range(1, min(space.shape[1], 12) + 3):
        known, bend = np.hstack([space, extra]), along**power * weights
        rest = bend - known @ (bend @ known)
        if extra.shape[1] < 2 and rest @ rest > 1e-3 * (bend @ bend):
            extra = np.column_stack([extra, rest / np.linalg.norm(rest)])
    if not (count := extra.shape[1]):
        return None
    unexplained = max(1 - np.square(left @ extra).sum() / (left @ left), 0)
    if (p := special.betainc((dof - count) / 2, count / 2, unexplained)) > _LEVEL:
        return None
    return (
        f"The residuals follow a curve that the model lacks ({p_phrase(p)}), so its values and "
        "errors may mislead. Try another model or a higher degree."
    )


def _outlier(left: Floats, leverage: Floats, dof: int, fit: "Fit", size: float) -> str | None:
    squares = left**2 / np.maximum(1 - leverage, 1e-9)
    worst = int(squares.argmax())
    others = math.sqrt(max(left @ left - squares[worst], 0) / (dof - 1))
    distance, where, count = math.sqrt(squares[worst]), _row(fit, worst), left.size
    if count < fit.inputs.rows and fit.weights is None:
        distance, worst = largest_of(fit.row_residuals)
        distance, where, count = distance / size, f"data row {worst + 1:,}", fit.inputs.rows
    if count * two_sided(distance, others, dof - 1) > _LEVEL:
        return None
    far = (
        f"{number(distance / others, 2)} standard deviations" if others > 1e-7 * distance else "far"
    )
    return (
        f"There is an outlier in {where}, {far} from the fit to the rest. Check it, or fit with "
        'loss "huber".'
    )


def _scatter(residuals: Floats, along: Floats, fit: "Fit") -> str | None:
    """The rank correlation of the residuals' sizes with x, or with the fitted value."""
    _, index, counts = np.unique(along, return_inverse=True, return_counts=True)
    places = _standard((np.cumsum(counts) - counts / 2)[index])
    sizes = _standard(np.argsort(np.argsort(np.abs(residuals))).astype(float))
    r = float(places @ sizes) / (math.sqrt((places @ places) * (sizes @ sizes)) or 1.0)
    p = two_sided(r, math.sqrt(max(1 - r * r, 0) / (along.size - 2)), along.size - 2)
    if not p <= _LEVEL or along.size < 15:
        return None
    name = fit.points.axes[0].name if fit.width == 1 else "the fitted value"
    return (
        f"The scatter {'grows' if r > 0 else 'shrinks'} with {name} ({p_phrase(p)}), so the errors "
        'may be wrong. Give weights or sigma, or use errors "sandwich".'
    )


def _runs(left: Floats, space: Floats, dof: int) -> str | None:
    """Durbin and Watson's test in the order of the rows, with the exact mean and variance."""
    steps = np.diff(space, axis=0)
    second = np.diff(steps, axis=0, prepend=0, append=0)
    total = 2 * (left.size - 1) - np.square(steps).sum()
    squares = 6 * left.size - 8 - 2 * np.square(second).sum() + np.square(steps.T @ steps).sum()
    mean, variance = total / dof, 2 * (squares - total**2 / dof) / (dof * (dof + 2))
    if not variance > 0:
        return None
    shape = mean * (4 - mean) / variance - 1
    statistic = min(np.square(np.diff(left)).sum() / (left @ left) / 4, 1)
    if not (p := special.betainc(shape * mean / 4, shape * (1 - mean / 4), statistic)) <= _LEVEL:
        return None
    return (
        f"The residuals come in runs of one sign ({p_phrase(p)}): neighbouring rows are not "
        "independent, so the errors shown are too small. Look for a drift, or average the rows."
    )


def _bands(residuals: Floats) -> str | None:
    if residuals.size < _FEWEST_FOR_BANDS or np.unique(residuals).size < 0.9 * residuals.size:
        return None
    from senbiki.modality.peaks import search_gaps

    gaps = search_gaps(np.sort(_standard(residuals)), most=4)
    if (p := min((gap.pvalue for gap in gaps), default=1.0)) > 3 * _LEVEL:
        return None
    return (
        f"The residuals form two bands ({p_phrase(p)}): the rows may be of two kinds. Try lines 2."
    )
