"""Ridge, lasso and elastic net from each fold's moments alone, by coordinate descent.

The descent, with its warm starts along a path of strengths, is that of Friedman et al. (2010).
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from senbiki.core.arrays import Floats, length
from senbiki.core.counter_rng import FOLDS, assign_folds
from senbiki.core.errors import DataError
from senbiki.core.kernel import kernel
from senbiki.core.moments import Moments
from senbiki.core.threads import serial_blas
from senbiki.fitting.models.design import Design
from senbiki.fitting.observations import Observations
from senbiki.fitting.problem import Problem, Solution, refuse_with
from senbiki.tables.passes.chunks import Chunk, added

_STRENGTHS = 100
_SWEEPS = 100_000
_MANY_COLUMNS = 200


def require_supported(problem: Problem) -> None:
    noise = problem.noise
    others = {"loss": problem.loss.robust, "sigma_x": noise.x_column, **problem.beyond_a_design()}
    refuse_with("penalty", "it shrinks the least-squares coefficients of columns", others)
    one_sigma = noise.sigma and not noise.column
    others = {"errors": problem.covariance.empirical, "one sigma for all rows": one_sigma}
    refuse_with("penalty", "its values are biased, so it has no errors", others)


def solve_penalised(problem: Problem, rows: Observations) -> Solution:
    design, noise, penalty, seed = problem.model, problem.noise, problem.penalty, problem.seed
    assert isinstance(design, Design) and penalty
    model, width, unit = design.centred_on(rows.points.columns), rows.width, rows.y_unit
    if design.degree is not None:  # what is penalised is the powers of x itself
        model = replace(model, centres=np.zeros(1))
    first, strength = int(design.intercept), penalty.strength
    folds = FOLDS if strength is None else 1
    if len(rows) < 2 * folds:
        raise DataError(
            f"This needs {2 * folds} rows. Add more{', or give a strength' * (folds > 1)}."
        )

    def fold_moments(chunk: Chunk) -> Sequence[Moments]:
        both = np.empty((len(chunk), design.size + 1))
        both[:, :-1] = model.terms(chunk.matrix(width=width))
        both[:, -1], weights = chunk.column(width) / unit, noise.weights(chunk.column)
        fold = assign_folds(chunk.rows, seed, balanced=True) % folds
        return [
            Moments.of(both[own, first:], None if weights is None else np.square(weights[own]))
            for own in (fold == k for k in range(folds))
        ]

    def whitened_norm(chunk: Chunk, out: Floats) -> float:
        out[:] = chunk.column(width) - model.values(theta, chunk.matrix(width=width).T)
        weights = noise.weights(chunk.column)
        return length(out if weights is None else out * weights)

    with serial_blas():
        parts = list(rows.data.source.fold(fold_moments, added))
        whole = Moments.merged(parts)
        net = _ElasticNet(whole, design.intercept, penalty.l1_share, unit)
        strength = _cross_validated(net, parts) if strength is None else strength
        theta = net.path(whole, np.array([strength]), tolerance=1e-13)[0, 1 - first :] * unit
        residuals, norm = rows.data.source.fold_rows(whitened_norm, math.hypot)
    dof, total = max(len(rows) - int(np.count_nonzero(theta)), 1), whole.scatter[-1, -1] ** 0.5
    found = theta, model.user_values(theta), dof, residuals, norm, float(total) * unit
    return Solution(model, *found, np.full((design.size, 1), np.nan), strength=strength)


class _ElasticNet:
    """Columns are standardised by all the rows. y is in `unit`s, but strengths are the user's."""

    def __init__(self, whole: Moments, intercept: bool, l1_share: float, unit: float) -> None:
        self.whole, self.intercept, self.l1_share, self.unit = whole, intercept, l1_share, unit
        squares = whole.scatter.diagonal() / whole.weight
        flat = squares <= np.square(1e-14 * whole.mean)
        # With an intercept a constant column explains nothing; without one it may be all there is.
        self.scales = np.where(
            flat, np.inf if intercept else np.abs(whole.mean) + 1e-300, np.sqrt(squares)
        )
        self.scales[-1] = 1

    def products(self, moments: Moments, about: Floats) -> Floats:
        offset = moments.mean - about
        return moments.scatter / moments.weight + np.outer(offset, offset)

    def gram(self, moments: Moments) -> Floats:
        products = self.products(moments, moments.mean * self.intercept)
        return products / self.scales / self.scales[:, None]

    def path(self, moments: Moments, strengths: Floats, tolerance: float) -> Floats:
        """Return, for each falling strength, the intercept, then a coefficient for each term."""
        gram = self.gram(moments)
        inner, cross = np.ascontiguousarray(gram[:-1, :-1]), gram[-1, :-1].copy()
        if self.l1_share and strengths.all():
            found = np.zeros((strengths.size, cross.size))
            close = tolerance * math.sqrt(gram[-1, -1])
            l1, l2 = strengths * self.l1_share / self.unit, strengths * (1 - self.l1_share)
            if _descend(inner, cross.copy(), l1, l2, close, found) and strengths.size == 1:
                raise DataError(
                    "The lasso does not converge. Give a greater strength, or use ridge."
                )
        else:
            sizes, axes = _spectrum(inner)
            sizes[sizes < 1e-14 * sizes[-1]] = np.inf
            found = (cross @ axes / (sizes + strengths[:, None] + 1e-300)) @ axes.T
        found = found / self.scales[:-1]
        return np.column_stack(
            [self.intercept * (moments.mean[-1] - found @ moments.mean[:-1]), found]
        )


