"""From a least-squares fit to one with another loss, errors in x, or another kind of errors."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints, length
from senbiki.core.errors import DataError
from senbiki.core.progress import report
from senbiki.fitting.assemble import assemble, total_scatter
from senbiki.fitting.models.base import Model
from senbiki.fitting.observations import Observations
from senbiki.fitting.result import Fit
from senbiki.fitting.solvers import irls
from senbiki.fitting.solvers.odr import Tangents, orthogonal
from senbiki.fitting.solvers.theil_sen import median_line

_RESAMPLES = 500
_MOST_CONDITION = 1e4
_METHODS = {
    "squares": Fit.method,
    "huber": "Huber's loss",
    "tukey": "Tukey's loss",
    "theil-sen": "Theil and Sen's median slope",
}
_BASES = {
    "sandwich": "sandwich (HC3), which lets the scatter differ from row to row",
    "bootstrap": f"bootstrap, from {_RESAMPLES} resamples of the rows",
    "theil-sen": "from Sen's interval for the slope, and the residuals' ranks",
}


@dataclass(frozen=True, slots=True)
class Method:
    loss: str = "squares"
    errors: str = "model"
    seed: int = 0

    @property
    def is_plain(self) -> bool:
        return self.loss == "squares" and self.errors == "model"


def refitted(
    model: Model, rows: Observations, method: Method, theta: Floats, free: Bools, **known: Any
) -> Fit:
    """`theta` is the least-squares fit, and `known` holds fields of the result."""
    count = int(free.sum())
    # With fewer, half the rows fit exactly and the scatter seems to be nothing.
    fewest = 2 * count + 1 if method.loss in ("huber", "tukey") else count + 2
    if len(rows) < fewest and not method.is_plain:
        raise DataError(f"This loss or kind of error needs {fewest} rows or more. Add some.")
    theta, problem, root = _solve(model, rows, method.loss, theta)
    residuals = (problem.y - model.values(theta, problem.columns)) * problem.weights
    dof = len(rows) - count
    noise = rows.sigma or length(residuals) / math.sqrt(max(dof, 1))
    if method.loss != "squares":
        noise, known["chi2"] = rows.sigma or irls.scale_of(residuals, rows.y * rows.weights), None
    if method.errors == "bootstrap":
        root = _bootstrap(model, rows, method, theta)
    elif root is None:
        slopes = model.gradient(theta, problem.columns)[:, free] * problem.weights[:, None]
        root = np.zeros((theta.size, count))
        root[free] = _root(slopes, residuals, noise, method, known_noise=rows.sigma is not None)
    if noise > 0 and (rows.sigma or np.ptp(rows.y)):
        known["noise"], root = noise, root / noise

    vertical = rows.y - model.values(theta, rows.columns)
    known["method"] = _METHODS[method.loss]
    if basis := _BASES.get(method.errors) or _BASES.get(method.loss):
        known["basis"] = basis
    if rows.sigma_x is not None:
        known["method"], known["x_errors"] = "orthogonal distance, with errors in x and y", True
        known["weights"], known["rss"] = problem.weights[_kept(rows)], length(vertical) ** 2
    total = total_scatter(rows.y, problem.weights)
    return assemble(rows, model, theta, root, vertical, length(residuals), total, dof=dof, **known)


def _kept(rows: Observations) -> Ints | slice:
    """The places of the result's points among the usable rows."""
    usable, kept = rows.data.held.usable, rows.points.rows
    if kept.size == len(rows):
        return slice(None)
    return kept if usable is None else np.searchsorted(usable, kept)


