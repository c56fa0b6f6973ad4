"""`plot`: the picture of any result."""

import io
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure, FigureBase

from senbiki.choices.result import Choices
from senbiki.core.errors import DataError
from senbiki.core.results.base import Result
from senbiki.display import plot_groups, plot_lines
from senbiki.display.style import Inches, caption
from senbiki.fitting.correlation import Correlation
from senbiki.fitting.grouped import Fits
from senbiki.fitting.result import Fit
from senbiki.grouping.audit import Audit
from senbiki.grouping.comparison import Comparison
from senbiki.grouping.split import Split
from senbiki.modality.modes import Modes

_JAPANESE_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "Meiryo", "IPAexGothic")
_DRAWERS: dict[type, Callable[[FigureBase, Any], Inches]] = {
    Fit: plot_lines.draw_fit,
    Fits: plot_lines.draw_fits,
    Choices: plot_lines.draw_choices,
    Correlation: plot_lines.draw_correlation,
    Split: plot_groups.draw_split,
    Audit: plot_groups.draw_audit,
    Comparison: plot_groups.draw_comparison,
    Modes: plot_groups.draw_modes,
}
# A page's pictures are drawn smaller, so that their text can be read on a phone.
_ON_A_PAGE = 0.8


class _Picture(Figure):
    def _repr_png_(self) -> bytes:
        """So that a notebook shows it, whether or not pyplot has been loaded."""
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()


def plot(result: Result, *more: Result) -> Figure:
    """Draw a result, or several side by side.

    Parameters
    ----------
    result, *more : Result
        What the verbs returned.

    Returns
    -------
    matplotlib.figure.Figure
        Save it with `savefig`. It is not known to pyplot.

    Examples
    --------
    >>> import senbiki as sb
    >>> figure = sb.plot(sb.fit([0, 1, 2, 3], [0, 2, 4.5, 6]))
    >>> figure.axes[0].get_ylabel()
    'y'
    """
    results = (result, *more)
    with _style():
        figure = _Picture(layout="constrained", dpi=130)
        panels = figure.subfigures(1, len(results), squeeze=False)[0] if more else [figure]
        sizes = []
        for panel, drawn in zip(panels, results, strict=True):
            if type(drawn) not in _DRAWERS:
                raise DataError(f"Cannot plot a {type(drawn).__name__}. Give the result of a verb.")
            sizes.append(_DRAWERS[type(drawn)](panel, drawn))
            panel.suptitle(caption(drawn.headline, int(12.3 * sizes[-1][0])), fontsize=10)
        figure.set_size_inches(sum(w for w, _ in sizes), max(h for _, h in sizes))
    return figure


def pictures_of(result: Result) -> list[tuple[str, Figure]]:
    """For a page, which has the headline and an audit's boundaries elsewhere."""
    if isinstance(result, Audit):
        stages = {"The given labels": False, "The groups": True}
        return [
            (title, _alone(partial(plot_groups.draw_stage, after=after), result))
            for title, after in stages.items()
            if after or not result.searched
        ]
    more = pictures_of(result.groups) if isinstance(result, Comparison) else []
    return [(result.headline, _alone(_DRAWERS[type(result)], result)), *more]


def _alone(draw: Callable[[FigureBase, Any], Inches], result: Result) -> Figure:
    with _style():
        width, height = draw(figure := Figure(layout="constrained", dpi=150), result)
        figure.set_size_inches(_ON_A_PAGE * width, max(_ON_A_PAGE * height, min(height, 4.5)))
    return figure


def _style() -> AbstractContextManager[None]:
    return rc_context(
        {
            "text.parse_math": False,  # a column's name is text, dollar signs and all
            "text.usetex": False,
            "font.family": _fonts(),
            "font.size": 9,
            "axes.titlesize": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
        }
    )


@cache
def _fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["sans-serif", *(name for name in _JAPANESE_FONTS if name in installed)]
