"""The plain least-squares line, by a quicker way than other models take."""

import math

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.core.results.base import Inputs
from senbiki.fitting.assemble import assemble
from senbiki.fitting.models.design import Design
from senbiki.fitting.observations import Observations
from senbiki.fitting.result import Fit
from senbiki.fitting.solvers.line import Line, Pairs, solve_line
from senbiki.tables.parse.columns import Axis
from senbiki.tables.passes.chunks import Source
from senbiki.tables.passes.deferred import PerRow
from senbiki.tables.validate import Data

_BARE_AXES = Axis("x"), Axis("y")


def quick_line(x: Floats, y: Floats) -> Fit | None:
    """For two bare arrays, whose first pass shows whether they need checking; None if they do."""
    source, inputs = Source([x, y]), Inputs(("x", "y"), x.size)
    pairs = Pairs.of(data := Data(source, _BARE_AXES, (1.0, 1.0), None, inputs))
    with np.errstate(all="ignore"):
        moments = pairs.moments()
    (x_scatter, _), (_, y_scatter) = moments.scatter.tolist()
    if 1e-100 < x_scatter < 1e100 and 1e-100 < y_scatter < 1e100:
        return _of_line(Observations(data, 1), *solve_line(pairs, moments))
    return None


def fit_line(rows: Observations) -> Fit:
    if len(rows) < 2:
        raise DataError("A line needs two complete rows, and there is only one. Add more.")
    pairs = Pairs.of(rows.data, rows.scaled if rows.weighted else None)
    return _of_line(rows, *solve_line(pairs, pairs.moments()))


def _of_line(rows: Observations, line: Line, residuals: PerRow) -> Fit:
    data = rows.data
    (x_axis, y_axis), (x_unit, y_unit) = data.axes[:2], data.units[:2]
    slope, width = line.slope + line.slope_rest, math.sqrt(line.x_scatter)
    zero = -x_axis.offset / x_unit
    params = slope * y_unit / x_unit, line.height(zero) * y_unit + y_axis.offset
    errors = 1 / x_unit / width, line.spread(zero)
    return assemble(
        rows,
        Design((x_axis,), np.array([line.anchor[0] * x_unit]), np.array([x_unit]), y_axis.offset),
        np.array([(line.anchor[1] + line.level) * y_unit, slope * y_unit]),
        np.array([[1 / math.sqrt(line.weight), -line.centre / width], [0, 1 / width]]),
        residuals,
        math.sqrt(line.misfit) * y_unit,
        math.sqrt(line.y_scatter) * y_unit,
        exact=(params, errors),
        r=line.r if len(rows) > 2 else math.nan,
    )
