"""The verb `correlate`."""

from typing import Any

from senbiki.api.fits.variables import gather_variables
from senbiki.core.errors import require_fraction
from senbiki.fitting.correlation import Correlation, correlate_pairs


def correlate(
    x: Any = None, y: Any = None, *, data: Any = None, level: float = 0.95
) -> Correlation:
    """Give Pearson's correlation of two columns, with its interval and p-value.

    Parameters
    ----------
    x, y : array_like or str, optional
        The columns, or their names in `data`.
    data : frame, dict or path, optional
        The table that names refer to. One with two columns of numbers needs no names.
    level : float
        Of the interval.

    Returns
    -------
    Correlation

    Examples
    --------
    >>> import senbiki as sb
    >>> sb.correlate([0, 1, 2, 3], [0, 2, 4.5, 6]).headline
    'x and y correlate with r = 0.99586 (p = 0.0041).'
    """
    require_fraction("level", level, 0.95)
    return correlate_pairs(gather_variables(x, {"y": y}, data, single=True).rows, level)
