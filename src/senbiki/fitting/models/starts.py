"""Random starting values, of the sizes that the formula and the data suggest."""

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.formula.tape import play
from senbiki.fitting.models.dimensions import Guess

_NEGATIVE = 0.3
_BLIND_POWERS = (0, 0, 1, 1, 1, -1, -1, 2, -2, -3)


def draw_values(
    guess: Guess,
    columns: Floats,
    y: Floats,
    bounds: tuple[float, float],
    count: int,
    rng: np.random.Generator,
) -> Floats:
    with np.errstate(all="ignore"):
        if guess.powers is None:
            values = _blind(columns, y, count, rng)
        else:
            values = _sized(guess, columns, y, count, rng)
        if guess.partner is not None:
            places = _places(play(guess.partner, np.zeros(0), columns)[0], count, rng)
            values = np.where(rng.random(count) < 0.8, places, values)
    return _within(np.nan_to_num(values), *bounds, rng)


def _sized(
    guess: Guess, columns: Floats, y: Floats, count: int, rng: np.random.Generator
) -> Floats:
    assert guess.powers is not None
    values = np.where(rng.random(count) < _NEGATIVE, -1.0, 1.0)
    if not any(guess.powers):
        if guess.waves:
            return rng.uniform(-np.pi, np.pi, count)
        wide = rng.random(count) < 0.2
        return values * 10 ** np.where(wide, rng.uniform(-3, 3, count), rng.uniform(-0.7, 1, count))
    for column, power in zip((*columns, y), guess.powers, strict=True):
        if power and guess.waves:
            return _lengths_of_waves(column, count, rng) ** power
        if power:
            values *= _lengths(column, count, rng) ** power
    return values


def _lengths(column: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Mostly parts of the column's span; sometimes its own values, or far more than they are."""
    span, sizes = np.ptp(column) or 1.0, np.abs(column[column != 0]) if column.any() else np.ones(1)
    finest = np.log10(max(column.size, 30))
    choices = [
        span * 10 ** rng.uniform(-finest, 0.5, count),
        rng.choice(sizes, count) * 10 ** rng.uniform(-0.5, 0.5, count),
        sizes.max() * 10 ** rng.uniform(0, 2, count),
    ]
    return np.choose(rng.choice(3, count, p=[0.6, 0.28, 0.12]), choices)


def _lengths_of_waves(column: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Evenly in frequency up to what the rows can show, as periods or as periods over 2π."""
    most = max(np.unique(column).size / 2, 1)
    evenly, slowly = rng.uniform(0.1, most, count), most ** rng.uniform(-0.3, 1, count)
    cycles = np.where(rng.random(count) < 0.7, evenly, slowly)
    return (np.ptp(column) or 1.0) / cycles / rng.choice([1, 2 * np.pi], count)


def _places(column: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Mostly among the column's values; sometimes beyond either end."""
    column = column[np.isfinite(column)] if np.isfinite(column).any() else np.zeros(1)
    beyond = np.ptp(column) * 10 ** rng.uniform(-2, 1.3, count)
    among = np.quantile(column, rng.random(count))
    choices = [among, column.min() - beyond, column.max() + beyond]
    return np.choose(rng.choice(3, count, p=[0.7, 0.15, 0.15]), choices)


def _blind(columns: Floats, y: Floats, count: int, rng: np.random.Generator) -> Floats:
    """For a Python function, whose shape cannot be read."""
    column = columns[rng.integers(len(columns))]
    sized = _lengths(column, count, rng) ** rng.choice(_BLIND_POWERS, count)
    sized *= np.where(rng.random(count) < _NEGATIVE, -1, 1) * 10 ** rng.uniform(-0.7, 0.7, count)
    choices = [sized, _places(column, count, rng), _lengths(y, count, rng)]
    return np.choose(rng.choice(3, count, p=[0.7, 0.25, 0.05]), choices)


def _within(values: Floats, low: float, high: float, rng: np.random.Generator) -> Floats:
    """Each value that breaks a bound is replaced by one inside."""
    if np.isfinite(high - low):
        inside = low + (high - low) * rng.random(values.size) ** rng.choice([1, 4], values.size)
    elif np.isfinite(low):
        inside = low + np.abs(values)
    else:
        inside = high - np.abs(values)
    return np.where((low <= values) & (values <= high), values, inside)
