"""A global fit of curves that share parameters, and its test against fitting them apart."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from scipy import special

from senbiki.core.arrays import Bools, Floats, Ints, length
from senbiki.core.errors import DataError
from senbiki.core.phrases import p_phrase, quoted
from senbiki.core.tails import chi2_tail
from senbiki.fitting.assemble import assemble, fit_problem
from senbiki.fitting.grouped import Fits, each_part, gather_fits, require_some
from senbiki.fitting.inference.covariance import Sandwich, residual_scale
from senbiki.fitting.models.constrained import SharedFormula
from senbiki.fitting.observations import Observations
from senbiki.fitting.problem import Problem, Solution
from senbiki.fitting.result import Fit
from senbiki.fitting.solvers.dispatch import refine, require_rows_for_errors
from senbiki.fitting.solvers.global_fit import CurvesUndetermined
from senbiki.fitting.solvers.multistart import Multistart, StartCache

_WARNING_LEVEL = 0.05


def fit_shared(problem: Problem, rows: Observations, parts: Mapping[Any, Ints], by: str) -> Fits:
    model, names = problem.constrained, problem.constraints.shared
    shared = np.array([model.formula.names[j] in names for j in model.formula.order])
    separate = _fit_apart(problem, rows, parts)
    starts, failures = _starts(problem, rows, parts, shared, list(separate.values()))
    while True:
        require_some(starts, failures, by)
        try:
            whole = _solve(problem, rows, {key: parts[key] for key in starts}, shared, starts)
            break
        except CurvesUndetermined as error:
            keys = list(starts)
            failures |= {keys[i]: str(error) for i in error.curves}
            starts = {key: theta for key, theta in starts.items() if key not in failures}

    assert whole.rows and whole.linearised
    scale, fits = residual_scale(problem, whole), {}
    factors = problem.covariance.factors(problem, whole, scale)
    spans = whole.model.curves(whole.rows.y.size)[0]
    for key, span, theta, factor in zip(starts, spans, whole.theta, factors, strict=True):
        own = Solution.at(model, theta, whole.rows.take(span), whole.linearised.take(span))
        own.dof = whole.dof
        fits[key] = assemble(problem, rows.among(parts[key]), own, factor, scale)

    pvalue, warnings = math.nan, []
    if not separate.keys() >= fits.keys():
        warnings.append("Some curves cannot be fitted alone, so the sharing could not be tested.")
    elif len(fits) > 1:
        pvalue = _test_sharing(problem, whole, [separate[key] for key in fits])
    if pvalue < _WARNING_LEVEL:
        p = p_phrase(pvalue)
        warnings.append(f"Separate fits are better ({p}): {quoted(names)} may not be shared.")
    found = gather_fits(rows, parts, fits, failures, by)
    return replace(found, _warnings=tuple(warnings), shared=names, pvalue=pvalue)


def _fit_apart(problem: Problem, rows: Observations, parts: Mapping[Any, Ints]) -> dict[Any, Fit]:
    """The sandwich stands in for the bootstrap here, which would take as long as the fit itself."""
    covariance = Sandwich() if problem.covariance.empirical else problem.covariance
    constraints, cache = problem.constraints._replace(shared=()), StartCache()
    apart = replace(problem, covariance=covariance, constraints=constraints)
    return each_part(rows, parts, lambda part: fit_problem(apart, part, cache))[0]


def _starts(
    problem: Problem, rows: Observations, parts: Mapping[Any, Ints], shared: Bools, fits: list[Fit]
) -> tuple[dict[Any, Floats], dict[Any, str]]:
    """Fit each curve with the shared parameters held at their medians over the separate `fits`."""
    model, cache = problem.constrained, StartCache()
    typical = [np.array(list(fit.params.values()))[list(model.formula.order)] for fit in fits]
    typical = typical or [Multistart(model, problem.noise.whiten(rows), problem.seed).minimum()[0]]
    held = model.holding(shared, np.quantile(typical, 0.5, axis=0, method="lower")[shared])

    def start_of(part: Observations) -> Floats:
        if len(part) < held.free_count:
            raise DataError("It has fewer rows than parameters of its own.")
        return Multistart(held, problem.noise.whiten(part), problem.seed, cache).minimum()[0]

    return each_part(rows, parts, start_of)


def _solve(
    problem: Problem,
    rows: Observations,
    parts: Mapping[Any, Ints],
    shared: Bools,
    starts: Mapping[Any, Floats],
) -> Solution:
    one, ends = problem.constrained, accumulate(map(len, parts.values()), initial=0)
    spans = tuple(slice(*two) for two in pairwise(ends))
    model = SharedFormula(one.formula, one.lower, one.upper, one.start, spans, shared)
    weighted = problem.noise.whiten(rows).take(np.concatenate(list(parts.values())))
    require_rows_for_errors(problem, model, weighted.y.size)
    theta, linearised, _ = refine(problem, model, weighted, np.array(list(starts.values())))
    return Solution.at(model, theta, weighted, linearised)


def _test_sharing(problem: Problem, whole: Solution, separate: list[Fit]) -> float:
    """Compare the sums of squares (by χ² or F) where the noise model is believed."""
    if problem.loss.robust or problem.covariance.empirical:
        return _welch_james(problem.constraints.shared, separate)
    assert whole.rows
    extra, dof = len(problem.constraints.shared) * (len(separate) - 1), whole.dof
    if sigma := problem.noise.sigma:
        apart = sum(fit.chi2 or 0 for fit in separate)
        return chi2_tail(max((whole.residual_norm / sigma) ** 2 - apart, 0), extra)
    if dof <= extra or whole.residual_norm <= 1e-14 * length(whole.rows.y * whole.rows.weights):
        return math.nan
    norms = np.nan_to_num([fit._fitted.scale * fit.dof**0.5 for fit in separate])
    share = min(length(norms) / whole.residual_norm, 1) ** 2
    return max(float(special.betainc((dof - extra) / 2, extra / 2, share)), 1e-300)


def _welch_james(names: tuple[str, ...], separate: list[Fit]) -> float:
    """Test that the separate estimates agree within their own errors (Johansen 1980)."""
    own = [list(separate[0].params).index(name) for name in names]
    values = np.array([list(fit.params.values()) for fit in separate])[:, own]
    factors = np.array([fit._factor[own] for fit in separate])
    units = np.hypot.reduce(factors, axis=2)
    if not (units > 0).all():
        return math.nan
    unit = np.median(units, axis=0)
    values, factors = values / unit, factors / unit[:, None]
    precisions = np.linalg.pinv(factors @ factors.mT)
    shares = np.linalg.pinv(precisions.sum(axis=0)) @ precisions
    values -= np.einsum("gij,gj->i", shares, values)
    statistic = float(np.einsum("gi,gij,gj->", values, precisions, values))
    extra = len(names) * (len(separate) - 1)
    if separate[0]._fitted.tail_dof is None:
        return chi2_tail(statistic, extra)
    rest = np.eye(len(names)) - shares
    traces = np.einsum("gij,gji->g", rest, rest) + np.einsum("gii->g", rest) ** 2
    a = float(traces @ [1 / (2 * fit.dof) for fit in separate])
    ratio = statistic / (extra + 2 * a - 6 * a / (extra + 2))
    return max(float(special.fdtrc(extra, extra * (extra + 2) / (3 * a), ratio)), 1e-300)
