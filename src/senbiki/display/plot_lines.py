"""Pictures of a line through data."""

import math
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.typing import ColorType

from senbiki.choices.result import Choices
from senbiki.core.arrays import Floats
from senbiki.display.style import BLUE, DARK, RED, Inches, caption, colour
from senbiki.fitting.correlation import Correlation
from senbiki.fitting.grouped import Fits
from senbiki.fitting.inference.fitted import FittedModel
from senbiki.fitting.models.design import Design
from senbiki.fitting.observations import Points
from senbiki.fitting.result import Fit
from senbiki.tables.parse.columns import Axis

_MOST_ERROR_BARS = 1000
_MOST_OVERLAID = 7
_MOST_PANELS = 96


def draw_fit(figure: FigureBase, fit: Fit) -> Inches:
    fitted = fit._fitted
    top, bottom = _panels(figure, fitted)
    straight = isinstance(fitted.problem.model, Design) and len(fit.params) <= 2
    x = _draw(top, bottom, fitted, BLUE, RED, "fitted line" if straight else "fitted curve")
    if fitted.points.width == 1 and np.isfinite(fitted.factor).all():
        grid = _grid(x, top)
        line, half = fitted(grid[None]), fitted.half_band(grid[None], 0.95)
        shade: dict[str, Any] = {"color": RED, "alpha": 0.25, "lw": 0}
        top.fill_between(grid, line - half, line + half, label="95% confidence band", **shade)
        bottom.fill_between(grid, -half, half, **shade)
        if fitted.weights is None:
            half = fitted.half_band(grid[None], 0.95, fitted.scale)
            top.plot(grid, line - half, ":", color=DARK, lw=0.8, label="95% prediction band")
            top.plot(grid, line + half, ":", color=DARK, lw=0.8)
    shown = f"{x.size:,} of {fit.inputs.rows:,} points" if x.size < fit.inputs.rows else None
    top.legend(loc="best", title=shown)
    return 6.4, 5.2


def draw_fits(figure: FigureBase, fits: Fits) -> Inches:
    shown = [(str(key), fit._fitted) for key, fit in islice(fits.items(), _MOST_PANELS)]
    first = shown[0][1]
    if len(fits) <= _MOST_OVERLAID:
        top, bottom = _panels(figure, first)
        for i, (key, fitted) in enumerate(shown):
            own = colour(i, len(fits))
            _draw(top, bottom, fitted, own, own, f" {caption(key, 24)}")
        top.legend(loc="best", title=caption(fits.by, 24))
        return 6.4, 5.2
    columns = min(math.ceil(math.sqrt(1.5 * len(shown))), 12)
    rows = math.ceil(len(shown) / columns)
    for place, (key, fitted) in enumerate(shown):
        axes = figure.add_subplot(rows, columns, place + 1)
        _scale(axes, fitted)
        _draw(axes, None, fitted, BLUE, RED, None)
        axes.set_title(caption(key, 16), fontsize=8, pad=2)
        axes.tick_params(labelsize=6, labelbottom=place >= len(shown) - columns)
        axes.minorticks_off()
    more = f" (the first {len(shown)} of {len(fits):,} fits)" * (len(shown) < len(fits))
    figure.supxlabel(_x_title(first.points) + more, fontsize=9)
    figure.supylabel(_title(first.points.y_axis), fontsize=9)
    return max(1.35 * columns, 6.4), 1.1 * rows + 1.2


def draw_correlation(figure: FigureBase, correlation: Correlation) -> Inches:
    axes = figure.subplots()
    x, y = correlation._points.values
    _points(axes, x, y, BLUE)
    x_axis, y_axis = correlation._points.axes
    axes.set(xlabel=_title(x_axis), ylabel=_title(y_axis))
    return 6.4, 4.6


def draw_choices(figure: FigureBase, choices: Choices) -> Inches:
    axes, shown = figure.subplots(), choices._strongest()[::-1]
    effects, errors = (
        part[shown] * choices.scales[shown] for part in (choices.weights, choices.stderr)
    )
    known = bool(np.isfinite(errors).any())
    axes.errorbar(
        effects, range(shown.size), xerr=1.96 * errors if known else None, fmt="o", color=BLUE
    )
    axes.axvline(0, color=DARK, linewidth=0.8)
    axes.set_yticks(range(shown.size), [caption(choices.names[j], 40) for j in shown])
    axes.set_xlabel(
        "weight × a typical difference between candidates" + ", with its 95% interval" * known
    )
    return 6.4, 1.8 + 0.25 * shown.size


def _panels(figure: FigureBase, fitted: FittedModel) -> tuple[Axes, Axes]:
    top, bottom = figure.subplots(2, 1, sharex=True, height_ratios=[3, 1])
    _scale(top, fitted)
    top.set_ylabel(_title(fitted.points.y_axis))
    bottom.axhline(0, color=DARK, linewidth=0.8)
    bottom.set(xlabel=_x_title(fitted.points), ylabel="residual")
    return top, bottom


def _scale(axes: Axes, fitted: FittedModel) -> None:
    """Draw a curve over a series of dilutions against their logarithm."""
    x = fitted.points.values[0]
    crowded = x.min() >= 0 and 0 < np.median(x) < x.max() / 8
    if fitted.points.width == 1 and not fitted.model.is_linear and crowded:
        if x.all():
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=x[x > 0].min())


def _grid(x: Floats, axes: Axes) -> Floats:
    scale = axes.xaxis.get_transform()
    low, high = scale.transform(np.array([x.min(), x.max()]))
    return scale.inverted().transform(np.linspace(low, high, 500))


def _draw(
    top: Axes,
    bottom: Axes | None,
    fitted: FittedModel,
    point_colour: ColorType,
    line_colour: ColorType,
    label: str | None,
) -> Floats:
    """Return the x that was drawn: with several x columns, the fitted value stands in for it."""
    points, noise = fitted.points, fitted.problem.noise
    values = fitted(points.columns)
    x = points.values[0] if points.width == 1 else values
    sigma, sigma_x = None, points.values[noise.x_column] if noise.x_column else None
    if noise.sigma is not None:
        sigma = points.values[noise.column] if noise.column else np.full(x.size, noise.sigma)
    _points(top, x, points.y, point_colour, sigma, sigma_x)
    if bottom is not None:
        _points(bottom, x, points.y - values, point_colour, sigma)
    grid = _grid(x, top)
    line = fitted(grid[None]) if points.width == 1 else grid
    top.plot(grid, line, color=line_colour, linewidth=1.2, label=label, zorder=3)
    return x


def _x_title(points: Points) -> str:
    return _title(points.axes[0]) if points.width == 1 else "fitted value"


def _title(axis: Axis) -> str:
    return caption(f"{axis.title} − {axis.offset}" if axis.offset else axis.title, 60)


def _points(
    axes: Axes,
    x: Floats,
    y: Floats,
    point_colour: ColorType,
    sigma: Floats | None = None,
    sigma_x: Floats | None = None,
) -> None:
    many = x.size > _MOST_ERROR_BARS
    size, alpha = (1.5, 0.3) if many else (3, 0.7) if x.size > 100 else (4, 1)
    axes.errorbar(
        x,
        y,
        None if many else sigma,
        None if many else sigma_x,
        fmt="o",
        color=point_colour,
        markersize=size,
        markeredgewidth=0,
        elinewidth=0.8,
        alpha=alpha,
        rasterized=many,
    )
