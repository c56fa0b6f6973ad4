"""The points that a result keeps for its picture and its checks."""

from dataclasses import dataclass

from senbiki.core.arrays import Floats, Ints, frozen
from senbiki.tables.parse.columns import Axis
from senbiki.tables.validate import Data


@dataclass(frozen=True, slots=True, eq=False)
class Points:
    """A copy of the input `rows`: all, or a scattered choice. `values` has a row for each axis."""

    axes: tuple[Axis, ...]
    values: Floats
    rows: Ints


def pick_points(data: Data) -> Points:
    values, rows = data.source.preview()
    return Points(data.axes, frozen(values.T), rows)
