"""Counting clock times on through midnight, so that 05:00 can come after 18:00."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Floats

_HOUR = np.timedelta64(1, "h")


def through_midnight(times: NDArray[Any]) -> NDArray[Any]:
    """Add whole days to the times of day that their order, or a gap among them, puts later."""
    present = np.flatnonzero(~np.isnat(times))
    hours = times[present] / _HOUR
    if hours.size < 3 or hours.max() >= 24 or np.abs(np.diff(hours)).max() < 12:
        return times
    newest_first = np.mean(np.diff(hours) < 0) > np.mean(np.diff(hours) > 0)
    order = slice(None, None, -1 if newest_first else 1)
    days = _of_one_series(hours[order])
    days = _of_one_night(hours[order]) if days is None else days
    if not days.any():
        return times
    later = times.copy()
    later[present[order]] += days * 24 * _HOUR
    return later


def _of_one_series(hours: Floats) -> NDArray[Any] | None:
    """Return each row's day if the clock only ever runs forward."""
    steps = np.diff(hours)
    midnights, within_day = steps < 0, steps[steps > 0]
    across = steps[midnights] + 24
    if not (across.size and within_day.size) or max(across.max(), within_day.max()) > 12:
        return None
    if across.size > 1 or hours[-1] >= hours[0]:
        # The same times recur, as they would if the series began afresh for each subject. Those
        # that begin at zero are most often durations, so they must be evenly spaced to run on.
        longest = 2 * within_day.max() if hours[0] else 1.1 * np.median(within_day)
        if max(across.max(), within_day.max()) > longest:
            return None
    return np.r_[0, np.cumsum(midnights)]


def _of_one_night(hours: Floats) -> NDArray[Any]:
    """Return each row's day if the times gather round midnight, as when repeated or shuffled."""
    distinct = np.unique(hours)
    gaps = np.diff(distinct)
    evening, across = distinct[gaps.argmax() + 1], distinct[0] + 24 - distinct[-1]
    in_order = np.mean(np.diff(hours) >= 0) > 0.7
    is_night = hours[0] >= evening if in_order else gaps.max() > 12
    return (hours < evening) * int(is_night and gaps.max() > 2 * across)
