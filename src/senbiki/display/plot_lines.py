"""Pictures of a line through data."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.typing import ColorType

from senbiki.choices.result import Choices
from senbiki.core.arrays import Floats
from senbiki.display.style import BLUE, DARK, RED, Inches, caption, colour
from senbiki.fitting.correlation import Correlation
from senbiki.fitting.grouped import Fits
from senbiki.fitting.result import Fit
from senbiki.tables.parse.columns import Axis

_MOST_ERROR_BARS = 1000
_MOST_OVERLAID = 7
_MOST_PANELS = 96


def draw_fit(figure: FigureBase, fit: Fit) -> Inches:
    top, bottom = _panels(figure, fit)
    x = _draw(
        top,
        bottom,
        fit,
        BLUE,
        RED,
        "fitted curve" if len(fit.params) > 2 or fit.profile else "fitted line",
    )
    if fit.width == 1 and np.isfinite(fit.root).all():
        grid = _grid(x, top)
        line, half = fit.curve(grid[None]), fit.half_band(grid[None], 0.95)
        shade = {"color": RED, "alpha": 0.25, "lw": 0}
        top.fill_between(grid, line - half, line + half, label="95% confidence band", **shade)  # type: ignore[arg-type]
        bottom.fill_between(grid, -half, half, **shade)  # type: ignore[arg-type]
        if fit.weights is None:
            half = fit.half_band(grid[None], 0.95, fit.noise)
            top.plot(grid, line - half, ":", color=DARK, lw=0.8, label="95% prediction band")
            top.plot(grid, line + half, ":", color=DARK, lw=0.8)
    shown = f"{x.size:,} of {fit.inputs.rows:,} points" if x.size < fit.inputs.rows else None
    top.legend(loc="best", title=shown)
    return 6.4, 5.2


def draw_fits(figure: FigureBase, fits: Fits) -> Inches:
    first = next(iter(fits.values()))
    if len(fits) <= _MOST_OVERLAID:
        top, bottom = _panels(figure, first)
        for i, (key, fit) in enumerate(fits.items()):
            _draw(
                top,
                bottom,
                fit,
                colour(i, len(fits)),
                colour(i, len(fits)),
                f" {caption(str(key), 24)}",
            )
        top.legend(loc="best", title=caption(fits.by, 24))
        return 6.4, 5.2
    shown = list(fits.items())[:_MOST_PANELS]
    columns = min(math.ceil(math.sqrt(1.5 * len(shown))), 12)
    rows = math.ceil(len(shown) / columns)
    for place, (key, fit) in enumerate(shown):
        axes = figure.add_subplot(rows, columns, place + 1)
        _scale(axes, fit)
        _draw(axes, None, fit, BLUE, RED, None)
        axes.set_title(caption(str(key), 16), fontsize=8, pad=2)
        axes.tick_params(labelsize=6, labelbottom=place >= len(shown) - columns)
        axes.minorticks_off()
    more = f" (the first {len(shown)} of {len(fits):,} fits)" * (len(shown) < len(fits))
    figure.supxlabel(_x_title(first) + more, fontsize=9)
    figure.supylabel(_title(first.points.axes[first.width]), fontsize=9)
    return max(1.35 * columns, 6.4), 1.1 * rows + 1.2


def draw_correlation(figure: FigureBase, correlation: Correlation) -> Inches:
    axes = figure.subplots()
    x, y = correlation.points.values
    _points(axes, x, y, BLUE)
    x_axis, y_axis = correlation.points.axes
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


def _panels(figure: FigureBase, fit: Fit) -> tuple[Axes, Axes]:
    top, bottom = figure.subplots(2, 1, sharex=True, height_ratios=[3, 1])
    _scale(top, fit)
    top.set_ylabel(_title(fit.points.axes[fit.width]))
    bottom.axhline(0, color=DARK, linewidth=0.8)
    bottom.set(xlabel=_x_title(fit), ylabel="residual")
    return top, bottom


def _scale(axes: Axes, fit: Fit) -> None:
    """A curve over a series of dilutions is drawn against their logarithm."""
    x = fit.points.values[0]
    crowded = x.min() >= 0 and 0 < np.median(x) < x.max() / 8
    if fit.width == 1 and fit.profile and crowded:
        least = x[x > 0].min()
        axes.set_xscale(
            *(["log"] if x.all() else ["symlog"]), **({} if x.all() else {"linthresh": least})
        )


def _grid(x: Floats, axes: Axes) -> Floats:
    scale = axes.xaxis.get_transform()
    low, high = scale.transform(np.array([x.min(), x.max()]))
    return scale.inverted().transform(np.linspace(low, high, 500))


def _draw(
    top: Axes, bottom: Axes | None, fit: Fit, ink: ColorType, line_ink: ColorType, label: str | None
) -> Floats:
    """With several x columns, the fitted value stands in for x. Returns the x that was used."""
    values = fit.points.values
    y, fitted = values[fit.width], fit.curve(values[: fit.width])
    x = values[0] if fit.width == 1 else fitted
    sigma = sigma_x = None
    if fit.sigma_given:
        weighted = len(values) > fit.width + 1 + fit.x_errors
        sigma = values[fit.width + 1] if weighted else np.full(x.size, fit.noise)
        sigma_x = values[-1] if fit.x_errors else None
    _points(top, x, y, ink, sigma, sigma_x)
    if bottom is not None:
        _points(bottom, x, y - fitted, ink, sigma)
    grid = _grid(x, top)
    line = fit.curve(grid[None]) if fit.width == 1 else grid
    top.plot(grid, line, color=line_ink, linewidth=1.2, label=label, zorder=3)
    return x


def _x_title(fit: Fit) -> str:
    return _title(fit.points.axes[0]) if fit.width == 1 else "fitted value"


def _title(axis: Axis) -> str:
    return caption(f"{axis.title} − {axis.offset}" if axis.offset else axis.title, 60)


def _points(
    axes: Axes,
    x: Floats,
    y: Floats,
    ink: ColorType,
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
        color=ink,
        markersize=size,
        markeredgewidth=0,
        elinewidth=0.8,
        alpha=alpha,
        rasterized=many,
    )
