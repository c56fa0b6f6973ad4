"""Which columns carry a boundary."""

import numpy as np

from senbiki.core.arrays import Floats, squares_between
from senbiki.grouping.prepare.prepared import Group, PreparedData

_MOST_NAMED = 10
_LEAST_SHARE = 0.02
_MOST_ROWS = 300


def feature_contributions(
    prepared: PreparedData, first: Group, second: Group, curved: bool
) -> dict[int, float]:
    """The chief columns, each with its share of the squared distance across the boundary."""
    basis = prepared.preprocessor.basis
    if curved:
        a, b = (prepared.imputed[prepared.rows_of(group, _MOST_ROWS)] for group in (first, second))
        steps = a - b[squares_between(a, b).argmin(axis=1)]
    else:
        steps = (_centre(prepared, second) - _centre(prepared, first))[None]
    weights = steps if curved else steps @ prepared.precision
    if basis is not None:
        steps, weights = steps @ basis.T, weights @ basis.T
    parts = np.abs(steps * weights).sum(axis=0)
    shares = parts / (parts.sum() or 1.0)
    ranked = np.argsort(-shares, kind="stable")[:_MOST_NAMED]
    chief = ranked[shares[ranked] >= min(_LEAST_SHARE, shares.max() / 2)]
    return {int(prepared.preprocessor.columns[j]): float(shares[j]) for j in chief}


def _centre(prepared: PreparedData, group: Group) -> Floats:
    return np.average(
        prepared.means[list(group)], axis=0, weights=prepared.sample.sizes[list(group)]
    )
