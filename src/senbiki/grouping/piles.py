"""Recognising a boundary that is only a pile of values at a column's limit."""

from dataclasses import replace

import numpy as np

from senbiki.core.arrays import Bools, Floats
from senbiki.core.phrases import number
from senbiki.grouping.cloud import build_cloud
from senbiki.grouping.evidence import Settings
from senbiki.grouping.judge import Judge
from senbiki.grouping.merging import Decision
from senbiki.tables.passes.chunks import Source

_MOST_ROWS = 2000


def pile_note(judge: Judge, decision: Decision, names: tuple[str, ...]) -> str | None:
    """Names the pile if the valley goes both without the pile's rows and without its column."""
    cloud = judge.cloud
    piles = {j: pile for j, steps in cloud.space.steps.items() if (pile := steps.pile) is not None}
    if not piles:
        return None
    sides = [cloud.rows_of(group, _MOST_ROWS) for group in (decision.first, decision.second)]
    values = cloud.sample.values[np.concatenate(sides)]
    second = np.arange(len(values)) >= sides[0].size
    heaped = values[:, list(piles)] == list(piles.values())
    imbalance = np.abs(heaped[second].mean(axis=0) - heaped[~second].mean(axis=0))
    best = int(imbalance.argmax())
    j, rest = list(piles)[best], ~heaped[:, best]
    settings = replace(judge.settings, criterion="valley")
    if (
        imbalance[best] < 0.3
        or _has_valley(np.delete(values, j, axis=1), second, settings)
        or _has_valley(values[rest], second[rest], settings)
    ):
        return None
    return f"the boundary is the pile of values at {number(piles[j])} in {names[j]!r}"


def _has_valley(values: Floats, second: Bools, settings: Settings) -> bool:
    if not values.size or second.all() or not second.any():
        return False
    cloud = build_cloud(Source(values, second.astype(np.int64)), 2, settings.seed)
    return Judge(cloud, settings)((0,), (1,), np.arange(2)).keeps(settings.alpha)
