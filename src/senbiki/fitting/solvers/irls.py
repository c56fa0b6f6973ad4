"""M-estimation by iteratively reweighted least squares (Holland & Welsch 1977)."""

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.fitting.losses import Loss, mad_scale
from senbiki.fitting.models.base import Model
from senbiki.fitting.observations import WeightedRows
from senbiki.fitting.solvers.weighted import solve_weighted

_STEPS = 500


def reweighted_step(
    model: Model, loss: Loss, rows: WeightedRows, theta: Floats, standardised: Floats
) -> Floats:
    """Solve once, with the weights that the loss gives these standardised residuals."""
    weights = loss.weights(standardised)
    if np.count_nonzero(weights) <= model.free_count and not weights.all():
        raise DataError("Tukey's loss rejects nearly every row. Check sigma, or use huber.")
    return solve_weighted(model, rows.reweighted(weights), theta)


def solve_irls(
    model: Model,
    loss: Loss,
    rows: WeightedRows,
    theta: Floats,
    sigma: float | None,
    tolerance: float,
) -> Floats:
    """Stop once no residual moves by more than `tolerance` standard deviations."""
    residuals, scale = model.residuals(theta, rows), sigma or 0.0
    rounding = 1e-14 * np.abs(rows.y).max()
    for step in range(_STEPS):
        # With few rows the scale can swing to and fro for ever, so it is held in the end.
        if sigma is None and step < _STEPS // 5:
            scale = mad_scale(residuals, rows)
        theta = reweighted_step(model, loss, rows, theta, residuals / scale)
        before, residuals = residuals, model.residuals(theta, rows)
        if np.abs(residuals - before).max() <= tolerance * scale + rounding:
            return theta
    raise DataError(
        f"The fit by {loss.description} does not converge. Try a simpler model or another loss."
    )
