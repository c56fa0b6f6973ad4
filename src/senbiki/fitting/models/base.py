"""What every kind of model offers to the solvers."""

from abc import ABC, abstractmethod

import numpy as np

from senbiki.core.arrays import Bools, Floats
from senbiki.fitting.observations import WeightedRows


class Model(ABC):
    """`theta` is in the model's own coordinates, and `columns` has a row for each x column."""

    @property
    @abstractmethod
    def free(self) -> Bools:
        """Which of the parameters are fitted."""

    @property
    @abstractmethod
    def is_linear(self) -> bool:
        """Whether the free parameters all enter linearly, and have no bounds."""

    @abstractmethod
    def values(self, theta: Floats, columns: Floats) -> Floats: ...

    @abstractmethod
    def jacobian(self, theta: Floats, columns: Floats) -> Floats:
        """Return the derivatives, as rows by parameters."""

    @abstractmethod
    def user_values(self, theta: Floats) -> Floats:
        """Return the parameters as the user knows them, in the order of their names."""

    @abstractmethod
    def user_factor(self, factor: Floats) -> Floats:
        """Carry a covariance factor of `theta` over to the user's parameters."""

    @property
    def free_count(self) -> int:
        return int(np.count_nonzero(self.free))

    def curves(self, rows: int) -> tuple[tuple[slice, ...], Bools]:
        """Return the rows of each curve, and which parameters the curves share."""
        return (slice(0, rows),), np.zeros_like(self.free)

    def at_bounds(self, theta: Floats) -> list[str]:
        """Name the free parameters that lie at a bound."""
        return []

    def residuals(self, theta: Floats, rows: WeightedRows) -> Floats:
        """Return the whitened residuals."""
        return (rows.y - self.values(theta, rows.columns)) * rows.weights
