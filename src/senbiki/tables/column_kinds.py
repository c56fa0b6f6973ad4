"""Telling measurements from identifiers and codes, by their values."""

import re

import numpy as np

from senbiki.core.arrays import Floats, Ints

_MOST_LEVELS = 10
# There may be more clusters or sites, numbered from the start or in blocks.
MOST_NUMBERED_LEVELS = 50
_ROWS_FOR_A_LEVEL = 5
_FEWEST_IDENTIFIERS = 20
# In standard deviations of the count that chance would give.
_SIGNIFICANT = 3.7

# Such a name settles values that could be either. The second kind may name a measurement too.
_ID_NAME = re.compile(r"(?i)(?:.*[ _.])?(?:p?id|mrn)|(?-i:.*[a-z]I[dD])|subject|patient")
_COUNTER_NAME = re.compile(
    r"(?i)(?:.*[ _.])?(?:idx|index|row|no\.?|nr|number|obs)|#|番号|column1|unnamed: 0"
)


def is_whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all())


def is_code(levels: Floats, counts: Ints) -> bool:
    """Say whether a column's ascending distinct values, each seen so often, are categories."""
    if levels.size < 2 or counts.sum() < _ROWS_FOR_A_LEVEL * levels.size:
        return False
    steps = np.diff(levels)
    numbered = abs(levels[0]) <= 1 and steps.max() == 1
    # Unlike categories, a measurement lies on an even grid and thins out into a tail.
    many = is_whole(levels) and (numbered or steps.max() > 10 * steps.min()) and counts.min() > 2
    many = many and levels.size <= MOST_NUMBERED_LEVELS
    return bool(levels.size <= _MOST_LEVELS or many)


def is_identifier(values: Floats, name: str, designed: bool = False, long: bool = False) -> bool:
    """Say whether numbers were handed out, one to a row or to a subject, rather than measured.

    Where columns may be `designed`, evenly spaced or replicated values need an identifier's name.
    With `long`, distinct numbers that are all of the same great length count too.
    """
    if values.size < 3 or not is_whole(values):
        return False
    levels, counts = np.unique(values, return_counts=True)
    distinct, consecutive = levels.size == values.size, np.ptp(levels) == levels.size - 1
    if _ID_NAME.fullmatch(name) and (distinct or levels.size >= _FEWEST_IDENTIFIERS):
        return True
    if _COUNTER_NAME.fullmatch(name) and distinct and np.ptp(levels) < 20 * levels.size:
        return True
    if designed and (consecutive or not distinct or np.ptp(np.diff(levels)) == 0):
        return False
    if distinct and (consecutive or (long and _have_one_length(levels))):
        return True
    if levels.size < _FEWEST_IDENTIFIERS:
        return distinct and levels.size >= 8 and bool(np.mean(np.diff(levels) == 1) > 0.8)
    return (not distinct and not np.ptp(counts)) or _repeat_too_evenly(levels, counts)


def _have_one_length(levels: Floats) -> bool:
    return bool(levels[0] >= 1e6 and int(np.log10(levels[0])) == int(np.log10(levels[-1])))


def _repeat_too_evenly(levels: Floats, counts: Ints) -> bool:
    """Test whether neighbouring integers occur more equally often than any measurement's would.

    However a measurement is distributed, two neighbours split their rows like tosses of a coin.
    """
    adjacent = np.diff(levels) == 1
    lone = np.r_[counts[np.r_[~adjacent, True]], counts[np.r_[True, ~adjacent]]]
    first, second = counts[:-1][adjacent], counts[1:][adjacent]
    totals, differences = np.r_[first + second, lone], np.r_[first - second, lone]
    chi2 = np.sum(differences**2 / totals)
    # Each term has mean 1 and variance 2(1 − 1/n), and shares a count with its neighbours.
    variance = 3 * np.sum(1 - 1 / totals)
    return bool(totals.size - chi2 > _SIGNIFICANT * np.sqrt(variance))
