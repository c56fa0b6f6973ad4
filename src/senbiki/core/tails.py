"""Tail areas. `dof=None` means that the errors are known, so the normal applies."""

import math
import sys

from scipy import special

# A p-value too small for a float is still not zero.
_LEAST = sys.float_info.min


def two_sided(value: float, error: float, dof: int | None) -> float:
    if math.isnan(error) or value == error == 0:
        return math.nan
    ratio = -abs(float(value)) / float(error) if error else -math.inf
    return max(2 * float(special.ndtr(ratio) if dof is None else special.stdtr(dof, ratio)), _LEAST)


def critical_value(level: float, dof: int | None) -> float:
    """Return how many standard errors an interval extends on each side."""
    upper = (1 + level) / 2
    return float(special.ndtri(upper) if dof is None else special.stdtrit(dof, upper))


def chi2_tail(chi2: float, dof: int) -> float:
    return max(float(special.chdtrc(dof, chi2)), _LEAST) if dof else math.nan
