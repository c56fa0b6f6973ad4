"""What every kind of model offers, and a model with its fitted values."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from senbiki.core.arrays import Floats


class Model(Protocol):
    """`theta` is in the model's own terms, and `columns` has a row for each x column."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def text(self) -> str: ...

    def values(self, theta: Floats, columns: Floats) -> Floats: ...

    def gradient(self, theta: Floats, columns: Floats) -> Floats:
        """Rows by parameters."""

    def for_user(self, theta: Floats, root: Floats) -> tuple[Floats, Floats]:
        """The parameters, and a root of their covariance, as the user knows them."""

    def solve(self, columns: Floats, y: Floats, weights: Floats, start: Floats | None) -> Floats:
        """Minimise Σ (weight·residual)²."""


@dataclass(frozen=True, slots=True, eq=False)
class Curve:
    """`root` times its own transpose is the covariance of `theta`."""

    model: Model
    theta: Floats
    root: Floats

    def __call__(self, columns: Floats) -> Floats:
        return self.model.values(self.theta, columns)

    def gradient(self, columns: Floats) -> Floats:
        return self.model.gradient(self.theta, columns)

    def error(self, columns: Floats) -> Floats:
        return lengths(self.gradient(columns) @ self.root)


def lengths(rows: Floats) -> Floats:
    """Of each row, even where its squares would overflow."""
    return np.hypot.reduce(rows, axis=1, initial=0)
