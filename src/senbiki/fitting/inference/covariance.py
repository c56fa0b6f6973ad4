"""The parameters' covariance: from Fisher's information, by a sandwich, or by the bootstrap.

Each is written for curves that may share parameters, and a single fit is one curve that shares
none. The work then grows with the number of curves, not with its cube.
"""

import math

import numpy as np

from senbiki.core.arrays import Floats, length
from senbiki.core.errors import DataError
from senbiki.core.progress import report
from senbiki.fitting.losses import EFFICIENCY, TheilSen, mad_scale
from senbiki.fitting.problem import Covariance, Problem, Solution
from senbiki.fitting.solvers.dispatch import refine
from senbiki.fitting.solvers.global_fit import CurvesUndetermined

_RESAMPLES = 500
_MOST_CONDITION = 1e4


def residual_scale(problem: Problem, solution: Solution) -> float:
    """Return the standard deviation of a row of weight 1; NaN if the rows do not show it."""
    if problem.noise.sigma is not None:
        return problem.noise.sigma
    if not (solution.dof > 0 and solution.total_norm > 0):
        return math.nan
    if problem.loss.robust and (rows := solution.linearised):
        return mad_scale(solution.model.residuals(solution.theta, rows), rows)
    return solution.residual_norm / math.sqrt(solution.dof)


class Fisher:
    """The errors that follow from the noise model, with Huber's (1981) factor for a robust loss."""

    citation: str | None = None
    empirical = uses_psi = False

    def factors(self, problem: Problem, solution: Solution, scale: float) -> Floats:
        if solution.factor is not None:
            return solution.factor[None] * scale
        linear = _Linearisation(solution)
        if problem.loss.robust and problem.noise.sigma:
            scale /= math.sqrt(EFFICIENCY)
        elif problem.loss.robust:
            psi, slope = problem.loss.psi(linear.residuals / scale)
            correction = 1 + solution.model.free_count / psi.size * slope.var() / slope.mean() ** 2
            scale *= correction * length(psi) / math.sqrt(solution.dof) / slope.mean()
        return linear.for_theta(linear.inverses) * scale

    def describe(self, problem: Problem, scale: float) -> str:
        if problem.penalty:
            return "none: a penalty biases the values towards zero"
        if isinstance(problem.loss, TheilSen):
            return "from Sen's interval for the slope, and the residuals' ranks"
        if problem.constraints.shared and problem.noise.sigma is None:
            return "from the scatter about all the curves"
        return problem.noise.describe(scale)


class Sandwich:
    """HC3: each row's residual, enlarged for its leverage, stands for its own scatter."""

    citation: str | None = "MacKinnon & White 1985"
    empirical = uses_psi = True

    def factors(self, problem: Problem, solution: Solution, scale: float) -> Floats:
        linear, unit = _Linearisation(solution), scale if scale > 0 else 1.0
        psi, slope = problem.loss.psi(linear.residuals / unit)
        breads, meats = [], []
        for span, inverse in zip(linear.spans, linear.inverses, strict=True):
            basis = inverse.T @ linear.jacobian[span].T
            leverage = np.minimum(np.einsum("ij,ij->j", basis, basis), 1 - 1e-9)
            breads.append((basis * slope[span]) @ basis.T)
            basis *= psi[span] / (1 - leverage)
            meats.append(_r_factor(basis.T).T)
        bread, meat = np.array(breads), np.array(meats)
        if linear.shared:
            # The other curves act on one only through the shared parameters, so each curve gets
            # their bread and meat with their own parameters eliminated.
            own, shared = slice(-linear.shared), slice(-linear.shared, None)
            follow = bread[:, shared, own] @ np.linalg.pinv(bread[:, own, own])
            reduced = bread[:, shared, shared] - follow @ bread[:, own, shared]
            bread[:, shared, shared] += reduced.sum(axis=0) - reduced
            scores = meat[:, shared] - follow @ meat[:, own]
            variances, axes = np.linalg.eigh((each := scores @ scores.mT).sum(axis=0) - each)
            others = np.zeros((*meat.shape[:2], linear.shared))
            others[:, shared] = axes * np.sqrt(np.maximum(variances, 0))[:, None]
            meat = np.concatenate([meat, others], axis=2)
        return linear.for_theta(linear.inverses @ np.linalg.pinv(bread) @ meat) * scale

    def describe(self, problem: Problem, scale: float) -> str:
        return "sandwich (HC3), which lets the scatter differ from row to row"


