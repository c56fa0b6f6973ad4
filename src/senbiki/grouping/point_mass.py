"""Recognising a boundary that is only a pile of values at a column's limit."""

from dataclasses import replace

import numpy as np

from senbiki.core.arrays import Bools, Floats
from senbiki.core.phrases import number
from senbiki.grouping.pairtest.evidence import Settings
from senbiki.grouping.pairtest.projection import Judge
from senbiki.grouping.partition.agglomeration import Decision
from senbiki.grouping.prepare.prepared import prepare
from senbiki.tables.passes.chunks import Source

_MOST_ROWS = 2000


def point_mass_note(judge: Judge, decision: Decision, names: tuple[str, ...]) -> str | None:
    """Names the pile if the valley goes both without the pile's rows and without its column."""
    prepared = judge.prepared
    point_masses = {
        j: point_mass
        for j, steps in prepared.preprocessor.steps.items()
        if (point_mass := steps.point_mass) is not None
    }
    if not point_masses:
        return None
    sides = [prepared.rows_of(group, _MOST_ROWS) for group in (decision.first, decision.second)]
    values = prepared.sample.values[np.concatenate(sides)]
    second = np.arange(len(values)) >= sides[0].size
    heaped = values[:, list(point_masses)] == list(point_masses.values())
    imbalance = np.abs(heaped[second].mean(axis=0) - heaped[~second].mean(axis=0))
    best = int(imbalance.argmax())
    j, rest = list(point_masses)[best], ~heaped[:, best]
    settings = replace(judge.settings, criterion="valley")
    if (
        imbalance[best] < 0.3
        or _has_valley(np.delete(values, j, axis=1), second, settings)
        or _has_valley(values[rest], second[rest], settings)
    ):
        return None
    return f"the boundary is the pile of values at {number(point_masses[j])} in {names[j]!r}"


def _has_valley(values: Floats, second: Bools, settings: Settings) -> bool:
    if not values.size or second.all() or not second.any():
        return False
    prepared = prepare(Source(values, second.astype(np.int64)), 2, settings.seed)
    return Judge(prepared, settings)((0,), (1,), np.arange(2)).keeps(settings.alpha)
