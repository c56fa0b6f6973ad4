"""Least squares for a formula: from the user's start, or from a search."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints, plain
from senbiki.core.errors import DataError
from senbiki.core.formula.tape import BLOCK, Tape
from senbiki.core.phrases import number
from senbiki.core.progress import report
from senbiki.fitting.inference.covariance import inverse_root, undetermined
from senbiki.fitting.models.formula import Formula
from senbiki.fitting.models.starts import draw_values
from senbiki.fitting.models.symmetry import plainer_values
from senbiki.fitting.solvers import levenberg_marquardt
from senbiki.fitting.solvers.levenberg_marquardt import Task

_STEPS = 1000
_TIGHT = 1e-18
_SEARCH_ROWS = 600
_WAVE_ROWS = 5000
_FIRST_STEPS_ROWS = 20_000
_STALE_ROUNDS = 3
_MOST_ROUNDS = 12
MOST_SOUGHT = 30
# A round's work grows as the fourth power of the parameters, so many of them get fewer rounds.
_ROUNDS_WORK = 1e7
# Past this inflation of an error by its neighbours, the derivatives' own rounding decides it.
_TANGLED = {True: 1e11, False: 1e7}


@dataclass(frozen=True, slots=True, eq=False)
class Minimum:
    theta: Floats
    cost: float
    converged: bool
    triangle: Floats


@dataclass(frozen=True, eq=False)
class Nonlinear:
    """A formula with its bounds, which coincide for a fixed parameter. `start` is NaN if open.

    A `brisk` search stops early where it can, and reuses its draws, as a plate of curves needs.
    """

    formula: Formula
    lower: Floats
    upper: Floats
    start: Floats
    seed: int
    brisk: bool = False
    _draws: dict[Any, Floats] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls,
        formula: Formula,
        start: Mapping[str, float],
        bounds: Mapping[str, tuple[float, float]],
        seed: int,
        brisk: bool = False,
    ) -> "Nonlinear":
        names = [formula.names[j] for j in formula.order]
        limits = [bounds.get(name, (-np.inf, np.inf)) for name in names]
        given = [
            low if low == high else start.get(name, np.nan)
            for name, (low, high) in zip(names, limits, strict=True)
        ]
        lower, upper = np.array(limits, dtype=float).T.copy()
        return cls(formula, lower, upper, np.array(given, dtype=float), seed, brisk)

    @property
    def names(self) -> tuple[str, ...]:
        return self.formula.names

    @property
    def text(self) -> str:
        return self.formula.text

    @cached_property
    def written(self) -> Ints:
        """Each parameter's place in `theta`, in the order of `names`."""
        return np.argsort(self.formula.order)

    @cached_property
    def bounded(self) -> bool:
        return min(self.upper.tolist()) < np.inf or max(self.lower.tolist()) > -np.inf

    @cached_property
    def free(self) -> Bools:
        return self.lower < self.upper

    def holding(self, places: Any, values: Any) -> "Nonlinear":
        lower, upper, start = self.lower.copy(), self.upper.copy(), self.start.copy()
        lower[places] = upper[places] = start[places] = values
        return replace(self, lower=lower, upper=upper, start=start, _draws={})

    def values(self, theta: Floats, columns: Floats) -> Floats:
        return self.formula.outputs(theta, columns, 1)[0]

    def gradient(self, theta: Floats, columns: Floats) -> Floats:
        slopes = self.formula.outputs(theta, columns)[1:]
        return np.where(np.isfinite(slopes), slopes, 0).T

    def for_user(self, theta: Floats, root: Floats) -> tuple[Floats, Floats]:
        return theta.take(self.written), root.take(self.written, axis=0)

    def solve(self, columns: Floats, y: Floats, weights: Floats, start: Floats | None) -> Floats:
        return self.minimum(columns, y, weights, start)[0].theta

    def minimum(
        self, columns: Floats, y: Floats, weights: Floats, start: Floats | None = None
    ) -> tuple[Minimum, Floats]:
        """The minimum, and the root of its covariance for rows of weight 1 that scatter by 1."""
        task, linear = self.task(columns, y, weights), self.formula.linear
        first, found = self.start if start is None else start, None
        searchable = first.size - linear <= MOST_SOUGHT
        if not math.isnan(sum(first[linear:].tolist())):
            found = self.descend(task, first if start is not None else self._nearer(task, first))
            if start is not None or linear == first.size or not searchable:
                return found, self._checked(found)
            found = self._plainest(task, found)
        elif not searchable:
            raise DataError(
                f"The model has {first.size - linear} parameters that enter nonlinearly, and the "
                f"limit of the search is {MOST_SOUGHT}. Give each of them a start."
            )
        elif self.brisk and self.start.size - linear <= 2 and not self._waves:
            found = self._searched(task, thorough=False)
        if found is not None and found.converged and not (rooted := self.root_at(found))[1]:
            return found, rooted[0]
        found = self._searched(task, thorough=True)
        return found, self._checked(found)

    def _nearer(self, task: Task, start: Floats) -> Floats:
        """Among very many rows, the first steps are taken on a few."""
        if task.y.size < 10 * _FIRST_STEPS_ROWS or task.linear == start.size:
            return start
        found = self.descend(self._among(task, _FIRST_STEPS_ROWS), start)
        return found.theta if found.converged and not self.root_at(found)[1] else start

    def task(self, columns: Floats, y: Floats, weights: Floats) -> Task:
        program, linear = self.formula.program, self.formula.linear
        registers = np.empty((len(program.code) if isinstance(program, Tape) else 0, BLOCK))
        columns, y, weights = plain(columns), plain(y), plain(weights)
        return Task(program, columns, y, weights, self.lower, self.upper, linear, registers)

    def descend(self, task: Task, start: Floats, tolerance: float = _TIGHT) -> Minimum:
        descend = (
            levenberg_marquardt.compiled_descend if self._compiled else levenberg_marquardt.descend
        )
        theta = np.where(start == start, start, 0.0)
        triangle = np.zeros((theta.size + 1, theta.size + 1))
        tolerance = tolerance if self._compiled else max(tolerance, 1e-15)
        cost, converged = descend(task, theta, _STEPS, tolerance, triangle)
        if not converged and task.linear and cost < np.inf:  # a linear parameter may be at a bound
            cost, converged = descend(task._replace(linear=0), theta, _STEPS, tolerance, triangle)
        return Minimum(theta, cost, converged, triangle)

    @property
    def _compiled(self) -> bool:
        return isinstance(self.formula.program, Tape)

    @cached_property
    def _waves(self) -> bool:
        return any(guess.waves for guess in self.formula.guesses[self.formula.linear :])

    def _searched(self, task: Task, thorough: bool) -> Minimum:
        search = (
            levenberg_marquardt.compiled_search if self._compiled else levenberg_marquardt.search
        )
        part, sought, best = (
            self._reduced(task),
            self.start.size - task.linear,
            np.zeros(self.start.size),
        )
        if not thorough:
            key = part.columns.tobytes(), math.frexp(max(part.y.tolist(), key=abs))[1] // 4
            if key not in self._draws:
                count = min(max(part.y.size, 16), 150) * sought
                self._draws[key] = self._candidates(part, count, np.random.default_rng(self.seed))
            search(part, self._draws[key].copy(), 8, 2, best)
            return self._plainest(task, self.descend(task, best))

        rng = np.random.default_rng(self.seed)
        count = 150 * max(sought, 1) + 8 * min(task.y.size, _WAVE_ROWS) * self._waves
        seen = self._among(task, _WAVE_ROWS) if self._waves else part
        least, stale = search(part, self._candidates(seen, count, rng), 12, 12, best), 0
        rounds = min(int(_ROUNDS_WORK / best.size**4), _MOST_ROUNDS)
        for _ in range(rounds if sought > 1 or self._waves else 0):
            report("Searching for starting values")
            # Keep most of the best so far and draw the rest anew; and start afresh as well.
            fresh, other = self._candidates(seen, count, rng), np.zeros(best.size)
            kept = rng.random(fresh.shape) > 1.5 / sought
            kept[np.arange(count), rng.integers(task.linear, best.size, size=count)] = False
            stale += 1
            for candidates in (np.where(kept, best, fresh), fresh[: count // 8].copy()):
                if (cost := search(part, candidates, 2 * sought + 2, 99, other)) < least * 0.9999:
                    least, best, stale = cost, other.copy(), 0
            if stale >= _STALE_ROUNDS:
                break
        return self._plainest(task, self.descend(task, best))

    def _reduced(self, task: Task) -> Task:
        """Few enough rows to search on. Means of neighbours keep a narrow peak, but not a wave."""
        if task.y.size <= _SEARCH_ROWS or self._waves or len(task.columns) > 1:
            return self._among(task, _SEARCH_ROWS)
        order = np.argsort(task.columns[0])
        starts = np.arange(_SEARCH_ROWS) * order.size // _SEARCH_ROWS
        largest = task.weights.max()
        shares = np.square(task.weights[order] / largest) + 1e-300
        totals = np.add.reduceat(shares, starts)
        x, y = (
            np.add.reduceat(v[order] * shares, starts) / totals for v in (*task.columns, task.y)
        )
        return self.task(x[None], y, np.sqrt(totals) * largest)

    def _among(self, task: Task, most: int) -> Task:
        if task.y.size <= most:
            return task
        rows = np.random.default_rng(self.seed).choice(task.y.size, most, replace=False)
        return self.task(task.columns[:, rows], task.y[rows], task.weights[rows])

    def _candidates(self, task: Task, count: int, rng: np.random.Generator) -> Floats:
        candidates = np.zeros((count, self.start.size))
        for j in range(task.linear, self.start.size):
            bounds, guess = (self.lower[j], self.upper[j]), self.formula.guesses[j]
            candidates[:, j] = draw_values(guess, task.columns, task.y, bounds, count, rng)
            if not np.isnan(self.start[j]):
                candidates[: 3 * count // 4, j] = self.start[j]
        return candidates

    def _plainest(self, task: Task, found: Minimum) -> Minimum:
        """Of the minima that draw the same curve, the one that a reader would expect."""
        theta, rounding = found.theta.copy(), 1e-26
        for change in plainer_values(self.formula, theta, self.start) if found.converged else ():
            other = theta.copy()
            other[list(change)] = list(change.values())
            same = found.cost * (1 + 1e-9) + rounding * ((task.y * task.weights) ** 2).sum()
            if self.descend(task, other, 1e300).cost <= same:
                found = self.descend(task, other)
                theta[:] = found.theta
        return found

    def root_at(self, found: Minimum) -> tuple[Floats, list[str]]:
        """The root of the covariance, and the parameters that the rows do not determine."""
        root, weak = inverse_root(found.triangle, self.free, _TANGLED[self._compiled])
        return root, [self.names[j] for j in sorted(self.formula.order[place] for place in weak)]

    def _checked(self, found: Minimum) -> Floats:
        if found.cost == np.inf:
            raise DataError(
                f"The model {self.text} is undefined for some row at every value tried, as a log "
                "or a root of a negative number is. Check it and the data, or give start."
            )
        root, tangled = self.root_at(found)
        if tangled and (found.converged or len(tangled) > 1):
            raise undetermined(tangled)
        if not found.converged:
            values = zip(self.names, self.for_user(found.theta, root)[0], strict=True)
            raise DataError(
                f"The fit does not converge; it had reached "
                f"{', '.join(f'{name} = {number(value, 3)}' for name, value in values)}. The data "
                "may not show this curve. Try a simpler model, or give bounds, fixed or start."
            )
        return root
