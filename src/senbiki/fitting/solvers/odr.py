"""Orthogonal distance regression (Britt & Luecke 1973), which for a line is York's (1966).

Each point is moved to its likeliest place on the curve, and the curve is fitted to its tangent
there. A robust loss acts on the distance of that move.
"""

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.fitting.losses import Loss
from senbiki.fitting.models.base import Model
from senbiki.fitting.observations import WeightedRows
from senbiki.fitting.solvers.irls import reweighted_step
from senbiki.fitting.solvers.weighted import solve_weighted

_STEPS = 2000


def solve_odr(
    model: Model, loss: Loss, rows: WeightedRows, theta: Floats, sigma: float, tolerance: float
) -> tuple[Floats, WeightedRows]:
    """Also return the linearised rows: the least-squares problem with the same cost and errors."""
    (x,), sigma_x, sigma_y = rows.columns, rows.sigma_x, sigma / rows.weights
    assert sigma_x is not None
    shift, relaxation, last = np.zeros(x.size), 1.0, np.inf
    step = np.maximum(1e-3 * sigma_x, 1e-9 * np.abs(x)) + 1e-300
    for _ in range(_STEPS):
        foot = x + shift
        behind, here, ahead = (model.values(theta, (foot + k * step)[None]) for k in (-1, 0, 1))
        slope = (ahead - behind) / ((foot + step) - (foot - step))
        slope[~np.isfinite(slope)] = 0
        effective = np.hypot(sigma_y, slope * sigma_x)
        tangent = WeightedRows(foot[None], rows.y + slope * shift, sigma / effective, rows.unit)
        if loss.robust:
            solved = reweighted_step(model, loss, tangent, theta, (tangent.y - here) / effective)
        else:
            solved = solve_weighted(model, tangent, theta)
        theta = theta + relaxation * (solved - theta)
        fitted = model.values(theta, tangent.columns)
        wanted = (tangent.y - fitted) / effective * (slope * sigma_x / effective) * sigma_x
        change = max(
            np.abs((fitted - here) / effective).max(),
            np.abs((wanted - shift) / np.where(sigma_x > 0, sigma_x, np.inf)).max(),
        )
        if change <= tolerance / 10 * relaxation or last <= change < 1e-6:
            return theta, tangent
        relaxation = max(relaxation / 2, 0.02) if change > last else min(1.1 * relaxation, 1)
        moved, last = shift + relaxation * (wanted - shift), change
        shift = np.where(np.isfinite(model.values(theta, (x + moved)[None])), moved, shift)
    raise DataError(
        "The fit with errors in x does not converge: they may be as large as the curve's features. "
        "Check sigma_x, or try a simpler model."
    )
