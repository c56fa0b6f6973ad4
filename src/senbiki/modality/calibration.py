"""From the valley statistic to a p-value, by its simulated tail on a flat score."""

import math

import numpy as np

STATISTICS = np.arange(-6, 17) / 4
# The greatest tail over four sample sizes, as benchmarks/calibration.py prints it.
_TAILS = np.array([
    0.999, 0.997, 0.993, 0.983, 0.964, 0.93, 0.871, 0.778, 0.642, 0.473, 0.324, 0.219, 0.14,
    0.0836, 0.0466, 0.0244, 0.012, 0.00541, 0.00219, 0.000677, 0.000161, 5.7e-05, 1.5e-05,
])  # fmt: skip
_LOG_TAILS = np.log(_TAILS)


def valley_pvalue(statistic: float) -> float:
    """Return the chance of so large a statistic on a flat score, the least favourable hill."""
    last = STATISTICS[-1]
    if statistic <= last:
        tail = math.exp(np.interp(statistic, STATISTICS, _LOG_TAILS, left=0.0))
    else:  # fall as one normal tail does; the lesser of two sides falls faster
        tail = _TAILS[-1] * math.erfc(statistic / math.sqrt(2)) / math.erfc(last / math.sqrt(2))
    return float(tail)


def critical_statistic(level: float) -> float:
    """Return the statistic whose p-value is `level`, or the table's last."""
    return float(np.interp(-math.log(level), -_LOG_TAILS, STATISTICS))
