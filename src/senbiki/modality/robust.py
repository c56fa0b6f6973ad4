"""Robust summaries of sorted values: quartiles, and Tukey's (1977) fences for outliers."""

import numpy as np

from senbiki.core.arrays import Floats

Values = Floats | float
# Fewer distinct rows than this are outliers, and are not tested as a group.
FEWEST_ROWS = 5
# Work budget: a rough fit, such as a proposal or a principal axis, sees at most this many rows.
AMPLE_ROWS = 2000
QUARTILES = np.array([0.25, 0.5, 0.75])
IQR_PER_SD = 1.349


def quartiles(ascending: Floats) -> Floats:
    """Return the three quartiles of each column, each midway between its two nearest values."""
    ranks = QUARTILES * (len(ascending) - 1)
    return (ascending[np.floor(ranks).astype(int)] + ascending[np.ceil(ranks).astype(int)]) / 2


def fences(low: Values, high: Values, times: float, least: Values = 0) -> Floats:
    """Return the limits beyond which a value is an outlier, from a low and a high quantile.

    They lie `times` the range, or `times` × `least` if that is more, outside the quantiles. Where
    the range is zero there are none, because in such a column the rare values are the signal.
    """
    span = np.maximum(high - low, least)
    margin = np.where(span > 0, times * span, np.inf)
    return np.array([low - margin, high + margin])


def winsorised(values: Floats) -> Floats:
    """Clip each column's far values, where they are too few to be a group."""
    if len(values) < 4 * FEWEST_ROWS:
        return values
    ranks = [FEWEST_ROWS - 1, len(values) - FEWEST_ROWS]
    low, high = np.partition(values.T, ranks)[..., ranks].T
    return np.clip(values, *fences(low, high, 1 / 2))