def _spectrum(gram: Floats) -> tuple[Floats, Floats]:
    """Return ascending eigenvalues and their axes, perhaps without those that are zero."""
    if len(gram) > _MANY_COLUMNS and gram.any():
        from scipy.linalg.lapack import dpstrf

        factor, order, rank, _ = dpstrf(gram)
        if 2 * rank < len(gram):  # as with few rows, where this is far quicker
            upper = np.triu(factor[:rank])[:, np.argsort(order)]
            _, sizes, axes = np.linalg.svd(upper, full_matrices=False)
            return np.square(sizes[::-1]), axes[::-1].T
    return np.linalg.eigh(gram)


def _cross_validated(net: _ElasticNet, parts: list[Moments]) -> float:
    cross = np.abs(net.gram(net.whole)[-1, :-1]).max()
    strengths = np.geomspace(1e3, 1e-6, _STRENGTHS)
    if net.l1_share:
        least = 1e-4 if net.whole.weight > 2 * net.scales.size else 1e-2
        strengths = (cross * net.unit or 1.0) / net.l1_share * np.geomspace(1, least, _STRENGTHS)
    errors = np.zeros(_STRENGTHS)
    for k, held in enumerate(parts):
        found = net.path(Moments.merged(parts[:k] + parts[k + 1 :]), strengths, tolerance=1e-5)
        to_residual = np.column_stack([-found[:, 1:], np.ones(_STRENGTHS)])
        errors += np.einsum("ij,ij->i", to_residual @ held.scatter, to_residual)
        errors += held.weight * np.square(to_residual @ held.mean - found[:, 0])
    return float(strengths[errors.argmin()])


@kernel
def _descend(
    gram: Floats, cross: Floats, l1: Floats, l2: Floats, close: float, found: Floats
) -> int:
    """Fill each row of `found`, starting from the last; return how many did not converge."""
    failures = 0
    for k in range(l1.size):
        b = found[k]
        for j in range(b.size):
            b[j] = found[max(k - 1, 0), j]
        for _ in range(_SWEEPS if l1.size == 1 else _SWEEPS // 100):
            largest = 0.0
            for j in range(b.size):
                target = cross[j] + gram[j, j] * b[j]
                kept = max(abs(target) - l1[k], 0.0)
                change = (math.copysign(kept, target) / (gram[j, j] + l2[k]) if kept else 0.0) - b[
                    j
                ]
                if change:
                    b[j], largest = b[j] + change, max(largest, abs(change))
                    for i in range(b.size):
                        cross[i] -= change * gram[j, i]
            if largest <= close:
                break
        else:
            failures += largest > 1e7 * close
    return failures