class Bootstrap:
    """The covariance over fits to resampled rows. Each curve is resampled from its own."""

    citation: str | None = "Efron 1979"
    empirical, uses_psi = True, False

    def factors(self, problem: Problem, solution: Solution, scale: float) -> Floats:
        rows = solution.rows
        assert rows is not None
        rng, spans = np.random.default_rng(problem.seed), solution.model.curves(rows.y.size)[0]
        stale = every = np.arange(len(spans))
        chosen, failures = np.empty(rows.y.size, dtype=np.int64), np.zeros(len(spans))
        draws: list[Floats] = []
        while len(draws) < _RESAMPLES:
            report("Resample %d of %d", len(draws) + 1, _RESAMPLES)
            for span in (spans[i] for i in stale):
                chosen[span] = rng.integers(span.start, span.stop, span.stop - span.start)
            try:
                resample = rows.take(chosen)
                draws.append(refine(problem, solution.model, resample, solution.theta, 1e-4)[0])
                stale = every
            except DataError as error:
                stale = error.curves if isinstance(error, CurvesUndetermined) else every
                failures[stale] += 1
                if failures.max() > _RESAMPLES // 5:
                    raise DataError(
                        "Too many resamples cannot be fitted, so the rows are too few for a "
                        "bootstrap. Use the model's or the sandwich errors."
                    ) from error
        by_curve = np.reshape(draws, (_RESAMPLES, len(spans), -1)).swapaxes(0, 1)
        centred = (by_curve - by_curve.mean(axis=1, keepdims=True)) * solution.model.free
        factors = np.linalg.qr(centred / math.sqrt(_RESAMPLES - 1)).R.mT
        return factors * (math.nan if math.isnan(scale) else 1)

    def describe(self, problem: Problem, scale: float) -> str:
        within = " within each curve" * bool(problem.constraints.shared)
        return f"bootstrap, from {_RESAMPLES} resamples of the rows{within}"


COVARIANCES: dict[str, Covariance] = {
    "model": Fisher(),
    "sandwich": Sandwich(),
    "bootstrap": Bootstrap(),
}


class _Linearisation:
    """The whitened residuals and Jacobian at a solution, with the `shared` columns last.

    `inverses` has, for each curve, the inverse R factor of the information about its parameters.
    """

    def __init__(self, solution: Solution) -> None:
        model, theta, rows = solution.model, solution.theta, solution.linearised
        assert rows is not None
        self.spans, shared = model.curves(rows.y.size)
        self.order = np.append(np.flatnonzero(model.free & ~shared), np.flatnonzero(shared))
        self.size, self.shared = shared.size, (count := int(np.count_nonzero(shared)))
        self.residuals = model.residuals(theta, rows)
        jacobian = model.jacobian(theta, rows.columns).T[self.order]
        jacobian *= rows.weights
        self.units = np.maximum(jacobian.max(axis=1), -jacobian.min(axis=1))[:, None] + 1e-300
        jacobian /= self.units
        self.jacobian = jacobian.T
        factors = np.array([_r_factor(self.jacobian[span]) for span in self.spans])
        if count:
            factors[:, -count:, -count:] = _r_factor(
                factors[:, -count:, -count:].reshape(-1, count)
            )
        self.inverses = np.linalg.inv(factors)

    def for_theta(self, factors: Floats) -> Floats:
        """Undo the order and the scaling of the columns, and put back the fixed parameters."""
        whole = np.zeros((len(factors), self.size, factors.shape[2]))
        whole[:, self.order] = factors / self.units
        return whole


def _r_factor(rows: Floats) -> Floats:
    """Return the square R of a QR factoring; by Cholesky's, where that loses few digits."""
    with np.errstate(over="ignore", invalid="ignore"):
        gram = rows.T @ rows
    moderate = ((gram.diagonal() > 1e-200) & (gram.diagonal() < 1e200)).all()
    if moderate and np.linalg.cond(gram) < _MOST_CONDITION:
        return np.linalg.cholesky(gram, upper=True).astype(np.float64)
    factor = np.linalg.qr(rows).R
    return np.pad(factor, ((0, len(gram) - len(factor)), (0, 0)))
