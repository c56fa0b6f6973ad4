"""The rows of a fit: its x columns, y, and what is known of their errors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from senbiki.core.arrays import Floats, Ints, frozen
from senbiki.core.results.base import Inputs
from senbiki.fitting.points import Points, pick_points
from senbiki.tables.parse.columns import Axis
from senbiki.tables.passes.chunks import Chunk, Source
from senbiki.tables.validate import Data


@dataclass(frozen=True, eq=False)
class Observations:
    """`data` holds `width` x columns, y, then σ or a weight if `weighted`, then σ of x if any.

    `sigma` is the least σ, or None if the errors are not known. `top_weight` is the greatest
    relative weight, which counts as 1.
    """

    data: Data
    width: int
    sigma: float | None = None
    weighted: bool = False
    relative: bool = False
    top_weight: float = 1.0

    @classmethod
    def of(
        cls, data: Data, width: int, sigma: float | None, weighted: bool, relative: bool
    ) -> "Observations":
        if weighted and not relative:
            sigma = data.source.extent(width + 1)[0]
        top = data.source.extent(width + 1)[1] if relative else 1.0
        return cls(data, width, sigma, weighted, relative, top)

    def __len__(self) -> int:
        return self.data.inputs.rows

    @property
    def y_axis(self) -> Axis:
        return self.data.axes[self.width]

    def scaled(self, spreads: Floats) -> Floats:
        """What residuals are multiplied by, given the column of σ or of weights; at most 1."""
        return np.sqrt(spreads / self.top_weight) if self.relative else (self.sigma or 1) / spreads

    def weights_of(self, chunk: Chunk) -> Floats | None:
        return self.scaled(chunk.column(self.width + 1)) if self.weighted else None

    @cached_property
    def _copy(self) -> Floats:
        return self.data.held.whole.columns()

    @property
    def columns(self) -> Floats:
        return self._copy[: self.width]

    @property
    def y(self) -> Floats:
        return self._copy[self.width]

    @cached_property
    def weights(self) -> Floats:
        return self.scaled(self._copy[self.width + 1]) if self.weighted else np.ones(len(self))

    @property
    def x_errors(self) -> bool:
        return len(self.data.axes) > self.width + 1 + self.weighted

    @property
    def sigma_x(self) -> Floats | None:
        return self._copy[-1] if self.x_errors else None

    @cached_property
    def points(self) -> Points:
        return pick_points(self.data)

    def among(self, rows: Ints) -> "Observations":
        """Some of the usable rows, as a table of their own."""
        data, values = self.data, self._copy.take(rows, axis=1)
        origins = data.held.whole.input_rows(rows)
        inputs = Inputs(data.inputs.columns, rows.size)
        own = Data(Source(values.T), data.axes, data.units, None, inputs)
        top = values[self.width + 1].max() if self.relative else 1.0
        part = Observations(own, self.width, self.sigma, self.weighted, self.relative, top)
        vars(part).update(_copy=values, points=Points(data.axes, frozen(values), origins))
        return part
