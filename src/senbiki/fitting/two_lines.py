"""Two lines through one cloud, and the valley test of whether they are really two."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints
from senbiki.core.counter_rng import FOLDS
from senbiki.core.errors import DataError
from senbiki.fitting.grouped import Fits, fit_each
from senbiki.fitting.observations import Observations
from senbiki.fitting.result import Fit
from senbiki.modality.crossfit import Scorer, cross_fit
from senbiki.modality.ties import find_ties
from senbiki.modality.valley import FEWEST_ROWS, find_valley, rules_out_valley

_ALPHA = 0.05
_SEARCHED_ROWS = 2000
_RANDOM_STARTS = 20
_ROUNDS = 30
_SETTLING_ROUNDS = 5


def fit_two_lines(rows: Observations, fit: Callable[[Observations], Fit], seed: int) -> Fits:
    if len(rows) < 3 * FEWEST_ROWS:
        raise DataError(
            f"Two lines need {3 * FEWEST_ROWS} rows or more. Add some, or fit one line."
        )
    fit(rows)  # whatever stops one line stops two
    rng, numbers = np.random.default_rng(seed), np.arange(len(rows))
    steps = find_ties(rows.y)
    spread = rows.y if steps is None else steps.jitter(rows.y, numbers, seed, 0)
    x, y = (values - np.median(values) for values in (rows.columns[0], rows.y))
    x, size = x / np.abs(x).max(), np.abs(y).max() or 1.0
    exact = np.column_stack([x, y / size, rows.weights])
    points = np.column_stack([x, (y + (spread - rows.y)) / size, rows.weights])
    some = rng.permutation(numbers)[:_SEARCHED_ROWS]
    lines = _best_lines(points[some], rng)
    second = _settled(points, _nearer_second(points, lines), _SETTLING_ROUNDS)[1]

    held_out = cross_fit(points, second, numbers, seed, partial(_refit, points, second), False)
    counts = held_out.counts(points, numbers, second.astype(np.int64)).sum(axis=0)
    enough = min(second.sum(), (~second).sum()) >= FEWEST_ROWS
    pvalue = find_valley(counts).pvalue if enough else 1.0
    verdict = "separate" if pvalue <= _ALPHA else "one" if rules_out_valley(counts) else "undecided"

    lines, second = _settled(exact, second, _ROUNDS)
    if np.diff(lines @ [1, x.mean()])[0] < 0:  # line 0 is the lower at the middle of x
        second = ~second
    fits = fit_each(rows, {0: np.flatnonzero(~second), 1: np.flatnonzero(second)}, fit, "line")
    caution = "Any cloud can be cut into two lines; these are not shown to be real. Fit one line."
    return replace(
        fits,
        _warnings=(caution,) * (verdict != "separate"),
        verdict=verdict,
        pvalue=pvalue,
        labels=rows.data.held.by_input_row(second.astype(np.int64), -1),
    )


def _line(points: Floats) -> Floats:
    """The intercept and slope."""
    x, y, weights = points.T
    weights = weights * weights / (weights @ weights)
    centre, level = x @ weights, y @ weights
    slope = (x - centre) * weights @ (y - level) / ((x - centre) ** 2 @ weights or 1.0)
    return np.array([level - slope * centre, slope])


def _misses(points: Floats, lines: Floats) -> Floats:
    return (points[:, 1] - lines[:, :1] - lines[:, 1:] * points[:, 0]) * points[:, 2]


def _nearer_second(points: Floats, lines: Floats) -> Bools:
    return np.greater(*np.abs(_misses(points, lines)))


def _settled(points: Floats, second: Bools, rounds: int) -> tuple[Floats, Bools]:
    """Fit a line to each side and give each row to the nearer, some rounds over."""
    lines = np.full((2, 2), np.nan)
    for _ in range(rounds):
        if min(second.sum(), (~second).sum()) < 2:
            break
        lines = np.array([_line(points[~second]), _line(points[second])])
        before, second = second, _nearer_second(points, lines)
        if (before == second).all():
            break
    return lines, second


def _best_lines(points: Floats, rng: np.random.Generator) -> Floats:
    """From parallel cuts of the residuals, from a cross, and from lines through random rows."""
    residuals = _misses(points, _line(points)[None])[0]
    starts = [residuals > cut for cut in np.quantile(residuals, [0.05, 0.25, 0.5, 0.75, 0.95])]
    starts.append(residuals * points[:, 0] > 0)
    for _ in range(_RANDOM_STARTS):
        pairs = rng.choice(len(points), (2, 2), replace=False)
        starts.append(_nearer_second(points, np.array([_line(points[pair]) for pair in pairs])))
    found = [_settled(points, start, _ROUNDS)[0] for start in starts]
    costs = [np.square(_misses(points, lines)).min(axis=0).sum() for lines in found]
    if np.isnan(costs).all():
        raise DataError("The rows lie on one line, so there is no second to fit. Fit one line.")
    return found[np.nanargmin(costs)]


def _refit(points: Floats, second: Bools, folds: Ints) -> Scorer:
    """A row scores 0 on the first line and 1 on the second."""
    kept = (folds[model // FOLDS] != model for model in range(FOLDS * len(folds)))
    models = np.array([_settled(points[own], second[own], _SETTLING_ROUNDS)[0] for own in kept])

    def scorer(points: Floats, folds: Ints) -> Floats:
        first, other = np.moveaxis(models[folds, :, 0] + models[folds, :, 1] * points[:, :1], 2, 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return (points[:, 1] - first) / (other - first)

    return scorer
