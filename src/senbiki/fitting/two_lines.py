"""Two lines by clusterwise regression (Späth 1979), and the valley test between them."""

from dataclasses import replace
from functools import partial

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints, frozen
from senbiki.core.counter_rng import FOLDS
from senbiki.core.errors import DataError
from senbiki.core.moments import Moments
from senbiki.fitting.assemble import fit_problem
from senbiki.fitting.grouped import Fits, fit_each
from senbiki.fitting.observations import Observations
from senbiki.fitting.problem import Problem, refuse_with
from senbiki.fitting.solvers.line import line_of
from senbiki.modality.crossfit import Scorer, cross_fit
from senbiki.modality.robust import FEWEST_ROWS
from senbiki.modality.ties import find_ties
from senbiki.modality.verdict import decide, untested, valley_result

_ALPHA = 0.05
_SEARCHED_ROWS = 2000
_RANDOM_STARTS = 20
_ROUNDS = 30
_FOLD_ROUNDS = 5


def fit_two_lines(problem: Problem, rows: Observations) -> Fits:
    others = {"by": rows.data.labels, "penalty": problem.penalty, "sigma_x": problem.noise.x_column}
    refuse_with("lines=2", "it fits two free straight lines", problem.beyond_a_line() | others)
    if len(rows) < 3 * FEWEST_ROWS:
        raise DataError(
            f"Two lines need {3 * FEWEST_ROWS} rows or more. Add some, or fit one line."
        )
    fit_problem(problem, rows)  # whatever stops one line stops two
    seed, held = problem.seed, problem.noise.whiten(rows)
    rng, numbers = np.random.default_rng(seed), np.arange(len(rows))
    ties = find_ties(held.y)
    spread = held.y if ties is None else ties.jitter(held.y, numbers, seed, 0)
    x, y = (values - np.median(values) for values in (held.columns[0], held.y))
    x, size = x / np.abs(x).max(), np.abs(y).max() or 1.0
    exact = np.column_stack([x, y / size, held.weights])
    points = np.column_stack([x, (y + (spread - held.y)) / size, held.weights])
    some = rng.permutation(numbers)[:_SEARCHED_ROWS]
    lines = _best_lines(points[some], rng)
    second = _reassigned(points, _nearer_second(points, lines), _FOLD_ROUNDS)[1]

    held_out = cross_fit(points, second, numbers, seed, partial(_refit, points, second), False)
    counts = held_out.counts(points, numbers, second.astype(np.int64))
    enough = min(second.sum(), (~second).sum()) >= FEWEST_ROWS
    result = valley_result(counts) if enough else untested("a line has too few rows")
    verdict, pvalue = decide(result, _ALPHA), result.pvalue

    lines, second = _reassigned(exact, second, _ROUNDS)
    if np.diff(lines @ [1, x.mean()])[0] < 0:  # line 0 is the lower at the middle of x
        second = ~second
    fits = fit_each(problem, rows, {0: np.flatnonzero(~second), 1: np.flatnonzero(second)}, "line")
    caution = "Any cloud can be cut into two lines; these are not shown to be real. Fit one line."
    return replace(
        fits,
        _warnings=(caution,) * (verdict != "separate"),
        verdict=verdict,
        pvalue=pvalue,
        labels=rows.data.held.by_input_row(second.astype(np.int64), -1),
    )


def _line(points: Floats) -> Floats:
    """Return the intercept and slope."""
    x, y, weights = points.T.copy()
    return np.array(line_of(Moments.of_pair(frozen(x), frozen(y), weights * weights, (0.0, 0.0))))


def _residuals(points: Floats, lines: Floats) -> Floats:
    return (points[:, 1] - lines[:, :1] - lines[:, 1:] * points[:, 0]) * points[:, 2]


def _nearer_second(points: Floats, lines: Floats) -> Bools:
    return np.greater(*np.abs(_residuals(points, lines)))


def _reassigned(points: Floats, second: Bools, rounds: int) -> tuple[Floats, Bools]:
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
    """Start from parallel cuts of the residuals, a cross, and lines through random rows."""
    residuals = _residuals(points, _line(points)[None])[0]
    starts = [residuals > cut for cut in np.quantile(residuals, [0.05, 0.25, 0.5, 0.75, 0.95])]
    starts.append(residuals * points[:, 0] > 0)
    for _ in range(_RANDOM_STARTS):
        pairs = rng.choice(len(points), (2, 2), replace=False)
        starts.append(_nearer_second(points, np.array([_line(points[pair]) for pair in pairs])))
    found = [_reassigned(points, start, _ROUNDS)[0] for start in starts]
    costs = [np.square(_residuals(points, lines)).min(axis=0).sum() for lines in found]
    if np.isnan(costs).all():
        raise DataError("The rows lie on one line, so there is no second to fit. Fit one line.")
    return found[np.nanargmin(costs)]


def _refit(points: Floats, second: Bools, folds: Ints) -> Scorer:
    """A row scores 0 on the first line and 1 on the second."""
    kept = (folds[model // FOLDS] != model for model in range(FOLDS * len(folds)))
    models = np.array([_reassigned(points[own], second[own], _FOLD_ROUNDS)[0] for own in kept])

    def scorer(points: Floats, folds: Ints) -> Floats:
        first, other = np.moveaxis(models[folds, :, 0] + models[folds, :, 1] * points[:, :1], 2, 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return (points[:, 1] - first) / (other - first)

    return scorer
