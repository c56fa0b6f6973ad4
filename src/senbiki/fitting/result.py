"""A fitted model, with its errors."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError, require_choice, require_fraction
from senbiki.core.phrases import (
    coefficient,
    listed,
    number,
    p_phrase,
    probability,
    to_error,
    with_error,
)
from senbiki.core.results.base import Result
from senbiki.core.results.estimate import Estimate, derived
from senbiki.core.results.facts import Fact, Grid
from senbiki.core.tails import chi2_tail, critical_value, two_sided
from senbiki.fitting.inference.calibration import inverted
from senbiki.fitting.inference.diagnostics import check_residuals
from senbiki.fitting.models.base import Curve
from senbiki.fitting.points import Points
from senbiki.tables.indicators import Indicator
from senbiki.tables.new_rows import transform_rows
from senbiki.tables.passes.deferred import PerRow

Interval = tuple[float, float]

_UNLIKELY = 0.005


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fit(Result):
    """Undefined figures are NaN; those that need a `sigma` are None without one.

    `noise` is the standard deviation of the most precise rows: the least σ if σ was given, and
    otherwise the scatter. `weights` is `noise` over the standard deviation of each of `points`,
    or None if all are alike. `profile`, for a nonlinear
    model, turns a number of standard errors into intervals.
    """

    params: Mapping[str, float]
    stderr: Mapping[str, float]
    curve: Curve
    width: int
    noise: float
    sigma_given: bool
    dof: int
    row_residuals: PerRow
    rss: float
    chi2: float | None
    r: float
    points: Points
    weights: Floats | None
    basis: str
    method: str = "least squares"
    fixed: tuple[str, ...] = ()
    x_errors: bool = False
    penalty: str | None = None
    strength: float | None = None
    profile: Callable[[float], list[Interval]] | None = None
    readers: Mapping[str, Indicator] = field(default_factory=dict)
    estimates: tuple[Estimate, ...] = ()
    seed: int = 0

    @property
    def residuals(self) -> Floats:
        """One for each input row."""
        return np.asarray(self.row_residuals)

    @cached_property
    def root(self) -> Floats:
        """Times its own transpose, this is `cov`."""
        return self.curve.model.for_user(self.curve.theta, self.curve.root)[1]

    @property
    def cov(self) -> Floats:
        """The covariance of the parameters, in the order of `params`."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self.root @ self.root.T

    @property
    def pvalues(self) -> dict[str, float]:
        """Two-sided, against each parameter being zero."""
        return {
            name: math.nan
            if name in self.fixed
            else two_sided(value, self.stderr[name], self._tail_dof)
            for name, value in self.params.items()
        }

    @property
    def chi2_pvalue(self) -> float | None:
        """The chance of a χ² this large if the model and the given σ are right."""
        return None if self.chi2 is None else chi2_tail(self.chi2, self.dof)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Doubts about the fit and what its residuals show, in words."""
        found, p = list(self._warnings), self.chi2_pvalue
        if p is not None and p < _UNLIKELY:
            found.append(
                f"The points scatter more than their σ allows ({p_phrase(p)}): the model does not "
                "fit, or σ is too small. Either way the errors shown are too small."
            )
        elif p is not None and p > 1 - _UNLIKELY:
            found.append("The points scatter far less than their σ allows: σ may be too large.")
        return (*found, *(() if self.penalty else check_residuals(self)))

    def interval(self, level: float = 0.95) -> dict[str, Interval]:
        """A confidence interval for each parameter; a side that the data leave open is infinite."""
        factor = self.reach(level)
        if self.profile and math.isfinite(self.noise):
            return dict(zip(self.params, self.profile(factor), strict=True))
        return {
            name: (value - factor * self.stderr[name], value + factor * self.stderr[name])
            for name, value in self.params.items()
        }

    def predict(self, x: Any) -> Floats:
        """The model at `x`: values of the kind that was fitted, or a frame with the x columns."""
        columns, shape = transform_rows(x, self.points.axes[: self.width], self.readers)
        return self.curve(columns).reshape(shape)[()] + self.points.axes[self.width].offset

    def band(
        self,
        x: ArrayLike,
        level: float = 0.95,
        kind: str = "confidence",
        sigma: ArrayLike | None = None,
    ) -> tuple[Floats, Floats]:
        """The lower and upper limits for the model at `x`, or for a new point ("prediction").

        `sigma` is the new point's own error, needed where the fit had one for each point.
        """
        extra: Floats | float = 0.0
        if require_choice("kind of band", kind, ("confidence", "prediction")) == "prediction":
            if sigma is None and self.weights is not None:
                raise DataError(
                    "The points have different errors, so a prediction band needs the error of "
                    "the new point. Give it as sigma=."
                )
            extra = self.noise if sigma is None else np.asarray(sigma, float)
        columns, shape = transform_rows(x, self.points.axes[: self.width], self.readers)
        centre, half = self.predict(x), self.half_band(columns, level, extra).reshape(shape)
        return centre - half, centre + half

    def half_band(self, columns: Floats, level: float, extra: Floats | float = 0.0) -> Floats:
        """Half the width of `band`, where a new point has the error `extra`."""
        return self.reach(level) * np.hypot(self.curve.error(columns), extra)

    def derive(self, expression: str, level: float = 0.95) -> Estimate:
        """A formula in the parameters, with the error that their whole covariance gives it."""
        return derived(expression, self.params, self.root, self.reach(level), level)

    def invert(self, y: Any, level: float = 0.95, sigma: float | None = None) -> Any:
        """The x at which the model gives the reading `y`, as an `Estimate`; a list for several.

        `sigma` is the reading's error: by default, that of the fitted points near it.
        """
        if np.ndim(y):
            return [inverted(self, float(reading), level, sigma) for reading in y]
        return inverted(self, float(y), level, sigma)

    def reach(self, level: float) -> float:
        """How many standard errors an interval extends on each side."""
        require_fraction("level", level, 0.95)
        return critical_value(level, self._tail_dof)

    @property
    def headline(self) -> str:
        x, y = self.points.axes[0], self.points.axes[self.width]
        shown = {name: self.shown(name) for name in self.params}
        if self.width == 1 and self.curve.model.text == f"slope*{x.name} + intercept":
            sign = "−" if self.params["intercept"] < 0 else "+"
            intercept = shown["intercept"].removeprefix("-")
            return f"{y.title} = ({shown['slope']}) × {x.title} {sign} ({intercept})"
        values = listed([f"{name} = {value}" for name, value in shown.items()], 5)
        return f"{y.title} = {self.curve.model.text}, with {values}"

    def shown(self, name: str) -> str:
        if self.penalty or name in self.fixed:
            return number(self.params[name], 5)
        return with_error(self.params[name], self.stderr[name])

    def _findings(self) -> list[Fact]:
        ends, pvalues = self.interval(), self.pvalues
        goodness = self.chi2 is not None and f"{number(self.chi2)} ({p_phrase(self.chi2_pvalue)})"
        open_ended = [name for name, (low, high) in ends.items() if math.isinf(high - low)]
        penalty = self.penalty and f"{self.penalty}, of strength {number(self.strength, 3)}"
        return [
            Fact("params", self.params, "", self._grid(ends, pvalues)),
            *(fact for estimate in self.estimates for fact in estimate.facts()),
            Fact("estimates", self.estimates),
            Fact("model", self.curve.model.text),
            Fact(
                "method", self.method, "method", self.method if self.method != Fit.method else None
            ),
            Fact("penalty", self.penalty, "penalty", penalty),
            Fact("strength", self.strength),
            Fact("stderr", self.stderr, "errors", self.basis),
            Fact("unbounded", open_ended, "unbounded on one side", listed(open_ended) or None),
            Fact("pvalues", pvalues),
            Fact("interval", ends),
            Fact("cov", self.cov),
            Fact("r", self.r, "r", coefficient(self.r)),
            Fact("chi2", self.chi2, "χ²", goodness or None),
            Fact("chi2_pvalue", self.chi2_pvalue),
            Fact("dof", self.dof, "degrees of freedom", None if self.penalty else f"{self.dof:,}"),
            Fact("rss", self.rss),
            Fact("x_unit", self.points.axes[0].unit),
        ]

    def _per_row(self) -> dict[str, PerRow]:
        return {"residual": self.row_residuals}

    def _grid(self, ends: Mapping[str, Interval], pvalues: Mapping[str, float]) -> Grid:
        if self.penalty:
            return Grid(("", "value"), [(name, self.shown(name)) for name in self.params])
        rows = []
        for (name, value), error in zip(self.params.items(), self.stderr.values(), strict=True):
            interval = " to ".join(to_error(end, error) for end in ends[name])
            figures = to_error(error, error), interval, probability(pvalues[name])
            rows.append(
                (
                    name,
                    to_error(value, error),
                    *(("fixed", "", "") if name in self.fixed else figures),
                )
            )
        return Grid(("", "value", "error", "95% interval", "p"), rows)

    @property
    def _tail_dof(self) -> int | None:
        return None if self.sigma_given else self.dof
