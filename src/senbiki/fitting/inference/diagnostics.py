"""Regression diagnostics, in words. Together they fire on under 5% of clean normal data."""

import math

import numpy as np
from scipy import special

from senbiki.core.arrays import Floats
from senbiki.core.phrases import number, p_phrase
from senbiki.core.tails import two_sided
from senbiki.fitting.inference.fitted import FittedModel
from senbiki.tables.passes.deferred import PerRow, largest_of

_LEVEL = 0.007
_FEWEST_DOF = 4
_FEWEST_FOR_BANDS = 30
_EXACT = 1e-13
_HIGH_LEVERAGE = 0.98
_UNLIKELY_CHI2 = 0.005


def check_estimates(fitted: FittedModel) -> list[str]:
    """Say why the errors are undefined or rough, if they are."""
    found = [
        f"{name!r} lies at its bound, so its error and p-value are only rough."
        for name in fitted.model.at_bounds(fitted.theta)
    ]
    if not math.isnan(fitted.scale):
        return found
    if fitted.dof > 0:
        return [f"{fitted.points.y_axis.name!r} is constant, so it shows no scatter.", *found]
    return ["The points fix the model but not its errors. Give sigma, or more rows.", *found]


def check_chi2(p: float | None) -> list[str]:
    if p is not None and p < _UNLIKELY_CHI2:
        return [
            f"The points scatter more than their σ allows ({p_phrase(p)}): the model does not "
            "fit, or σ is too small. Either way the errors shown are too small."
        ]
    too_good = p is not None and p > 1 - _UNLIKELY_CHI2
    return ["The points scatter far less than their σ allows: σ may be too large."] * too_good


def check_residuals(fitted: FittedModel, all_residuals: PerRow, rows: int) -> list[str]:
    """Test the kept points. Of all the `rows`, only the largest residual is looked at."""
    problem, points = fitted.problem, fitted.points
    columns, y = points.columns, points.y
    weights = np.ones(y.size) if fitted.weights is None else fitted.weights / fitted.weights.max()
    values = fitted(columns)
    space = _basis(fitted.jacobian(columns) * weights[:, None])
    if (dof := y.size - space.shape[1]) < _FEWEST_DOF:
        return []
    leverage = np.einsum("ij,ij->i", space, space)
    found = _high_leverage(leverage, space.shape[1], fitted)
    size = np.abs(y).max() or 1.0
    residuals = (y - values) / size * weights
    if not np.abs(residuals).max() > _EXACT:
        return found
    left = residuals - space @ (residuals @ space)
    along = _standard(columns[0] if points.width == 1 else values)
    # Errors in x bend the mean of y against the x observed, so no curve is sought then.
    if not problem.noise.x_column and (curve := _curvature(left, space, along, weights, dof)):
        return [*found, curve]
    squares = left**2 / np.maximum(1 - leverage, 1e-9)
    others = math.sqrt(max(left @ left - squares.max(), 0) / (dof - 1)) * size
    distance, row, count = math.sqrt(squares.max()) * size, points.rows[squares.argmax()], y.size
    if count < rows and fitted.weights is None:
        (distance, row), count = largest_of(all_residuals), rows
    if not count * two_sided(distance, others, dof - 1) > _LEVEL:
        return found if problem.loss.robust else [*found, _outlier(distance, others, row)]
    findings = [_bands(residuals), _runs(left, space, dof)]
    if not problem.covariance.empirical:
        name = points.axes[0].name if points.width == 1 else "the fitted value"
        findings.append(_changing_scatter(squares, along, name))
    return [*found, *filter(None, findings)]


def _basis(columns: Floats) -> Floats:
    scaled = columns / np.maximum(np.abs(columns).max(axis=0, initial=0), 1e-300)
    left, strengths, _ = np.linalg.svd(scaled, full_matrices=False)
    return left[:, strengths > 1e-12 * strengths.max(initial=0)]


def _standard(values: Floats) -> Floats:
    centred = values - values.mean()
    return centred / (np.abs(centred).max() or 1.0)


def _high_leverage(leverage: Floats, terms: int, fitted: FittedModel) -> list[str]:
    """Warn only where normal x would hardly ever put one row so far out."""
    is_line = fitted.points.width == 1 and terms == 2 and fitted.model.is_linear
    if not is_line or leverage.max() < _HIGH_LEVERAGE:
        return []
    count = leverage.size
    share = max((1 - leverage.max()) / (1 - 1 / count), 0)
    if count * special.betainc((count - 2) / 2, 0.5, share) > _LEVEL / 10:
        return []
    return [
        f"One point, data row {fitted.points.rows[leverage.argmax()] + 1:,}, fixes the slope by "
        "itself (high leverage): nothing checks it. Measure between it and the rest."
    ]


def _curvature(left: Floats, space: Floats, along: Floats, weights: Floats, dof: int) -> str | None:
    """Test whether the next two powers that the model lacks would explain the residuals."""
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


def _outlier(distance: float, others: float, row: int) -> str:
    far = (
        f"{number(distance / others, 2)} standard deviations" if others > 1e-7 * distance else "far"
    )
    return (
        f"There is an outlier in data row {row + 1:,}, {far} from the fit to the rest. Check it, "
        'or fit with loss "huber".'
    )


def _changing_scatter(squares: Floats, along: Floats, name: str) -> str | None:
    """Test the rank correlation of the residuals' sizes with x, or with the fitted value."""
    _, index, counts = np.unique(along, return_inverse=True, return_counts=True)
    ranks = _standard((np.cumsum(counts) - counts / 2)[index])
    sizes = _standard(np.argsort(np.argsort(squares)).astype(float))
    r = float(ranks @ sizes) / (math.sqrt((ranks @ ranks) * (sizes @ sizes)) or 1.0)
    p = two_sided(r, math.sqrt(max(1 - r * r, 0) / (along.size - 2)), along.size - 2)
    if not p <= _LEVEL or along.size < 15:
        return None
    return (
        f"The scatter {'grows' if r > 0 else 'shrinks'} with {name} ({p_phrase(p)}), so the errors "
        'may be wrong. Give weights or sigma, or use errors "sandwich".'
    )


def _runs(left: Floats, space: Floats, dof: int) -> str | None:
    """Apply the Durbin–Watson test in the order of the rows, with the exact mean and variance."""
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
