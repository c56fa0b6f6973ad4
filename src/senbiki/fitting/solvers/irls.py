"""Losses that outliers cannot drag far, by least squares with weights that follow the residuals."""

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.fitting.models.base import Model

# Each keeps 95% of the efficiency of least squares on normal errors.
_CORNERS = {"huber": 1.345, "tukey": 4.685}
EFFICIENCY = 0.95
_NORMAL_MAD = 0.6744897501960817
_STEPS = 500


def _trust(loss: str, residuals: Floats, scale: float) -> Floats:
    """What each weighted residual is multiplied by, so that least squares minimises the loss."""
    ratio = np.abs(residuals) / (_CORNERS[loss] * scale)
    return np.maximum(ratio, 1) ** -0.5 if loss == "huber" else 1 - np.square(np.minimum(ratio, 1))


def influence(loss: str, residuals: Floats, scale: float) -> tuple[Floats, Floats]:
    """How hard each weighted residual pulls, and how that changes with it."""
    trust = _trust(loss, residuals, scale)
    return residuals * trust**2, (trust == 1) * 1.0 if loss == "huber" else trust * (5 * trust - 4)


def scale_of(residuals: Floats, y: Floats) -> float:
    """From the median residual; never below rounding, even if most rows fit exactly."""
    return max(
        float(np.median(np.abs(residuals))) / _NORMAL_MAD, 1e-15 * float(np.abs(y).max()), 1e-300
    )


def reweighted(
    model: Model,
    columns: Floats,
    y: Floats,
    weights: Floats,
    theta: Floats,
    loss: str,
    sigma: float | None,
    tolerance: float = 1e-9,
) -> Floats:
    """Tukey's loss has many minima, so it starts from Huber's one."""
    for kind in ("huber", "tukey")[: 1 + (loss == "tukey")]:
        residuals, scale = (y - model.values(theta, columns)) * weights, 0.0
        for step in range(_STEPS):
            # With few rows the scale can swing to and fro for ever, so it is held in the end.
            scale = sigma or (scale_of(residuals, y * weights) if step < _STEPS // 5 else scale)
            trust = _trust(kind, residuals, scale)
            if np.count_nonzero(trust) <= theta.size:
                raise DataError("Tukey's loss rejects nearly every row. Check sigma, or use huber.")
            theta = model.solve(columns, y, weights * trust, theta)
            before, residuals = residuals, (y - model.values(theta, columns)) * weights
            if np.abs(residuals - before).max() <= tolerance * scale + 1e-14 * np.abs(y).max():
                break
        else:
            raise DataError(
                f"The {kind} fit does not converge. Try a simpler model or another loss."
            )
    return theta
