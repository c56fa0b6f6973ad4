"""Pictures of a line between data. A score is always drawn pooled: by group, one hill looks two."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.typing import ColorType

from senbiki.core.arrays import Ints
from senbiki.core.phrases import counted, p_phrase
from senbiki.core.results.facts import Histogram
from senbiki.display.style import BLUE, DARK, GREY, ORANGE, RED, Inches, caption, colour
from senbiki.grouping.audit import Audit
from senbiki.grouping.boundary import Boundary, joined
from senbiki.grouping.comparison import Comparison
from senbiki.grouping.split import Split
from senbiki.grouping.view import View
from senbiki.modality.mixtures import Mixture
from senbiki.modality.modes import Modes

_PANEL_COLUMNS = 4
_MOST_PANELS = 32
_MOST_IN_LEGEND = 12


def draw_split(figure: FigureBase, split: Split) -> Inches:
    top, bottom = figure.subplots(2, 1)
    _boundary(top, split.boundary, (BLUE, ORANGE), legend=True)
    top.set(xlabel="held-out score (group medians at 0 and 1)", ylabel="rows")
    top.set_title("The valley test: each row scored by a direction that did not see it", loc="left")

    binned = _stack(bottom, split.histogram, (BLUE, ORANGE))
    _mixture(bottom, split.mixture_unequal, binned)
    bottom.plot(split.biaverage, [0, 0], "^", color=DARK, clip_on=False, label="biaverage")
    # The first group scores positive; reversing the axis puts it on the left in both panels.
    bottom.invert_xaxis()
    bottom.set(xlabel=f"{split.settings.score} discriminant score (axis reversed)", ylabel="rows")
    bottom.set_title("The published score, fitted on all rows", loc="left")
    _legend_above(bottom)
    return 6.4, 5.6


def draw_modes(figure: FigureBase, modes: Modes) -> Inches:
    axes = figure.subplots()
    _stack(axes, modes._histogram, (BLUE,))
    for i, cut in enumerate(modes.cuts):
        axes.axvline(cut, color=RED, linestyle="--", label=None if i else "valley")
    axes.plot(modes.locations, [0] * modes.k, "^", color=DARK, clip_on=False, label="peak")
    axes.set(xlabel=caption(modes._axis.title), ylabel="rows")
    _legend_above(axes)
    return 6.4, 4.0


def draw_audit(figure: FigureBase, audit: Audit) -> Inches:
    pairs = audit.weakest_first[:_MOST_PANELS]
    rows = math.ceil(len(pairs) / _PANEL_COLUMNS)
    heights = [4.2, 0.3 + 1.6 * rows]
    upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=heights)[:, 0]

    planes = upper.subplots(1, 1 if audit.searched else 2, sharex=True, sharey=True, squeeze=False)
    for axes, after in zip(planes[0, ::-1], (True, False), strict=False):
        _stage(axes, audit, after)
    planes[0, 0].set_ylabel(caption(audit._view.axes[1], 50))

    group_of = _group_of(audit)
    for place, pair in enumerate(pairs, 1):
        axes = lower.add_subplot(rows, min(len(pairs), _PANEL_COLUMNS), place)
        ends = [colour(group_of[side[0]], audit.k) for side in (pair.first, pair.second)]
        _boundary(axes, pair, ends if pair.kept else ("#777777", "#A5B4C4"), legend=False)
        between = caption(f"{joined(pair.first, 3)} | {joined(pair.second, 3)}", 34)
        axes.set_title(f"{between}\n{pair.verdict}, {p_phrase(pair.pvalue)}", fontsize=8)
        axes.set(xticks=[0, 1])
    if pairs:
        which = "each boundary" if len(pairs) == len(audit.pairs) else f"{len(pairs)} boundaries"
        key = "kept in colour, removed in grey; " * any(not pair.kept for pair in pairs)
        lower.suptitle(
            f"The score at {which}, pooled: {key}the palest rows belong to other groups", fontsize=9
        )
    return 7.5 if audit.searched else 10.0, sum(heights) + 0.4


def draw_stage(figure: FigureBase, audit: Audit, after: bool) -> Inches:
    _stage(axes := figure.subplots(), audit, after)
    axes.set_ylabel(caption(audit._view.axes[1], 50))
    return 5.2, 4.2


def _group_of(audit: Audit) -> dict[Any, int]:
    return {label: g for g, members in enumerate(audit.members) for label in members}


def _stage(axes: Axes, audit: Audit, after: bool) -> None:
    """The rows by their given labels, or by the groups that these were merged into."""
    if not after:
        _scatter(axes, audit._view, audit._view.pieces, [str(label) for label in audit.given])
        axes.set_title(f"Before: {counted(len(audit.given), 'label')}", loc="left")
        return
    groups = np.array([*map(_group_of(audit).get, audit.given), -1])[audit._view.pieces]
    names = [f"{g}: {counted(size, 'row')}" for g, size in enumerate(audit.sizes)]
    if not audit.searched:
        names = [f"{g}: {joined(members, 3)}" for g, members in enumerate(audit.members)]
        axes.set_title(f"After: {counted(audit.k, 'group')}", loc="left")
    _scatter(axes, audit._view, groups, names)


def draw_comparison(figure: FigureBase, comparison: Comparison) -> Inches:
    counts = np.arange(1, comparison.bic.size + 1)
    curves = [
        ("bic", "BIC", comparison.bic, None),
        ("eic", "EIC", comparison.eic, None),
        ("gap", "gap statistic", comparison.gap, comparison.gap_errors),
        ("wolfe", "Wolfe's p against one more", comparison.wolfe, None),
    ]
    for axes, (name, title, values, errors) in zip(figure.subplots(2, 2).flat, curves, strict=True):
        axes.errorbar(counts, values, errors, fmt="o-", color=BLUE, markersize=4, linewidth=1)
        axes.axvline(comparison.criteria[name], color=BLUE, alpha=0.25, lw=8, label="its choice")
        axes.axvline(comparison.groups.k, color=RED, linestyle="--", label="the valley test's")
        axes.set(xlabel="groups", ylabel=title)
        axes.locator_params(axis="x", integer=True)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return 7.5, 5.6


def _stack(
    axes: Axes, histogram: Histogram, colours: Sequence[ColorType], names: Sequence[str] = ()
) -> Histogram:
    binned = histogram.coarsened(70)
    base = np.zeros(binned.pooled.size)
    for i, (layer, ink) in enumerate(zip(binned.counts, colours, strict=True)):
        if layer.any():
            # A legend skips a label that starts with an underscore.
            name = f" {caption(names[i], 24)}" if names else None
            axes.stairs(base + layer, binned.edges, baseline=base, fill=True, color=ink, label=name)
        base = base + layer
    axes.stairs(base, binned.edges, color=DARK, linewidth=0.7)
    return binned


def _boundary(axes: Axes, boundary: Boundary, colours: Sequence[ColorType], legend: bool) -> None:
    if not boundary.histogram.pooled.any():
        axes.text(0.5, 0.5, "not testable", ha="center", transform=axes.transAxes, color=DARK)
        return
    names = joined(boundary.first), joined(boundary.second), "other rows"
    _stack(axes, boundary.histogram, (*colours, "#E2E2E2"), names)
    if boundary.kept:
        label = f"valley, {boundary.depth:.0%} deep"
        axes.axvline(boundary.position, color=RED, linestyle="--", linewidth=1.2, label=label)
    if legend:
        _legend_above(axes)


def _mixture(axes: Axes, mixture: Mixture, binned: Histogram) -> None:
    width = binned.edges[1] - binned.edges[0]
    if mixture.sds.min() > width / 10:
        grid = np.linspace(binned.edges[0], binned.edges[-1], 400)
        expected = mixture.density(grid) * width * binned.pooled.sum()
        label = f"two normals: {counted(mixture.modes, 'peak')}"
        axes.plot(grid, expected, color=DARK, linewidth=1, label=label)


def _legend_above(axes: Axes) -> None:
    axes.set_ylim(0, 1.18 * axes.get_ylim()[1])
    axes.legend(
        loc="upper center", ncols=4, fontsize=8, frameon=True, edgecolor="none", framealpha=1
    )


def _scatter(axes: Axes, view: View, groups: Ints, names: list[str]) -> None:
    size = float(np.clip(4000 / len(groups), 3, 16))
    for g in range(-1, len(names)):
        if (chosen := view.points[groups == g]).size:
            ink, name = (GREY, "noise") if g < 0 else (colour(g, len(names)), names[g])
            label = f" {caption(name, 28)}"
            axes.scatter(chosen[:, 0], chosen[:, 1], size, color=ink, linewidths=0, label=label)
    axes.set_xlabel(caption(view.axes[0], 50))
    if len(names) <= _MOST_IN_LEGEND:
        axes.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, -0.15),
            ncols=max(48 // (max(map(len, names)) + 6), 1),
            fontsize=8,
            markerscale=math.sqrt(24 / size),
            handletextpad=0,
            columnspacing=0.8,
        )
