"""Curves with parameters in common: descend in those, fitting each curve's own at each step."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from senbiki.core.arrays import Bools, Floats, Ints, length
from senbiki.core.errors import DataError
from senbiki.core.phrases import p_phrase, quoted
from senbiki.core.tails import chi2_tail
from senbiki.fitting.covariance import undetermined
from senbiki.fitting.descent import Task, descend
from senbiki.fitting.many import Fits, joined_residuals
from senbiki.fitting.methods import of_minimum
from senbiki.fitting.nonlinear import Minimum, Nonlinear
from senbiki.fitting.observations import Observations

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


def fit_shared(
    model: Nonlinear, rows: Observations, parts: Mapping[Any, Ints], names: tuple[str, ...], by: str
) -> Fits:
    common = np.array([model.formula.order.index(model.names.index(name)) for name in names])
    own, unit = model.free.copy(), rows.data.units[rows.width]
    own[common] = False
    subsets = {key: rows.among(places) for key, places in parts.items() if places.size}
    weights = {key: rows.weights[parts[key]] / unit for key in subsets}
    separate: dict[Any, Minimum] = {}
    failures = {key: "Every row has a missing value." for key in parts if key not in subsets}
    for key, part in subsets.items():
        try:
            if len(part) >= np.count_nonzero(model.free):
                separate[key] = model.minimum(part.columns, part.y, weights[key])[0]
        except DataError:
            continue  # the shared values may yet make it a good fit
    typical = [found.theta for found in separate.values()]
    typical = typical or [model.solve(rows.columns, rows.y, rows.weights / unit, None)]
    values = np.quantile(typical, 0.5, axis=0, method="lower")[common]

    members, held = {}, model.holding(common, values)
    for key, part in subsets.items():
        try:
            if len(part) < np.count_nonzero(own):
                raise DataError("It has fewer rows than parameters of its own.")
            members[key] = _Member(
                part, weights[key], held.solve(part.columns, part.y, weights[key], None)
            )
        except DataError as error:
            failures[key] = str(error)
    if not members:
        raise DataError(f"No value of {by!r} can be fitted. {next(iter(failures.values()))}")

    def reduced(values: Floats, _columns: Floats, count: int) -> Floats:
        """Minus the residuals, then their slopes, with each curve at its own best."""
        held, blocks = model.holding(common, values), []
        for member in members.values():
            theta, part = member.refit(held).theta, member.rows
            misses = (model.values(theta, part.columns) - part.y) * member.weights
            blocks.append(np.vstack([misses, member.slopes(model, theta, common, own)[1].T]))
        return np.hstack(blocks)[:count] + np.outer(np.arange(count) == 0, target)

    target = np.concatenate([member.rows.y * member.weights for member in members.values()])
    empty, triangle = np.empty((0, 0)), np.zeros((common.size + 1, common.size + 1))
    task = Task(
        reduced,
        empty,
        target,
        np.ones(target.size),
        model.lower[common],
        model.upper[common],
        0,
        empty,
    )
    cost, converged = descend(task, values, _STEPS, 1e-14, triangle)
    if not converged:
        raise DataError(f"The fit that shares {quoted(names)} does not converge. Share fewer.")
    whole = np.vstack(
        [
            model.gradient(m.theta, m.rows.columns)[:, common] * m.weights[:, None]
            for m in members.values()
        ]
    )
    if (weak := np.abs(triangle.diagonal()[:-1]) <= 1e-9 * np.linalg.norm(whole, axis=0)).any():
        raise undetermined([name for name, lost in zip(names, weak, strict=True) if lost])
    common_root, held = np.linalg.inv(triangle[:-1, :-1]), model.holding(common, values)

    dof = target.size - common.size - len(members) * np.count_nonzero(own)
    noise = rows.sigma or (math.sqrt(cost / dof) * unit if dof > 0 else math.nan)
    fits = {}
    for key, member in members.items():
        found = member.refit(held)
        carried = np.zeros((own.size, common.size))
        carried[common] = common_root
        carried[own] = -member.slopes(model, found.theta, common, own)[0] @ common_root
        root = np.hstack([held.root_at(found)[0], carried]) / unit
        # A part counts errors from its own most precise row, and the whole from that of all.
        ratio = float(rows.weights[parts[key]].max() / member.rows.weights.max())
        scaled = replace(found, cost=found.cost / ratio**2)
        known = {
            "dof": dof,
            "noise": noise / ratio,
            "chi2": None,
            "method": "least squares, with shared parameters",
        }
        known["basis"] = (
            "from the given σ" if rows.sigma else "from the scatter about all the curves"
        )
        fits[key] = of_minimum(model, member.rows, scaled, root * ratio, member.weights, **known)

    pvalue, cautions = math.nan, []
    extra = common.size * (len(members) - 1)
    if extra and separate.keys() >= members.keys():
        apart = min(sum(separate[key].cost for key in members), cost)
        if rows.sigma:
            pvalue = chi2_tail((cost - apart) * (unit / rows.sigma) ** 2, extra)
        elif dof > extra and length(target) * 1e-14 < math.sqrt(cost):
            pvalue = max(float(special.betainc((dof - extra) / 2, extra / 2, apart / cost)), 1e-300)
    elif extra:
        cautions.append("Some curves cannot be fitted alone, so the sharing could not be tested.")
    if pvalue < _DIFFER:
        cautions.append(
            f"Separate fits are better ({p_phrase(pvalue)}): {quoted(names)} may not be shared."
        )
    return Fits(
        inputs=rows.data.inputs,
        cautions=tuple(cautions),
        by=by,
        fits=fits,
        failures=failures,
        residuals=joined_residuals(rows, parts, fits),
        shared=names,
        pvalue=pvalue,
    )
