"""Errors in x as well as y: York's line, and orthogonal distance for any other model.

Each point is moved to its likeliest place on the curve, and the curve fitted to its tangent there.
"""

from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.fitting.models.base import Model

_STEPS = 2000


@dataclass(frozen=True, slots=True, eq=False)
class Tangents:
    """The least-squares problem that has the same minimum, cost and errors."""

    columns: Floats
    y: Floats
    weights: Floats


def orthogonal(
    model: Model,
    x: Floats,
    y: Floats,
    sigma_x: Floats,
    weights: Floats,
    sigma: float,
    theta: Floats,
) -> tuple[Floats, Tangents]:
    """y has the error `sigma`/`weights`."""
    sigma_y, shift, pace, last = sigma / weights, np.zeros(x.size), 1.0, np.inf
    step = np.maximum(1e-3 * sigma_x, 1e-9 * np.abs(x)) + 1e-300
    for _ in range(_STEPS):
        place = x + shift
        behind, here, ahead = (model.values(theta, (place + k * step)[None]) for k in (-1, 0, 1))
        slope = np.nan_to_num(
            (ahead - behind) / ((place + step) - (place - step)), posinf=0, neginf=0
        )
        spread = np.hypot(sigma_y, slope * sigma_x)
        tangents = Tangents(place[None], y + slope * shift, sigma / spread)
        theta = theta + pace * (
            model.solve(tangents.columns, tangents.y, tangents.weights, theta) - theta
        )
        fitted = model.values(theta, tangents.columns)
        wanted = (tangents.y - fitted) / spread * (slope * sigma_x / spread) * sigma_x
        change = max(
            np.abs((fitted - here) / spread).max(),
            np.abs((wanted - shift) / np.where(sigma_x > 0, sigma_x, np.inf)).max(),
        )
        if change <= 1e-10 * pace or (change >= last and change < 1e-6):
            return theta, tangents
        pace = max(pace / 2, 0.02) if change > last else min(1.1 * pace, 1)
        moved = shift + pace * (wanted - shift)
        shift, last = (
            np.where(np.isfinite(model.values(theta, (x + moved)[None])), moved, shift),
            change,
        )
    raise DataError(
        "The fit with errors in x does not converge: they may be as large as the curve's features. "
        "Check sigma_x, or try a simpler model."
    )
