"""Curves with parameters in common: descend in those, fitting each curve's own at each step."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from senbiki.core.arrays import Bools, Floats, Ints, length
from senbiki.core.errors import DataError
from senbiki.core.phrases import p_phrase, quoted
from senbiki.core.tails import chi2_tail
from senbiki.fitting.grouped import Fits, joined_residuals
from senbiki.fitting.inference.covariance import undetermined
from senbiki.fitting.methods import of_minimum
from senbiki.fitting.observations import Observations
from senbiki.fitting.result import Fit
from senbiki.fitting.solvers.levenberg_marquardt import Task, descend
from senbiki.fitting.solvers.nonlinear import Minimum, Nonlinear

_STEPS = 200
_DIFFER = 0.05


@dataclass(eq=False)
class _Member:
    """One curve, with its best values so far."""

    rows: Observations
    weights: Floats
    theta: Floats

    def refit(self, held: Nonlinear) -> Minimum:
        task = held.task(self.rows.columns, self.rows.y, self.weights)
        found = held.descend(task, self.theta)
        self.theta = found.theta if found.converged else self.theta
        return found

    def slopes(
        self, model: Nonlinear, theta: Floats, common: Ints, own: Bools
    ) -> tuple[Floats, Floats]:
        """How its own parameters follow the common ones, and the slopes that are then left."""
        slopes = model.gradient(theta, self.rows.columns) * self.weights[:, None]
        sizes = np.abs(slopes[:, own]).max(axis=0) + 1e-300
        follow = np.linalg.lstsq(slopes[:, own] / sizes, slopes[:, common])[0] / sizes[:, None]
        return follow, slopes[:, common] - slopes[:, own] @ follow


class _Sharing:
    """`common` places the shared parameters, and `own` marks each curve's others."""

    def __init__(self, model: Nonlinear, rows: Observations, names: tuple[str, ...]) -> None:
        self.model, self.rows, self.names, self.unit = (
            model,
            rows,
            names,
            rows.data.units[rows.width],
        )
        self.common = np.array([model.formula.order.index(model.names.index(n)) for n in names])
        self.own = model.free.copy()
        self.own[self.common] = False
        self.separate: dict[Any, Minimum] = {}
        self.members: dict[Any, _Member] = {}
        self.failures: dict[Any, str] = {}

    def start(self, parts: Mapping[Any, Ints]) -> Floats:
        """Fit each curve alone, then at the middle of their shared values, which are returned."""
        model, rows = self.model, self.rows
        subsets = {key: rows.among(places) for key, places in parts.items() if places.size}
        weights = {key: rows.weights[parts[key]] / self.unit for key in subsets}
        self.failures = {
            key: "Every row has a missing value." for key in parts if key not in subsets
        }
        for key, part in subsets.items():
            with suppress(DataError):  # the shared values may yet make it a good fit
                if len(part) >= np.count_nonzero(model.free):
                    self.separate[key] = model.minimum(part.columns, part.y, weights[key])[0]
        typical = [found.theta for found in self.separate.values()]
        typical = typical or [model.solve(rows.columns, rows.y, rows.weights / self.unit, None)]
        values: Floats = np.quantile(typical, 0.5, axis=0, method="lower")[self.common]

        held = model.holding(self.common, values)
        for key, part in subsets.items():
            try:
                if len(part) < np.count_nonzero(self.own):
                    raise DataError("It has fewer rows than parameters of its own.")
                theta = held.solve(part.columns, part.y, weights[key], None)
                self.members[key] = _Member(part, weights[key], theta)
            except DataError as error:
                self.failures[key] = str(error)
        return values

    @cached_property
    def target(self) -> Floats:
        return np.concatenate([member.rows.y * member.weights for member in self.members.values()])

    @property
    def dof(self) -> int:
        own = len(self.members) * int(np.count_nonzero(self.own))
        return self.target.size - self.common.size - own

    def _reduced(self, values: Floats, _columns: Floats, count: int) -> Floats:
        """Minus the residuals, then their slopes, with each curve at its own best."""
        model, blocks = self.model, []
        held = model.holding(self.common, values)
        for member in self.members.values():
            theta, part = member.refit(held).theta, member.rows
            misses = (model.values(theta, part.columns) - part.y) * member.weights
            blocks.append(
                np.vstack([misses, member.slopes(model, theta, self.common, self.own)[1].T])
            )
        return np.hstack(blocks)[:count] + np.outer(np.arange(count) == 0, self.target)

    def minimise(self, values: Floats) -> tuple[float, Floats]:
        """Move `values` to their best. Returns the cost, and the root of their covariance."""
        model, common, empty = self.model, self.common, np.empty((0, 0))
        bounds, triangle = (
            (model.lower[common], model.upper[common]),
            np.zeros((common.size + 1,) * 2),
        )
        task = Task(self._reduced, empty, self.target, np.ones(self.target.size), *bounds, 0, empty)
        cost, converged = descend(task, values, _STEPS, 1e-14, triangle)
        if not converged:
            raise DataError(
                f"The fit that shares {quoted(self.names)} does not converge. Share fewer."
            )
        slopes = [
            model.gradient(m.theta, m.rows.columns)[:, common] * m.weights[:, None]
            for m in self.members.values()
        ]
        weak = np.abs(triangle.diagonal()[:-1]) <= 1e-9 * np.linalg.norm(np.vstack(slopes), axis=0)
        if weak.any():
            raise undetermined([name for name, lost in zip(self.names, weak, strict=True) if lost])
        return cost, np.linalg.inv(triangle[:-1, :-1]).astype(np.float64)

    def fit_of(self, member: _Member, held: Nonlinear, common_root: Floats, cost: float) -> Fit:
        sigma, unit, found = self.rows.sigma, self.unit, member.refit(held)
        carried = np.zeros((self.own.size, self.common.size))
        carried[self.common] = common_root
        follow = member.slopes(self.model, found.theta, self.common, self.own)[0]
        carried[self.own] = -follow @ common_root
        root = np.hstack([held.root_at(found)[0], carried]) / unit
        # A part counts errors from its own most precise row, and the whole from that of all.
        ratio = float(member.weights.max() * unit / member.rows.weights.max())
        noise = sigma or (math.sqrt(cost / self.dof) * unit if self.dof > 0 else math.nan)
        return of_minimum(
            self.model,
            member.rows,
            replace(found, cost=found.cost / ratio**2),
            root * ratio,
            member.weights,
            dof=self.dof,
            noise=noise / ratio,
            chi2=None,
            method="least squares, with shared parameters",
            basis="from the given σ" if sigma else "from the scatter about all the curves",
        )

    def test(self, cost: float) -> tuple[float, tuple[str, ...]]:
        """The p-value against separate fits, and any caution."""
        extra, dof, pvalue = self.common.size * (len(self.members) - 1), self.dof, math.nan
        if not extra:
            return pvalue, ()
        if not self.separate.keys() >= self.members.keys():
            return pvalue, (
                "Some curves cannot be fitted alone, so the sharing could not be tested.",
            )
        apart = min(sum(self.separate[key].cost for key in self.members), cost)
        if self.rows.sigma:
            pvalue = chi2_tail((cost - apart) * (self.unit / self.rows.sigma) ** 2, extra)
        elif dof > extra and length(self.target) * 1e-14 < math.sqrt(cost):
            pvalue = max(float(special.betainc((dof - extra) / 2, extra / 2, apart / cost)), 1e-300)
        names = quoted(self.names)
        doubt = f"Separate fits are better ({p_phrase(pvalue)}): {names} may not be shared."
        return pvalue, (doubt,) * (pvalue < _DIFFER)


def fit_shared(
    model: Nonlinear, rows: Observations, parts: Mapping[Any, Ints], names: tuple[str, ...], by: str
) -> Fits:
    sharing = _Sharing(model, rows, names)
    values = sharing.start(parts)
    if not sharing.members:
        raise DataError(
            f"No value of {by!r} can be fitted. {next(iter(sharing.failures.values()))}"
        )
    cost, root = sharing.minimise(values)
    held = model.holding(sharing.common, values)
    fits = {
        key: sharing.fit_of(member, held, root, cost) for key, member in sharing.members.items()
    }
    pvalue, cautions = sharing.test(cost)
    return Fits(
        inputs=rows.data.inputs,
        _warnings=cautions,
        by=by,
        fits=fits,
        failures=sharing.failures,
        residuals=joined_residuals(rows, parts, fits),
        shared=names,
        pvalue=pvalue,
    )
