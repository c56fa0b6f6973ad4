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
from senbiki.tables.parse.cells import is_frame
from senbiki.tables.validate import Data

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
    """Count and place the peaks of one column.

    Parameters
    ----------
    x : array, str, frame or path
        The values, their name in `data`, or a table with one column of numbers.
    data : frame or path, optional
        The table, where `x` is a name or is left out.
    columns, ignore : str or list of str, optional
        In place of a name in `x`: the column to use, or those to leave out.
    alpha : float, default 0.05
        The chance of finding several peaks on one hill.
    seed : int, default 0
        Fixes the jitter of ties.

    Returns
    -------
    Modes

    Examples
    --------
    >>> import senbiki as sb
    >>> sb.modes([*range(50), *range(200, 250)]).k
    2
    """
    require_fraction("alpha", alpha, 0.05)
    require_whole("seed", seed, 0, LARGEST_SEED)
    return find_modes(_column(x, data, columns, ignore), alpha, seed)


def biaverage(x: Any = None, *, data: Any = None) -> Floats:
    """Return the two points a ≤ b that minimise the mean of ((x − a)(x − b))².

    Parameters
    ----------
    x, data
        The column, as for `modes`. Missing values are skipped.

    Returns
    -------
    ndarray of shape (2,)

    Examples
    --------
    >>> import senbiki as sb
    >>> sb.biaverage([1, 1, 5, 5]).round(2).tolist()
    [1.0, 5.0]
    """
    return _points(lambda values, _: averages.biaverage(values)[0], x, 1, data)


def k_average(x: Any = None, k: int = 2, *, data: Any = None) -> Floats:
    """Return the k points aⱼ that minimise the mean of Π(x − aⱼ)², ascending.

    Parameters
    ----------
    x, data
        The column, as for `modes`. Missing values are skipped.
    k : int, default 2
        The number of points.

    Returns
    -------
    ndarray of shape (k,)

    Examples
    --------
    >>> import senbiki as sb
    >>> sb.k_average([1, 1, 4, 9, 9], 3).round(2).tolist()
    [1.0, 4.0, 9.0]
    """
    return _points(averages.k_average, x, k, data)


def principal_points(x: Any = None, k: int = 2, *, data: Any = None) -> Floats:
    """Return the k points of least mean squared distance (exact k-means), ascending.

    Parameters
    ----------
    x, data
        The column, as for `modes`. Missing values are skipped.
    k : int, default 2
        The number of points.

    Returns
    -------
    ndarray of shape (k,)

    Examples
    --------
    >>> import senbiki as sb
    >>> sb.principal_points([1, 2, 3, 10, 12], 2).round(2).tolist()
    [2.0, 11.0]
    """
    return _points(averages.principal_points, x, k, data)


def _column(x: Any, data: Any, columns: Names = None, ignore: Names = None) -> Data:
    if data is not None and x is not None and not isinstance(x, str):
        raise DataError("With data=, x names a column. Give a name, or leave data out.")
    chosen = x is not None and (data is not None or not is_frame(x))
    if chosen and (columns is not None or ignore is not None):
        raise DataError("x already chooses the column. Leave columns and ignore out.")
    return one_column(x, data, columns, ignore)


def _points(method: Callable[[Floats, int], Floats], x: Any, k: int, data: Any) -> Floats:
    require_whole("k", k, 1, MOST_POINTS)
    rows = _column(x, data)
    axis, values = rows.axes[0], rows.held.whole.column(0)
    if np.unique(values[: 10 * k]).size < k and (distinct := np.unique(values).size) < k:
        raise DataError(
            f"{axis.name!r} has only {counted(distinct, 'distinct value')}, too few for {k} "
            "points. Lower k."
        )
    return method(values, k) + float(axis.offset)
