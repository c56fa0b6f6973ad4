"""The rows of a fit: as they were validated, as weighted arrays, and as the few a result keeps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from senbiki.core.arrays import Floats, Ints, frozen, length
from senbiki.core.results.base import Inputs
from senbiki.tables.indicators import Indicator
from senbiki.tables.parse.columns import Axis
from senbiki.tables.passes.chunks import Chunked, Source
from senbiki.tables.validate import Data


class Points(NamedTuple):
    """A copy of the input `rows` (all, or an even choice), kept for pictures and diagnostics.

    `values` has a row for each axis, and the first `width` of them are x.
    """

    axes: tuple[Axis, ...]
    width: int
    values: Floats
    rows: Ints

    @property
    def columns(self) -> Floats:
        return self.values[: self.width]

    @property
    def y(self) -> Floats:
        return self.values[self.width]

    @property
    def y_axis(self) -> Axis:
        return self.axes[self.width]


class WeightedRows(NamedTuple):
    """Rows in memory, whose residuals are whitened by multiplying them by `weights`.

    `columns` has a row for each x. Dividing y by `unit` keeps its squares from overflowing.
    """

    columns: Floats
    y: Floats
    weights: Floats
    unit: float
    sigma_x: Floats | None = None

    def take(self, rows: Ints | slice) -> "WeightedRows":
        sigma_x = None if self.sigma_x is None else self.sigma_x[rows]
        columns, y, weights = self.columns[:, rows], self.y[rows], self.weights[rows]
        return WeightedRows(columns, y, weights, self.unit, sigma_x)

    def reweighted(self, factors: Floats) -> "WeightedRows":
        return self._replace(weights=self.weights * factors)

    def total_norm(self) -> float:
        """Return the root of the weighted sum of squares of y about its mean."""
        centred, squares = self.y - self.y[0], self.weights * self.weights
        centred -= centred @ squares / squares.sum()
        centred *= self.weights
        return length(centred)


@dataclass(frozen=True, eq=False)
class Observations:
    """`data` holds `width` x columns, then y, then any columns that describe the noise.

    `indicators` says which of the x columns were made from text.
    """

    data: Data
    width: int
    indicators: Mapping[str, Indicator] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.data.inputs.rows

    @property
    def y_unit(self) -> float:
        return self.data.units[self.width]

    @cached_property
    def values(self) -> Floats:
        """A copy in memory, with a row for each column."""
        return self.data.held.whole.columns()

    @cached_property
    def points(self) -> Points:
        values, rows = self.data.source.preview()
        return Points(self.data.axes, self.width, frozen(values.T), rows)

    @property
    def beyond_points(self) -> Chunked | None:
        """All the rows, if the `points` are only a sample of them."""
        return self.data.source if self.points.rows.size < len(self) else None

    def among(self, rows: Ints) -> "Observations":
        """Return some of the usable rows as a table of their own."""
        data, values = self.data, self.values.take(rows, axis=1)
        inputs = Inputs(data.inputs.columns, rows.size)
        own = Data(Source(values.T), data.axes, data.units, None, inputs)
        part = Observations(own, self.width, self.indicators)
        points = Points(data.axes, self.width, frozen(values), data.held.whole.input_rows(rows))
        vars(part).update(values=values, points=points)
        return part