def _solve(
    model: Model, rows: Observations, loss: str, theta: Floats, resample: Ints | None = None
) -> tuple[Floats, Tangents, Floats | None]:
    """The values, the least-squares problem at them, and any errors of the method's own."""
    chosen = slice(None) if resample is None else resample
    columns, y, weights = rows.columns[:, chosen], rows.y[chosen], rows.weights[chosen]
    problem, root = Tangents(columns, y, weights), None
    if rows.sigma_x is not None and rows.sigma is not None:
        sigma_x = rows.sigma_x[chosen]
        theta, problem = orthogonal(model, columns[0], y, sigma_x, weights, rows.sigma, theta)
    elif loss == "theil-sen":
        theta, root = median_line(model.gradient(theta, columns)[:, 1], y)
    elif loss != "squares":
        tolerance = 1e-9 if resample is None else 1e-4
        theta = irls.reweighted(model, columns, y, weights, theta, loss, rows.sigma, tolerance)
    elif resample is not None:
        theta = model.solve(columns, y, weights, theta)
    return theta, problem, root


def _root(
    slopes: Floats, residuals: Floats, noise: float, method: Method, known_noise: bool
) -> Floats:
    """Of the covariance, from the weighted derivatives and residuals."""
    (count, width), sizes = slopes.shape, np.abs(slopes).max(axis=0) + 1e-300
    inverse = np.linalg.pinv(_triangle(slopes / sizes), rcond=1e-15) / sizes[:, None]
    pull, slope = residuals, np.ones(count)
    if method.loss != "squares":
        pull, slope = irls.influence(method.loss, residuals, noise)
    if method.errors == "sandwich":
        space = inverse.T @ slopes.T
        leverage = np.minimum(np.einsum("ij,ij->j", space, space), 1 - 1e-9)
        bread = np.eye(width) if method.loss == "squares" else (space * slope) @ space.T
        space *= pull / (1 - leverage)
        return inverse @ np.linalg.pinv(bread) @ _triangle(space.T).T
    if method.loss == "squares":
        return inverse * noise
    if known_noise:
        return inverse * noise / math.sqrt(irls.EFFICIENCY)
    # Huber's estimate, with his correction for few rows.
    correction = 1 + width / count * slope.var() / slope.mean() ** 2
    return inverse * correction * length(pull) / math.sqrt(count - width) / slope.mean()


def _triangle(rows: Floats) -> Floats:
    """The R of a QR factoring; from the products of the columns, where that loses few digits."""
    with np.errstate(over="ignore", invalid="ignore"):
        gram = rows.T @ rows
    moderate = ((gram.diagonal() > 1e-200) & (gram.diagonal() < 1e200)).all()
    if moderate and np.linalg.cond(gram) < _MOST_CONDITION:
        return np.linalg.cholesky(gram, upper=True).astype(np.float64)
    return np.linalg.qr(rows).R


def _bootstrap(model: Model, rows: Observations, method: Method, theta: Floats) -> Floats:
    rng, failures = np.random.default_rng(method.seed), 0
    slopes = model.gradient(theta, rows.columns)
    slopes /= np.abs(slopes).max(axis=0) + 1e-300
    # Only rows that carry much of the fit can leave it undetermined by their absence.
    fragile = np.square(np.linalg.qr(slopes).Q).sum(axis=1).max() > 0.05
    rank = np.linalg.matrix_rank(slopes) if fragile else 0
    draws: list[Floats] = []
    while len(draws) < _RESAMPLES:
        report("Resample %d of %d", len(draws) + 1, _RESAMPLES)
        chosen = rng.integers(len(rows), size=len(rows))
        try:
            if fragile and np.linalg.matrix_rank(slopes[chosen]) < rank:
                raise DataError("The resample does not fix the model.")
            draws.append(_solve(model, rows, method.loss, theta, chosen)[0])
        except DataError as error:
            if (failures := failures + 1) > _RESAMPLES // 5:
                raise DataError(
                    "Too many resamples cannot be fitted, so the rows are too few for a bootstrap. "
                    "Use the model's or the sandwich errors."
                ) from error
    centred = np.array(draws) - np.mean(draws, axis=0)
    return np.linalg.qr(centred / math.sqrt(_RESAMPLES - 1)).R.T
