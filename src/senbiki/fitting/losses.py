"""What a fit minimises: squares, the M-estimators of Huber and Tukey, or Theil and Sen's ranks."""

from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.fitting.observations import WeightedRows

# The tuning constants below keep this share of least squares' efficiency on normal errors.
EFFICIENCY = 0.95
_NORMAL_MAD = 0.6744897501960817


class Loss:
    """Least squares, and the base of the other losses. Residuals are in standard deviations."""

    description = "least squares"
    citation: str | None = None
    robust = False

    @property
    def stages(self) -> tuple["Loss", ...]:
        """The losses to minimise in turn, each from the minimum of the last."""
        return (self,)

    def fewest_rows(self, parameters: int) -> int:
        """Return how many rows the loss needs in order to estimate errors from the residuals."""
        return parameters + 2

    def weights(self, residuals: Floats) -> Floats:
        """Return the root of the IRLS weight, ψ(r)/r."""
        return np.ones(residuals.size)

    def psi(self, residuals: Floats) -> tuple[Floats, Floats]:
        """Return the loss's first and second derivatives, ψ and ψ′."""
        return residuals, np.ones(residuals.size)


class Huber(Loss):
    description, citation, robust = "Huber's loss", "Huber 1964", True
    tuning = 1.345

    def fewest_rows(self, parameters: int) -> int:
        # With fewer, half the rows fit exactly and the scatter seems to be nothing.
        return 2 * parameters + 1

    def weights(self, residuals: Floats) -> Floats:
        return np.maximum(np.abs(residuals) / self.tuning, 1) ** -0.5

    def psi(self, residuals: Floats) -> tuple[Floats, Floats]:
        psi = np.clip(residuals, -self.tuning, self.tuning)
        return psi, (psi == residuals) * 1.0


class Tukey(Huber):
    """The biweight. It has many minima, so it starts from Huber's one."""

    description, citation = "Tukey's loss", "Beaton & Tukey 1974"
    tuning = 4.685

    @property
    def stages(self) -> tuple[Loss, ...]:
        return Huber(), self

    def weights(self, residuals: Floats) -> Floats:
        return 1 - np.square(np.minimum(np.abs(residuals) / self.tuning, 1))

    def psi(self, residuals: Floats) -> tuple[Floats, Floats]:
        weights = self.weights(residuals)
        return residuals * weights**2, weights * (5 * weights - 4)


class TheilSen(Loss):
    """It has no ψ, and so needs a solver and errors of its own."""

    description, citation, robust = "Theil and Sen's median slope", "Sen 1968", True


LOSSES = {"squares": Loss(), "huber": Huber(), "tukey": Tukey(), "theil-sen": TheilSen()}


@dataclass(frozen=True, slots=True)
class Penalty:
    """`l1_share` of it is Σ|b|, and the rest Σb²/2. With no `strength`, one is cross-validated."""

    name: str
    l1_share: float
    citation: str
    strength: float | None = None


PENALTIES = {
    "ridge": Penalty("ridge", 0.0, "Hoerl & Kennard 1970"),
    "lasso": Penalty("lasso", 1.0, "Tibshirani 1996"),
    "elastic-net": Penalty("elastic-net", 0.5, "Zou & Hastie 2005"),
}


def mad_scale(residuals: Floats, rows: WeightedRows) -> float:
    """Estimate σ from the median absolute residual. It never falls below the rounding of y."""
    rounding = 1e-15 * float(np.abs(rows.y * rows.weights).max())
    return max(float(np.median(np.abs(residuals))) / _NORMAL_MAD, rounding, 1e-300)
