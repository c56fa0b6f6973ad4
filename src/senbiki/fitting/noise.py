"""Noise models: what is known of the errors in the rows, and how residuals are whitened by it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats, length
from senbiki.core.phrases import number
from senbiki.fitting.observations import Observations, WeightedRows
from senbiki.tables.passes.deferred import Deferred, PerRow


@dataclass(frozen=True)
class Noise(ABC):
    """`sigma` is the standard deviation of a row of weight 1, if it is known.

    The data's `column` sets each row's weight, and `x_column` holds its error in x.
    """

    sigma: float | None = None
    column: int | None = None
    x_column: int | None = None

    def weights(self, read_column: Callable[[int], Floats]) -> Floats | None:
        """Return what whitens each residual, from 0 to 1; or None if all rows are alike."""
        return None if self.column is None else self._weights(read_column(self.column))

    def whiten(self, rows: Observations) -> WeightedRows:
        values, weights = rows.values, self.weights(rows.values.__getitem__)
        weights = np.ones(len(rows)) if weights is None else weights
        sigma_x = None if self.x_column is None else values[self.x_column]
        return WeightedRows(values[: rows.width], values[rows.width], weights, rows.y_unit, sigma_x)

    @abstractmethod
    def _weights(self, column: Floats) -> Floats: ...

    @abstractmethod
    def rss(self, residuals: PerRow, whitened_norm: float) -> float:
        """Return the residual sum of squares that a result reports."""

    @abstractmethod
    def describe(self, scale: float) -> str:
        """Say where the size of the errors comes from."""


@dataclass(frozen=True)
class EstimatedNoise(Noise):
    """Scatter of unknown size: alike in all rows, or in relative weights up to `largest`."""

    largest: float = 1.0

    def _weights(self, column: Floats) -> Floats:
        return np.sqrt(column / self.largest)

    def rss(self, residuals: PerRow, whitened_norm: float) -> float:
        return whitened_norm * whitened_norm * self.largest

    def describe(self, scale: float) -> str:
        size = "with relative weights" if self.column else f"standard deviation {number(scale, 3)}"
        return f"from the scatter about the fit ({size})"


@dataclass(frozen=True)
class KnownNoise(Noise):
    """Given standard deviations of y, of which `sigma` is the least, and perhaps of x."""

    sigma: float

    def _weights(self, column: Floats) -> Floats:
        return self.sigma / column

    def rss(self, residuals: PerRow, whitened_norm: float) -> float:
        norm = whitened_norm
        if self.column or self.x_column:
            norm = residuals.length if isinstance(residuals, Deferred) else length(residuals)
        return norm * norm

    def describe(self, scale: float) -> str:
        return "from the given σ, not rescaled"
