"""What kind of fit was asked for: its options checked, and the method that they lead to."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from senbiki.api.fits.variables import Variables
from senbiki.core.counter_rng import LARGEST_SEED
from senbiki.core.errors import DataError, require_choice, require_whole
from senbiki.core.phrases import quoted
from senbiki.fitting.models.catalogue import ERRORS, LOSSES, PENALTIES
from senbiki.fitting.models.design import MOST_DEGREE, MOST_TERMS, Design
from senbiki.fitting.observations import Observations
from senbiki.fitting.refit import Method
from senbiki.fitting.result import Fit
from senbiki.fitting.straight import fit_line
from senbiki.tables.table import comma_separated

if TYPE_CHECKING:
    from senbiki.fitting.grouped import Fits
    from senbiki.fitting.solvers.nonlinear import Nonlinear

# What cannot go with each option.
_CONFLICTS = {
    "model": ("degree", "penalty", "intercept=False", "lines=2", "theil-sen"),
    "penalty": ("loss", "errors", "sigma_x", "fixed", "bounds", "shared", "lines=2"),
    "theil-sen": ("degree", "several x", "sigma", "weights", "intercept=False", "fixed", "bounds"),
    "sigma_x": ("loss", "several x", "shared", "lines=2"),
    "shared": ("loss", "errors"),
    "lines=2": ("degree", "several x", "by", "intercept=False", "fixed", "bounds"),
    "degree": ("several x",),
    "sandwich": ("theil-sen",),
}
_NEEDS = {"strength": "penalty", "shared": "by", "start": "model"}


@dataclass(slots=True, kw_only=True)
class Specification:
    degree: int | None
    model: Any
    start: Any
    bounds: Any
    fixed: Any
    intercept: bool
    loss: str
    errors: str
    penalty: str | None
    strength: float | None
    shared: Any
    lines: int
    seed: int

    @classmethod
    def of(cls, **options: Any) -> "Specification":
        self = cls(**options)
        self.loss = require_choice("loss", self.loss or "squares", LOSSES)
        self.errors = require_choice("kind of errors", self.errors or "model", ERRORS)
        self.penalty = self.penalty and require_choice("penalty", self.penalty, PENALTIES)
        self.intercept = bool(self.intercept)
        require_whole("lines", self.lines, 1, 2)
        require_whole("seed", self.seed, 0, LARGEST_SEED)
        if self.degree is not None:
            require_whole("degree", self.degree, int(not self.intercept), MOST_DEGREE)
        if self.strength is not None and not _number("strength", self.strength) >= 0:
            raise DataError(f"strength is {self.strength}. Give zero or more, or leave it out.")
        return self

    @property
    def in_passes(self) -> bool:
        """Whether the fit needs only sums over the rows, and never all of them at once."""
        linear = self.model is None and not (self.fixed or self.bounds) and self.lines == 1
        return linear and Method(self.loss, self.errors).is_plain

    def apply(self, variables: Variables) -> "Fit | Fits":
        rows, used = variables.rows, self._used(variables)
        for option in used:
            if clash := next(
                (other for other in _CONFLICTS.get(option, ()) if other in used), None
            ):
                raise DataError(f"A fit cannot have both {option} and {clash}. Leave one out.")
            if _NEEDS.get(option, option) not in used:
                raise DataError(f"{option} needs {_NEEDS[option]}. Give that too, or leave it out.")
        if rows.width > MOST_TERMS:
            raise DataError(
                f"There are {rows.width:,} x columns, and the limit is {MOST_TERMS:,}. Use fewer."
            )

        fit: Callable[[Observations], Fit] = partial(self._fit_design, variables)
        if {"model", "fixed", "bounds", "shared"}.intersection(used):
            from senbiki.fitting.methods import fit_formula

            model = self._nonlinear(variables)
            fit = partial(fit_formula, model, method=Method(self.loss, self.errors, self.seed))
        elif {"sigma", "weights", "by", "lines=2"}.issuperset(used):
            fit = fit_line
        if variables.readers:
            fit = partial(_with_readers, fit, variables.readers)
        if self.lines == 2:
            from senbiki.fitting.two_lines import fit_two_lines

            return fit_two_lines(rows, fit, self.seed)
        if variables.keys is None:
            return fit(rows)
        from senbiki.fitting.grouped import fit_each, parts_of

        empty = dict.fromkeys(variables.keys.names, np.empty(0, dtype=np.int64))
        parts, by = empty | parts_of(rows), variables.keys.column
        if "shared" not in used:
            return fit_each(rows, parts, fit, by)
        from senbiki.fitting.solvers.global_fit import fit_shared

        names = comma_separated(self.shared) if isinstance(self.shared, str) else self.shared
        shared = tuple(_by_name("shared", dict.fromkeys(names), model.names))
        if both := set(shared) & set(self.fixed or ()):
            raise DataError(f"{quoted(both)} is both shared and fixed. Choose one.")
        return fit_shared(model, rows, parts, shared, by)

    def _used(self, variables: Variables) -> list[str]:
        rows = variables.rows
        options = {
            "model": self.model is not None,
            "degree": self.degree is not None,
            "start": self.start is not None,
            "bounds": self.bounds,
            "fixed": self.fixed,
            "shared": self.shared,
            "penalty": self.penalty,
            "strength": self.strength is not None,
            "intercept=False": not self.intercept,
            "lines=2": self.lines == 2,
            "loss": self.loss != "squares",
            "theil-sen": self.loss == "theil-sen",
            "errors": self.errors != "model",
            "sandwich": self.errors == "sandwich",
            "several x": rows.width > 1,
            "indicators": variables.readers,
            "sigma": rows.sigma is not None,
            "weights": rows.relative,
            "sigma_x": rows.x_errors,
            "by": variables.keys is not None,
        }
        return [name for name, used in options.items() if used]

    def _design(self, variables: Variables, rows: Observations) -> Design:
        axes, glance = rows.data.axes[: rows.width], rows.points.values[: rows.width]
        design = Design.of(axes, glance, rows.y_axis.offset, self.degree, self.intercept)
        return replace(design, by_column=bool(self.penalty or variables.readers))

    def _fit_design(self, variables: Variables, rows: Observations) -> Fit:
        design = self._design(variables, rows)
        if self.penalty:
            from senbiki.fitting.solvers.elastic_net import fit_penalised

            return fit_penalised(design, rows, self.penalty, self.strength, self.seed)
        from senbiki.fitting.methods import fit_design

        return fit_design(design, rows, Method(self.loss, self.errors, self.seed))

    def _nonlinear(self, variables: Variables) -> "Nonlinear":
        from senbiki.fitting.models.formula import of_design
        from senbiki.fitting.solvers.nonlinear import Nonlinear

        formula = variables.formula or of_design(self._design(variables, variables.rows))
        start, names = self.start, formula.names
        if start is not None and not isinstance(start, Mapping):
            if np.shape(start) != (len(names),):
                raise DataError(
                    f"start needs a value for each of {quoted(names)}, or a dict of some."
                )
            start = dict(zip(names, start, strict=True))
        start = {
            name: _number(name, value) for name, value in _by_name("start", start, names).items()
        }
        bounds = {
            name: _limits(name, two) for name, two in _by_name("bounds", self.bounds, names).items()
        }
        fixed = {
            name: _number(name, value)
            for name, value in _by_name("fixed", self.fixed, names).items()
        }
        for name, value in (start | fixed).items() if bounds else ():
            if name in bounds and not bounds[name][0] <= value <= bounds[name][1]:
                raise DataError(
                    f"{name} = {value:g} lies outside its bounds. Change one or the other."
                )
        bounds |= {name: (value, value) for name, value in fixed.items()}
        if sum(low == high for low, high in bounds.values()) == len(names):
            raise DataError("Every parameter is fixed, so there is nothing to fit. Free one.")
        return Nonlinear.of(formula, start, bounds, self.seed, brisk=variables.keys is not None)


def _with_readers(fit: Callable[[Observations], Fit], readers: Any, rows: Observations) -> Fit:
    return replace(fit(rows), readers=readers)


def _by_name(option: str, given: Any, names: tuple[str, ...]) -> Mapping[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise DataError(f"{option} is {given!r}. Give a dict by the names {quoted(names)}.")
    if unknown := [name for name in given or () if name not in names]:
        raise DataError(
            f"{option} names {unknown[0]!r}, but the fit has {quoted(names)}. Use those."
        )
    return given or {}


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
