"""From `fit`'s keywords, checked, to the `Problem` that they specify."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from senbiki.api.fits.variables import Variables
from senbiki.core.counter_rng import LARGEST_SEED
from senbiki.core.errors import DataError, require_choice, require_whole
from senbiki.core.phrases import quoted
from senbiki.fitting.inference.covariance import COVARIANCES
from senbiki.fitting.losses import LOSSES, PENALTIES
from senbiki.fitting.models.constrained import Constraints
from senbiki.fitting.models.design import MOST_DEGREE, MOST_TERMS, Design
from senbiki.fitting.problem import Problem, refuse_with
from senbiki.fitting.solvers.dispatch import require_solver
from senbiki.tables.table import comma_separated


@dataclass(slots=True, eq=False)
class Specification:
    """The keywords that say what kind of fit it is. They are checked before any row is read."""

    model: Any
    degree: int | None
    intercept: bool
    start: Any
    bounds: Any
    fixed: Any
    shared: Any
    loss: str
    errors: str
    penalty: str | None
    strength: float | None
    seed: int

    def __post_init__(self) -> None:
        self.loss = require_choice("loss", self.loss or "squares", LOSSES)
        self.errors = require_choice("kind of errors", self.errors or "model", COVARIANCES)
        self.penalty = self.penalty and require_choice("penalty", self.penalty, PENALTIES)
        require_whole("seed", self.seed, 0, LARGEST_SEED)
        if self.degree is not None:
            require_whole("degree", self.degree, int(not self.intercept), MOST_DEGREE)
        if self.strength is not None and not _number("strength", self.strength) >= 0:
            raise DataError(f"strength is {self.strength}. Give zero or more, or leave it out.")
        require_together("strength", self.strength is not None, "penalty", self.penalty)
        require_together("start", self.start is not None, "model", self.model is not None)
        if self.model is not None:
            shape = {"degree": self.degree is not None, "intercept=False": not self.intercept}
            refuse_with("model", "the model itself says which terms there are", shape)

    @property
    def is_design(self) -> bool:
        """Whether the model is a design matrix whose coefficients are all free."""
        return self.model is None and not (self.fixed or self.bounds or self.shared)

    @property
    def streams(self) -> bool:
        """Whether the fit needs only sums over the rows, and never all of them at once."""
        return self.is_design and not (
            LOSSES[self.loss].robust or COVARIANCES[self.errors].empirical
        )

    def problem(self, variables: Variables) -> Problem:
        model = variables.formula or self._design(variables)
        constraints = Constraints() if self.is_design else self._constraints(model.names)
        penalty = replace(PENALTIES[self.penalty], strength=self.strength) if self.penalty else None
        parts = variables.noise, LOSSES[self.loss], COVARIANCES[self.errors], penalty
        problem = Problem(model, *parts, constraints, self.seed)
        require_solver(problem, variables.rows)
        return problem

    def _design(self, variables: Variables) -> Design:
        rows, degree = variables.rows, self.degree
        if rows.width > MOST_TERMS:
            raise DataError(
                f"There are {rows.width:,} x columns, and the limit is {MOST_TERMS:,}. Use fewer."
            )
        if degree is not None:
            refuse_with("degree", "a polynomial is in one x", {"several x": rows.width > 1})
        axes, by_column = rows.data.axes, bool((self.penalty and self.is_design) or rows.indicators)
        y_offset, intercept = axes[rows.width].offset, bool(self.intercept)
        return Design(axes[: rows.width], y_offset, degree, intercept, by_column)

    def _constraints(self, names: tuple[str, ...]) -> Constraints:
        start = self.start
        if start is not None and not isinstance(start, Mapping):
            if np.shape(start) != (len(names),):
                raise DataError(
                    f"start needs a value for each of {quoted(names)}, or a dict of some."
                )
            start = dict(zip(names, start, strict=True))
        start = _by_name("start", start, names, _number)
        bounds = _by_name("bounds", self.bounds, names, _limits)
        fixed = _by_name("fixed", self.fixed, names, _number)
        for name, value in (start | fixed).items():
            if name in bounds and not bounds[name][0] <= value <= bounds[name][1]:
                raise DataError(
                    f"{name} = {value:g} lies outside its bounds. Change one or the other."
                )
        fixed |= {name: low for name, (low, high) in bounds.items() if low == high}
        if len(fixed) == len(names):
            raise DataError("Every parameter is fixed, so there is nothing to fit. Free one.")
        listed = comma_separated(self.shared) if isinstance(self.shared, str) else self.shared
        shared = tuple(_by_name("shared", dict.fromkeys(listed or ()), names, lambda *_: None))
        if both := [name for name in shared if name in fixed]:
            raise DataError(f"{quoted(both)} is both shared and fixed. Choose one.")
        return Constraints(start, bounds, fixed, shared)


def unused_start(problem: Problem) -> tuple[str, ...]:
    """Return a note if none of the given starting values can affect the fit."""
    start = problem.constraints.start
    if not start or (model := problem.constrained).free[model.formula.linear :].any():
        return ()
    return ("The free parameters all enter linearly, so the start was not needed.",)


def require_together(option: str, given: object, needed: str, also_given: object) -> None:
    if given and not also_given:
        raise DataError(f"{option} needs {needed}. Give that too, or leave it out.")


def _by_name(option: str, given: Any, names: tuple[str, ...], check: Any) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise DataError(f"{option} is {given!r}. Give a dict by the names {quoted(names)}.")
    if unknown := [name for name in given if name not in names]:
        raise DataError(
            f"{option} names {unknown[0]!r}, but the fit has {quoted(names)}. Use those."
        )
    return {name: check(name, value) for name, value in given.items()}


def _number(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and math.isfinite(value)):
        raise DataError(f"{name} is {value!r}. Give a finite number.")
    return float(value)


def _limits(name: str, two: Any) -> tuple[float, float]:
    try:
        low, high = (
            float(end if limit is None else limit)
            for limit, end in zip(two, ("-inf", "inf"), strict=True)
        )
    except (TypeError, ValueError):
        low = high = math.nan
    if not low <= high or math.inf in (low, -high):
        raise DataError(
            f"The bounds of {name!r} are {two!r}. Give (low, high), with None for no limit."
        )
    return low, high
