"""Random starting values, of the sizes that the formula and the data suggest."""

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.formula.tape import play
from senbiki.fitting.models.dimensions import Dimension

_NEGATIVE_SHARE = 0.3
_LIKELY_POWERS = (0, 0, 1, 1, 1, -1, -1, 2, -2, -3)


def draw_values(
    dimension: Dimension,
    columns: Floats,
    y: Floats,
    bounds: tuple[float, float],
    count: int,
    rng: np.random.Generator,
) -> Floats:
    with np.errstate(all="ignore"):
        if dimension.powers is None:
            values = _of_unknown_dimension(columns, y, count, rng)
        else:
            values = _of_known_dimension(dimension, columns, y, count, rng)
        if dimension.minuend is not None:
            locations = _locations(play(dimension.minuend, np.zeros(0), columns)[0], count, rng)
            values = np.where(rng.random(count) < 0.8, locations, values)
    return _within(np.nan_to_num(values), *bounds, rng)


def _of_known_dimension(
    dimension: Dimension, columns: Floats, y: Floats, count: int, rng: np.random.Generator
) -> Floats:
    assert dimension.powers is not None
    values = np.where(rng.random(count) < _NEGATIVE_SHARE, -1.0, 1.0)
    if not any(dimension.powers):
        if dimension.periodic:
            return rng.uniform(-np.pi, np.pi, count)
        wide = rng.random(count) < 0.2
        return values * 10 ** np.where(wide, rng.uniform(-3, 3, count), rng.uniform(-0.7, 1, count))
    for column, power in zip((*columns, y), dimension.powers, strict=True):
        if power and dimension.periodic:
            return _periods(column, count, rng) ** power
        if power:
            values *= _lengths(column, count, rng) ** power
    return values


def _lengths(column: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draw mostly parts of the column's span; sometimes its own values, or far larger ones."""
    span, sizes = np.ptp(column) or 1.0, np.abs(column[column != 0]) if column.any() else np.ones(1)
    finest = np.log10(max(column.size, 30))
    choices = [
        span * 10 ** rng.uniform(-finest, 0.5, count),
        rng.choice(sizes, count) * 10 ** rng.uniform(-0.5, 0.5, count),
        sizes.max() * 10 ** rng.uniform(0, 2, count),
    ]
    return np.choose(rng.choice(3, count, p=[0.6, 0.28, 0.12]), choices)


def _periods(column: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draw periods, or periods over 2π, evenly in frequency up to what the rows can show."""
    most = max(np.unique(column).size / 2, 1)
    evenly, slowly = rng.uniform(0.1, most, count), most ** rng.uniform(-0.3, 1, count)
    cycles = np.where(rng.random(count) < 0.7, evenly, slowly)
    return (np.ptp(column) or 1.0) / cycles / rng.choice([1, 2 * np.pi], count)


def _locations(column: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draw mostly among the column's values; sometimes beyond either end."""
    column = column[np.isfinite(column)] if np.isfinite(column).any() else np.zeros(1)
    beyond = np.ptp(column) * 10 ** rng.uniform(-2, 1.3, count)
    among = np.quantile(column, rng.random(count))
    choices = [among, column.min() - beyond, column.max() + beyond]
    return np.choose(rng.choice(3, count, p=[0.7, 0.15, 0.15]), choices)


def _of_unknown_dimension(
    columns: Floats, y: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """Draw for a Python function, whose shape cannot be read."""
    column = columns[rng.integers(len(columns))]
    sized = _lengths(column, count, rng) ** rng.choice(_LIKELY_POWERS, count)
    sized *= np.where(rng.random(count) < _NEGATIVE_SHARE, -1, 1) * 10 ** rng.uniform(
        -0.7, 0.7, count
    )
    choices = [sized, _locations(column, count, rng), _lengths(y, count, rng)]
    return np.choose(rng.choice(3, count, p=[0.7, 0.25, 0.05]), choices)


def _within(values: Floats, low: float, high: float, rng: np.random.Generator) -> Floats:
    """Replace each value that breaks a bound by one inside."""
    if np.isfinite(high - low):
        inside = low + (high - low) * rng.random(values.size) ** rng.choice([1, 4], values.size)
    elif np.isfinite(low):
        inside = low + np.abs(values)
    else:
        inside = high - np.abs(values)
    return np.where((low <= values) & (values <= high), values, inside)
