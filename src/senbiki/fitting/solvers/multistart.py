"""A formula's least-squares minimum: from the user's start, or by a search of random starts."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.core.kernel import portable
from senbiki.core.progress import report
from senbiki.fitting.models.constrained import ConstrainedFormula
from senbiki.fitting.models.starts import draw_values
from senbiki.fitting.models.symmetry import equivalent_values
from senbiki.fitting.observations import WeightedRows
from senbiki.fitting.solvers.identifiability import covariance_factor
from senbiki.fitting.solvers.levenberg_marquardt import Task, minimise, project, scratch
from senbiki.fitting.solvers.nonlinear import Minimum, checked_factor, descend, task_for

MOST_SOUGHT = 30

_SEARCH_ROWS = 600
_PERIODIC_ROWS = 5000
_FIRST_STEPS_ROWS = 20_000
_STALE_ROUNDS = 3
_MOST_ROUNDS = 12
# A round's work grows as the fourth power of the parameters, so many of them get fewer rounds.
_ROUNDS_WORK = 1e7
_LOOSE_TOLERANCE = 1e-7
_SAME_COST = 1e-4

# Candidate starts, by the x values and the size of y that they were drawn for.
StartCache = dict[Any, Floats]


@dataclass(slots=True, eq=False)
class Multistart:
    """With a `cache`, as for a plate of curves, a short search from its starts is tried first."""

    model: ConstrainedFormula
    rows: WeightedRows
    seed: int
    cache: StartCache | None = None

    def minimum(self) -> tuple[Floats, Floats]:
        """Return the parameters, and their covariance factor for unit noise."""
        model, task, found = self.model, task_for(self.model, self.rows), None
        sought = model.start[task.linear :].tolist()
        if not math.isnan(sum(sought)):
            found = descend(task, self._warm_start())
            if not 0 < len(sought) <= MOST_SOUGHT:
                return found.theta, checked_factor(model, found) / self.rows.unit
            found = self._canonical(task, found)
        elif len(sought) > MOST_SOUGHT:
            raise DataError(
                f"The model has {len(sought)} parameters that enter nonlinearly, and the "
                f"limit of the search is {MOST_SOUGHT}. Give each of them a start."
            )
        elif self.cache is not None and len(sought) <= 2 and not model.formula.is_periodic:
            found = self._canonical(task, descend(task, self._short_search(task, self.cache)))
        if found and found.converged:
            factor, weak = covariance_factor(model, found.r_factor)
            if not weak:
                return found.theta, factor / self.rows.unit
        found = self._canonical(task, descend(task, self._full_search(task)))
        return found.theta, checked_factor(model, found) / self.rows.unit

    def _warm_start(self) -> Floats:
        """Among very many rows, take the first steps on a few."""
        model = self.model
        if self.rows.y.size < 10 * _FIRST_STEPS_ROWS or model.formula.linear == model.start.size:
            return model.start
        found = descend(self._subsample(_FIRST_STEPS_ROWS), model.start)
        usable = found.converged and not covariance_factor(model, found.r_factor)[1]
        return found.theta if usable else model.start

    def _short_search(self, task: Task, cache: StartCache) -> Floats:
        few = task if task.y.size <= _SEARCH_ROWS else self._condensed()
        key = few.columns.tobytes(), math.frexp(max(few.y.tolist(), key=abs))[1] // 4
        if key not in cache:
            count = min(max(few.y.size, 16), 150) * (task.lower.size - task.linear)
            cache[key] = self._candidates(few, count, np.random.default_rng(self.seed))
        return self._best_of(few, cache[key].copy(), 8, 2)[1]

    def _full_search(self, task: Task) -> Floats:
        rng, periodic = np.random.default_rng(self.seed), self.model.formula.is_periodic
        few, sought = self._condensed(), task.lower.size - task.linear
        count = 150 * max(sought, 1) + 8 * min(task.y.size, _PERIODIC_ROWS) * periodic
        seen = self._subsample(_PERIODIC_ROWS) if periodic else few
        (least, best), stale = self._best_of(few, self._candidates(seen, count, rng), 12, 12), 0
        rounds = min(int(_ROUNDS_WORK / best.size**4), _MOST_ROUNDS)
        for _ in range(rounds if sought > 1 or periodic else 0):
            report("Searching for starting values")
            # Keep most of the best so far and draw the rest anew; and start afresh as well.
            fresh = self._candidates(seen, count, rng)
            kept = rng.random(fresh.shape) > 1.5 / sought
            kept[np.arange(count), rng.integers(task.linear, best.size, size=count)] = False
            stale += 1
            for candidates in (np.where(kept, best, fresh), fresh[: count // 8].copy()):
                cost, theta = self._best_of(few, candidates, 2 * sought + 2, 99)
                if cost < least * (1 - _SAME_COST):
                    least, best, stale = cost, theta, 0
            if stale >= _STALE_ROUNDS:
                break
        return best

    def _best_of(
        self, task: Task, candidates: Floats, tries: int, repeats: int
    ) -> tuple[float, Floats]:
        compiled, best = self.model.formula.is_compiled, np.zeros(task.lower.size)
        run = _try_starts.compiled if compiled else _try_starts  # type: ignore[attr-defined]
        return run(task, candidates, tries, repeats, best), best

    def _condensed(self) -> Task:
        """Return few enough rows to search on. Bin means keep a narrow peak, but not a wave."""
        rows = self.rows
        if rows.y.size <= _SEARCH_ROWS or self.model.formula.is_periodic or len(rows.columns) > 1:
            return self._subsample(_SEARCH_ROWS)
        order = np.argsort(rows.columns[0])
        starts = np.arange(_SEARCH_ROWS) * order.size // _SEARCH_ROWS
        largest = rows.weights.max()
        shares = np.square(rows.weights[order] / largest) + 1e-300
        totals = np.add.reduceat(shares, starts)
        x, y = (
            np.add.reduceat(v[order] * shares, starts) / totals for v in (*rows.columns, rows.y)
        )
        return task_for(self.model, WeightedRows(x[None], y, np.sqrt(totals) * largest, rows.unit))

    def _subsample(self, most: int) -> Task:
        rows = self.rows
        if rows.y.size > most:
            rows = rows.take(np.random.default_rng(self.seed).choice(rows.y.size, most, False))
        return task_for(self.model, rows)

    def _candidates(self, task: Task, count: int, rng: np.random.Generator) -> Floats:
        model = self.model
        candidates = np.zeros((count, model.start.size))
        for j in range(task.linear, model.start.size):
            bounds, dimension = (model.lower[j], model.upper[j]), model.formula.dimensions[j]
            candidates[:, j] = draw_values(dimension, task.columns, task.y, bounds, count, rng)
            if not np.isnan(model.start[j]):
                candidates[: 3 * count // 4, j] = model.start[j]
        return candidates

    def _canonical(self, task: Task, found: Minimum) -> Minimum:
        """Among the minima that draw the same curve, choose the one that a reader would expect."""
        model, theta = self.model, found.theta.copy()
        for change in (
            equivalent_values(model.formula, theta, model.start) if found.converged else ()
        ):
            other = theta.copy()
            other[list(change)] = list(change.values())
            same = found.cost * (1 + 1e-9) + 1e-26 * ((task.y * task.weights) ** 2).sum()
            if descend(task, other, 1e300).cost <= same:
                found = descend(task, other)
                theta[:] = found.theta
        return found


@portable
def _try_starts(task: Task, candidates: Floats, tries: int, repeats: int, best: Floats) -> float:
    """Descend a little from the best `candidates`, until the least cost is met `repeats` times."""
    rows, work, held = scratch(task)
    costs, r_factor = np.empty(len(candidates)), np.zeros((best.size + 1, best.size + 1))
    for i in range(costs.size):
        costs[i] = project(task, candidates[i], rows, work, held)
    least, visits = np.inf, 0
    for _ in range(tries):
        likeliest = 0
        for i in range(costs.size):
            likeliest = i if costs[i] < costs[likeliest] else likeliest
        if costs[likeliest] == np.inf or visits == repeats:
            break
        costs[likeliest], theta = np.inf, candidates[likeliest]
        cost, _ = minimise(task, theta, 20 + 10 * best.size, _LOOSE_TOLERANCE, r_factor)
        if cost < least * (1 - _SAME_COST):
            least, visits = cost, 1
            for j in range(best.size):
                best[j] = theta[j]
        elif cost < least * (1 + _SAME_COST):
            visits += 1
    return least
