"""The verbs that describe one column."""

from collections.abc import Callable
from typing import Any

import numpy as np

from senbiki.api.arguments import Names, one_column
from senbiki.core.arrays import Floats
from senbiki.core.counter_rng import LARGEST_SEED
from senbiki.core.errors import DataError, require_fraction, require_whole
from senbiki.core.phrases import counted
from senbiki.modality import averages
from senbiki.modality.modes import Modes, find_modes

MOST_POINTS = 100


def modes(
    x: Any = None,
    *,
    data: Any = None,
    columns: Names = None,
    ignore: Names = None,
    alpha: float = 0.05,
    seed: int = 0,
) -> Modes:
    """Count and place the peaks of one column: an array, or a name with `data`."""
    require_fraction("alpha", alpha, 0.05)
    require_whole("seed", seed, 0, LARGEST_SEED)
    return find_modes(one_column(x, data, columns, ignore), alpha, seed)


def biaverage(x: Any = None, *, data: Any = None) -> Floats:
    """The two points a ≤ b that minimise the mean of ((x − a)(x − b))². Skips missing values."""
    return _points(lambda values, _: averages.biaverage(values)[0], x, 1, data)


def k_average(x: Any = None, k: int = 2, *, data: Any = None) -> Floats:
    """The k points aⱼ that minimise the mean of Π(x − aⱼ)², ascending. Skips missing values."""
    return _points(averages.k_average, x, k, data)


def principal_points(x: Any = None, k: int = 2, *, data: Any = None) -> Floats:
    """The k points of least mean squared distance (exact k-means). Skips missing values."""
    return _points(averages.principal_points, x, k, data)


def _points(method: Callable[[Floats, int], Floats], x: Any, k: int, data: Any) -> Floats:
    require_whole("k", k, 1, MOST_POINTS)
    rows = one_column(x, data)
    axis, values = rows.axes[0], rows.held.whole.column(0)
    if np.unique(values[: 10 * k]).size < k and (distinct := np.unique(values).size) < k:
        raise DataError(
            f"{axis.name!r} has only {counted(distinct, 'distinct value')}, too few for {k} "
            "points. Lower k."
        )
    return method(values, k) + float(axis.offset)
