"""What a reader should know beside a verdict: the columns behind it, and doubts about the input."""

import re

import numpy as np

from senbiki.core.arrays import Bools, Floats, squares_between
from senbiki.core.phrases import number, quoted
from senbiki.grouping.pairtest.projection import ValleyTest
from senbiki.grouping.partition.agglomeration import Decision
from senbiki.grouping.prepare.prepared import PreparedData
from senbiki.modality.robust import AMPLE_ROWS
from senbiki.modality.ties import tie_notes
from senbiki.modality.verdict import decide
from senbiki.tables.passes.chunks import Source
from senbiki.tables.validate import Data

_MOST_NAMED = 10
_LEAST_SHARE = 0.02
_PAIRED_ROWS = 300
_MAP = re.compile(r"(?i)(?<![a-z])(?:umap|t[-_]?sne)(?![a-z])")


def feature_contributions(prepared: PreparedData, decision: Decision) -> dict[int, float]:
    """Return the chief columns, each with its share of the squared distance across the boundary."""
    groups, basis = (decision.first, decision.second), prepared.preprocessor.basis
    if decision.result.curved:
        a, b = (prepared.imputed[prepared.rows_of(group, _PAIRED_ROWS)] for group in groups)
        weights = steps = a - b[squares_between(a, b).argmin(axis=1)]
    else:
        steps = np.diff(prepared.centres(prepared.classes(*groups)[:-1])[:2], axis=0)
        weights = steps @ prepared.precision
    if basis is not None:
        steps, weights = steps @ basis.T, weights @ basis.T
    parts = np.abs(steps * weights).sum(axis=0)
    shares = parts / (parts.sum() or 1.0)
    ranked = np.argsort(-shares, kind="stable")[:_MOST_NAMED]
    chief = ranked[shares[ranked] >= min(_LEAST_SHARE, shares.max() / 2)]
    return {int(prepared.preprocessor.columns[j]): float(shares[j]) for j in chief}


def point_mass(test: ValleyTest, decision: Decision, names: tuple[str, ...]) -> str | None:
    """Name a point mass if the valley vanishes both without its rows and without its column."""
    prepared, ties = test.prepared, test.prepared.preprocessor.ties
    masses = {j: mass for j in ties if (mass := ties[j].point_mass) is not None}
    if not masses:
        return None

    def has_valley(values: Floats, second: Bools) -> bool:
        if not values.size or second.all() or not second.any():
            return False
        retest = test.on(Source(values, second.astype(np.int64)), 2)
        return decide(retest((0,), (1,), np.arange(2)), decision.level) == "separate"

    sides = [prepared.rows_of(group, AMPLE_ROWS) for group in (decision.first, decision.second)]
    values = prepared.sample.values[np.concatenate(sides)]
    second = np.arange(len(values)) >= sides[0].size
    on_mass = values[:, list(masses)] == list(masses.values())
    imbalance = np.abs(on_mass[second].mean(axis=0) - on_mass[~second].mean(axis=0))
    j, rest = list(masses)[imbalance.argmax()], ~on_mass[:, imbalance.argmax()]
    without = (np.delete(values, j, axis=1), second), (values[rest], second[rest])
    if imbalance.max() < 0.3 or any(has_valley(*rows) for rows in without):
        return None
    return f"the pile of values at {number(masses[j])} in {names[j]!r}"


def caveats(prepared: PreparedData, data: Data) -> list[str]:
    assert data.labels is not None
    ties = {data.inputs.columns[j]: column for j, column in prepared.preprocessor.ties.items()}
    found = tie_notes(prepared.sample.copies.rows.size, ties)
    found += [
        f"The labels {quoted(names)} differ only in letter case or spacing, but are taken as "
        "different groups. If they are one, spell them alike."
        for names in data.labels.lookalikes()
    ]
    if any(_MAP.search(name) for name in data.inputs.columns):
        found.append(
            "These columns look like a UMAP or t-SNE map. Such maps invent valleys, so the verdict "
            "says little: give the columns that the map was made from, such as X_pca."
        )
    if (basis := prepared.preprocessor.basis) is not None:
        found.append(
            f"The valley test used the first {basis.shape[1]} principal components "
            f"of the {prepared.preprocessor.columns.size:,} columns."
        )
    return found
