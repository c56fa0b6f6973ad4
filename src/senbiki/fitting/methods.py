"""Fitting one set of rows: by least squares first, then by any other method asked for."""

import math
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.fitting.assemble import assemble, noise_of, require_rows, total_scatter
from senbiki.fitting.inference.profile import Profile
from senbiki.fitting.models.design import Design
from senbiki.fitting.observations import Observations
from senbiki.fitting.refit import Method, refitted
from senbiki.fitting.result import Fit
from senbiki.fitting.solvers.nonlinear import Minimum, Nonlinear
from senbiki.fitting.solvers.normal_equations import solve_linear

_FAR = 20


def fit_design(design: Design, rows: Observations, method: Method) -> Fit:
    require_rows(rows, design.size)
    s = solve_linear(design, rows)
    if method.is_plain and not rows.x_errors:
        exact = s.params.tolist(), s.errors.tolist()
        return assemble(rows, design, s.theta, s.root, s.residuals, s.scatter, s.total, exact=exact)
    return refitted(design, rows, method, s.theta, np.ones(design.size, dtype=bool))


def fit_formula(model: Nonlinear, rows: Observations, method: Method) -> Fit:
    require_rows(rows, int(np.count_nonzero(model.free)))
    # Residuals are kept near 1, whatever the units of y.
    unit = rows.data.units[rows.width]
    weights = rows.weights if unit == 1 else rows.weights / unit
    if rows.y[0] == rows.y[-1] and model.free[model.formula.linear :].any() and not np.ptp(rows.y):
        raise DataError(
            f"{rows.y_axis.name!r} is constant, so it shows no curve. Check the column."
        )
    try:
        best, root = model.minimum(rows.columns, rows.y, weights)
    except DataError as error:
        if rows.width > 1 or np.abs(rows.columns).min() < _FAR * np.ptp(rows.columns) + 1e-300:
            raise
        x = rows.data.axes[0].name
        hint = f"{x} lies far from zero, so write the model in ({x} - {rows.columns.min():.10g})."
        raise DataError(f"{error} Also, {hint}") from None
    if method.is_plain and not rows.x_errors:
        return of_minimum(model, rows, best, root / unit, weights)
    return refitted(model, rows, method, best.theta, model.free, **_held(model, best.theta))


def of_minimum(
    model: Nonlinear, rows: Observations, best: Minimum, root: Floats, weights: Floats, **known: Any
) -> Fit:
    unit = rows.data.units[rows.width]
    scatter, total = (
        math.sqrt(best.cost) * unit,
        total_scatter(rows.y, rows.weights if rows.weighted else None),
    )
    if not known and (model.formula.linear < best.theta.size or model.bounded):
        noise = noise_of(rows, scatter, total, len(rows) - root.shape[1])[0]
        known = {"profile": Profile(model, rows.columns, rows.y, weights, best, root, noise, unit)}
    residuals = rows.y - model.values(best.theta, rows.columns)
    return assemble(
        rows, model, best.theta, root, residuals, scatter, total, **_held(model, best.theta) | known
    )


def _held(model: Nonlinear, theta: Floats) -> dict[str, Any]:
    fixed, cautions = [], []
    for j in (
        np.flatnonzero((theta <= model.lower) | (theta >= model.upper)) if model.bounded else ()
    ):
        name = model.names[model.formula.order[j]]
        if model.lower[j] == model.upper[j]:
            fixed.append(name)
        else:
            cautions.append(f"{name!r} lies at its bound, so its error and p-value are only rough.")
    return {"fixed": tuple(fixed), "_warnings": cautions}
