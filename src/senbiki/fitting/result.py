"""The result of a fit."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from senbiki.core import phrases
from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError, require_choice
from senbiki.core.phrases import listed, number, p_phrase, probability, to_error
from senbiki.core.results.base import Result
from senbiki.core.results.estimate import Estimate, delta_method
from senbiki.core.results.facts import Fact, Grid
from senbiki.core.tails import chi2_tail, two_sided
from senbiki.fitting.inference.calibration import inverse_prediction
from senbiki.fitting.inference.diagnostics import check_chi2, check_estimates, check_residuals
from senbiki.fitting.inference.fitted import FittedModel
from senbiki.fitting.inference.influence import FarRows
from senbiki.fitting.inference.profile import Profile
from senbiki.fitting.losses import Loss
from senbiki.tables.indicators import Indicator
from senbiki.tables.new_rows import transform_rows
from senbiki.tables.passes.deferred import PerRow

Interval = tuple[float, float]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fit(Result):
    """A fitted model, with its errors. A figure that the data do not define is NaN.

    Attributes
    ----------
    params, stderr, pvalues : dict of str to float
        Each parameter's value, standard error, and two-sided p-value against zero.
    cov : ndarray
        The parameters' covariance, in the order of `params`.
    residuals : ndarray
        y less the model, for each input row; NaN for a row left out.
    rss : float
        The residual sum of squares. It is weighted only by relative `weights`.
    dof : int
        The rows less the free parameters.
    r : float
        The root of R², which for a line has the slope's sign.
    chi2, chi2_pvalue : float or None
        The goodness of a least-squares fit to a given `sigma`.
    penalty : str or None
    strength : float or None
        Of the penalty, as given or as chosen.

    Examples
    --------
    >>> import senbiki as sb
    >>> line = sb.fit([0, 1, 2, 3], [0, 2, 4.5, 6])
    >>> line.headline
    'y = (2.05 ± 0.13) × x + (0.05 ± 0.25)'
    >>> line.invert(3)
    x at y = 3 = 1.44 ± 0.16 (95% interval 0.71 to 2.16)
    """

    params: Mapping[str, float]
    stderr: Mapping[str, float]
    dof: int
    rss: float
    chi2: float | None
    r: float
    strength: float | None
    _fitted: FittedModel
    _residuals: PerRow
    _profile: Profile | None
    _indicators: Mapping[str, Indicator]
    _far_rows: Callable[[], FarRows | None] | FarRows | None
    _estimates: tuple[Estimate, ...] = ()

    @property
    def residuals(self) -> Floats:
        return np.asarray(self._residuals)

    @property
    def cov(self) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return self._factor @ self._factor.T

    @property
    def pvalues(self) -> dict[str, float]:
        errors = {**self.stderr, **dict.fromkeys(self._fixed, math.nan)}
        dof = self._fitted.tail_dof
        return {name: two_sided(value, errors[name], dof) for name, value in self.params.items()}

    @property
    def chi2_pvalue(self) -> float | None:
        return None if self.chi2 is None else chi2_tail(self.chi2, self.dof)

    @property
    def penalty(self) -> str | None:
        return penalty.name if (penalty := self._fitted.problem.penalty) else None

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """What is doubtful about the fit, and what its residuals show, in words."""
        if self.penalty:
            return ()
        found = *check_estimates(self._fitted), *check_chi2(self.chi2_pvalue)
        return (*found, *check_residuals(self._fitted, self._residuals, self.inputs.rows))

    def interval(self, level: float = 0.95) -> dict[str, Interval]:
        """Give a confidence interval for each parameter.

        Parameters
        ----------
        level : float
            The chance that an interval covers the true value.

        Returns
        -------
        dict of str to (float, float)
            Profiled, for a nonlinear least-squares fit. A side that the data leave open is
            infinite.
        """
        critical = self._fitted.critical_value(level)
        if self._profile and math.isfinite(self._fitted.scale):
            return dict(zip(self.params, self._profile.intervals(critical), strict=True))
        return {
            name: (value - critical * self.stderr[name], value + critical * self.stderr[name])
            for name, value in self.params.items()
        }

    def predict(self, x: Any) -> Floats:
        """Evaluate the model.

        Parameters
        ----------
        x : array_like or frame
            Values of the kind that was fitted, or a frame that has the x columns.

        Returns
        -------
        ndarray
        """
        columns, shape = self._columns(x)
        return self._fitted(columns).reshape(shape)[()] + self._fitted.points.y_axis.offset

    def band(
        self,
        x: ArrayLike,
        level: float = 0.95,
        kind: str = "confidence",
        sigma: ArrayLike | None = None,
    ) -> tuple[Floats, Floats]:
        """Give the limits of the model, or of a new point, at each `x`.

        Parameters
        ----------
        x : array_like or frame
            As for `predict`.
        level : float
            The chance that the band covers the truth at any one x.
        kind : {"confidence", "prediction"}
            For the model, or for a new point.
        sigma : float or array_like, optional
            The new point's own error, which is needed if the fitted points had unequal ones.

        Returns
        -------
        lower, upper : ndarray
        """
        extra: Floats | float = 0.0
        if require_choice("kind of band", kind, ("confidence", "prediction")) == "prediction":
            if sigma is None and self._fitted.weights is not None:
                raise DataError(
                    "The points have different errors, so a prediction band needs the error of "
                    "the new point. Give it as sigma=."
                )
            extra = self._fitted.scale if sigma is None else np.asarray(sigma, float)
        elif sigma is not None:
            raise DataError(
                'sigma is a new point\'s error. Add kind="prediction", or leave it out.'
            )
        columns, shape = self._columns(x)
        centre, half = self.predict(x), self._fitted.half_band(columns, level, extra).reshape(shape)
        return centre - half, centre + half

    def derive(self, expression: str, level: float = 0.95) -> Estimate:
        """Work out a formula in the parameters, carrying their covariance to first order.

        Parameters
        ----------
        expression : str
            Such as ``"log(2)*tau"``.
        level : float
            Of the interval.

        Returns
        -------
        Estimate
        """
        critical = self._fitted.critical_value(level)
        return delta_method(expression, self.params, self._factor, critical, level)

    def invert(self, y: Any, level: float = 0.95, sigma: float | None = None) -> Any:
        """Find the x at which the model gives a reading.

        Parameters
        ----------
        y : float or sequence of float
            The reading, or several.
        level : float
            Of the interval, which holds every nearby x whose prediction band covers the reading.
        sigma : float, optional
            The reading's error. By default it is that of the fitted points near it.

        Returns
        -------
        Estimate, or a list of them
        """
        if np.ndim(y):
            return [self.invert(reading, level, sigma) for reading in y]
        return inverse_prediction(self._fitted, float(y), level, sigma)

    @property
    def _answer(self) -> str:
        points, text = self._fitted.points, self._fitted.problem.model.text
        x, y = points.axes[0], points.y_axis
        shown = {name: self._shown(name) for name in self.params}
        if points.width == 1 and text == f"slope*{x.name} + intercept":
            sign = "−" if self.params["intercept"] < 0 else "+"
            intercept = shown["intercept"].removeprefix("-")
            line = f"{y.title} = ({shown['slope']}) × {x.title} {sign} ({intercept})"
            if (far := self._far_rows() if callable(self._far_rows) else self._far_rows) is None:
                return line
            rest = f"the slope is {number(far.slope, 3)}"
            rest = f"{x.name} does not vary" if math.isnan(far.slope) else rest
            return f"{line}. This line is made by {far}. In the other rows, {rest}."
        values = listed([f"{name} = {value}" for name, value in shown.items()], 5)
        return f"{y.title} = {text}, with {values}"

    @cached_property
    def _factor(self) -> Floats:
        """L, where L·Lᵀ is `cov`."""
        return self._fitted.model.user_factor(self._fitted.factor)

    @property
    def _fixed(self) -> Mapping[str, float]:
        return self._fitted.problem.constraints.fixed

    def _columns(self, x: Any) -> tuple[Floats, tuple[int, ...]]:
        points = self._fitted.points
        return transform_rows(x, points.axes[: points.width], self._indicators)

    def _with_estimates(self, expressions: Iterable[str], readings: list[float]) -> "Fit":
        return replace(self, _estimates=(*map(self.derive, expressions), *self.invert(readings)))

    def _shown(self, name: str) -> str:
        if self.penalty or name in self._fixed:
            return number(self.params[name], 5)
        return phrases.with_error(self.params[name], self.stderr[name])

    def _findings(self) -> list[Fact]:
        problem, ends, pvalues = self._fitted.problem, self.interval(), self.pvalues
        goodness = self.chi2 is not None and f"{number(self.chi2)} ({p_phrase(self.chi2_pvalue)})"
        open_ended = [name for name, (low, high) in ends.items() if math.isinf(high - low)]
        penalty = self.penalty and f"{self.penalty}, of strength {number(self.strength, 3)}"
        method, errors = problem.method, problem.covariance.describe(problem, self._fitted.scale)
        return [
            Fact("params", self.params, "", self._grid(ends, pvalues)),
            *(fact for estimate in self._estimates for fact in estimate._facts()),
            Fact("estimates", self._estimates),
            Fact("model", problem.model.text),
            Fact("method", method, "method", None if method == Loss.description else method),
            Fact("penalty", self.penalty, "penalty", penalty),
            Fact("strength", self.strength),
            Fact("stderr", self.stderr, "errors", errors),
            Fact("unbounded", open_ended, "unbounded on one side", listed(open_ended) or None),
            Fact("pvalues", pvalues),
            Fact("interval", ends),
            Fact("cov", self.cov),
            Fact("r", self.r, "r", phrases.coefficient(self.r)),
            Fact("chi2", self.chi2, "χ²", goodness or None),
            Fact("chi2_pvalue", self.chi2_pvalue),
            Fact("dof", self.dof, "degrees of freedom", None if self.penalty else f"{self.dof:,}"),
            Fact("rss", self.rss),
            Fact("x_unit", self._fitted.points.axes[0].unit),
        ]

    def _per_row(self) -> dict[str, PerRow]:
        return {"residual": self._residuals}

    def _grid(self, ends: Mapping[str, Interval], pvalues: Mapping[str, float]) -> Grid:
        if self.penalty:
            return Grid(("", "value"), [(name, self._shown(name)) for name in self.params])
        rows = []
        for (name, value), error in zip(self.params.items(), self.stderr.values(), strict=True):
            interval = " to ".join(to_error(end, error) for end in ends[name])
            figures = to_error(error, error), interval, probability(pvalues[name])
            figures = ("fixed", "", "") if name in self._fixed else figures
            rows.append((name, to_error(value, error), *figures))
        return Grid(("", "value", "error", "95% interval", "p"), rows)
