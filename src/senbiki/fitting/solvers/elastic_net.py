"""Ridge, lasso and elastic net, from each fold's moments alone."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from senbiki.core.arrays import Floats, length
from senbiki.core.counter_rng import FOLDS, assign_folds
from senbiki.core.errors import DataError
from senbiki.core.kernel import kernel
from senbiki.core.moments import Moments
from senbiki.core.threads import serial_blas
from senbiki.fitting.assemble import assemble
from senbiki.fitting.models.catalogue import PENALTIES
from senbiki.fitting.models.design import Design
from senbiki.fitting.observations import Observations
from senbiki.fitting.result import Fit
from senbiki.tables.passes.chunks import Chunk, added

_STRENGTHS = 100
_SWEEPS = 100_000
_MANY_COLUMNS = 200


def fit_penalised(
    design: Design, rows: Observations, penalty: str, strength: float | None, seed: int
) -> Fit:
    if design.degree is not None:  # what is penalised is the powers of x itself
        design = replace(design, centres=np.zeros(1))
    source, first, unit = rows.data.source, int(design.intercept), rows.data.units[rows.width]
    folds = FOLDS if strength is None else 1
    if len(rows) < 2 * folds:
        raise DataError(
            f"This needs {2 * folds} rows. Add more{', or give a strength' * (folds > 1)}."
        )

    def fold_moments(chunk: Chunk) -> Sequence[Moments]:
        both = np.empty((len(chunk), design.size + 1))
        both[:, :-1] = design.terms(chunk.matrix(width=rows.width))
        both[:, -1], weights = chunk.column(rows.width) / unit, rows.weights_of(chunk)
        fold = assign_folds(chunk.rows, seed, balanced=True) % folds
        return [
            Moments.of(both[own, first:], None if weights is None else np.square(weights[own]))
            for own in (fold == k for k in range(folds))
        ]

    with serial_blas():
        parts = list(source.fold(fold_moments, added))
        whole = Moments.merged(parts)
        net = _Net(whole, design.intercept, PENALTIES[penalty], unit)
        chosen = _cross_validated(net, parts) if strength is None else strength
        theta = net.path(whole, np.array([chosen]), tolerance=1e-13)[0, 1 - first :] * unit
        residuals, scatter = source.fold_rows(partial(_residuals, design, rows, theta), math.hypot)
    how = "chosen by five-fold cross-validation" if strength is None else "as given"
    return assemble(
        rows,
        design,
        theta,
        np.full((design.size, 1), np.nan),
        residuals,
        scatter,
        math.sqrt(whole.scatter[-1, -1]) * unit,
        dof=max(len(rows) - np.count_nonzero(theta), 1),
        chi2=None,
        penalty=penalty,
        strength=chosen,
        method=f"penalised least squares, with the strength {how}",
        basis="none: a penalty biases the values towards zero",
    )


def _residuals(
    design: Design, rows: Observations, theta: Floats, chunk: Chunk, out: Floats
) -> float:
    out[:] = chunk.column(rows.width) - design.values(theta, chunk.matrix(width=rows.width).T)
    weights = rows.weights_of(chunk)
    return length(out if weights is None else out * weights)


class _Net:
    """Columns are standardised by all the rows. y is in `unit`s, but strengths are the user's."""

    def __init__(self, whole: Moments, intercept: bool, share: float, unit: float) -> None:
        self.whole, self.intercept, self.share, self.unit = whole, intercept, share, unit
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
        """For each falling strength: the intercept, then a coefficient for each term."""
        gram = self.gram(moments)
        inner, pull = np.ascontiguousarray(gram[:-1, :-1]), gram[-1, :-1].copy()
        if self.share and strengths.all():
            found, close = (
                np.zeros((strengths.size, pull.size)),
                tolerance * math.sqrt(gram[-1, -1]),
            )
            absolute, square = strengths * self.share / self.unit, strengths * (1 - self.share)
            if _descend(inner, pull.copy(), absolute, square, close, found) and strengths.size == 1:
                raise DataError(
                    "The lasso does not converge. Give a greater strength, or use ridge."
                )
        else:
            sizes, axes = _spectrum(inner)
            sizes[sizes < 1e-14 * sizes[-1]] = np.inf
            found = (pull @ axes / (sizes + strengths[:, None] + 1e-300)) @ axes.T
        found = found / self.scales[:-1]
        return np.column_stack(
            [self.intercept * (moments.mean[-1] - found @ moments.mean[:-1]), found]
        )


def _spectrum(gram: Floats) -> tuple[Floats, Floats]:
    """Ascending eigenvalues and their axes, perhaps without those that are zero."""
    if len(gram) > _MANY_COLUMNS and gram.any():
        from scipy.linalg.lapack import dpstrf

        factor, order, rank, _ = dpstrf(gram)
        if 2 * rank < len(gram):  # as with few rows, where this is far quicker
            root = np.triu(factor[:rank])[:, np.argsort(order)]
            _, sizes, axes = np.linalg.svd(root, full_matrices=False)
            return np.square(sizes[::-1]), axes[::-1].T
    return np.linalg.eigh(gram)


def _cross_validated(net: _Net, parts: list[Moments]) -> float:
    pull = np.abs(net.gram(net.whole)[-1, :-1]).max()
    strengths = np.geomspace(1e3, 1e-6, _STRENGTHS)
    if net.share:
        least = 1e-4 if net.whole.weight > 2 * net.scales.size else 1e-2
        strengths = (pull * net.unit or 1.0) / net.share * np.geomspace(1, least, _STRENGTHS)
    errors = np.zeros(_STRENGTHS)
    for k, held in enumerate(parts):
        found = net.path(Moments.merged(parts[:k] + parts[k + 1 :]), strengths, tolerance=1e-5)
        turn = np.column_stack([-found[:, 1:], np.ones(_STRENGTHS)])
        errors += np.einsum("ij,ij->i", turn @ held.scatter, turn)
        errors += held.weight * np.square(turn @ held.mean - found[:, 0])
    return float(strengths[errors.argmin()])


@kernel
def _descend(
    gram: Floats, pull: Floats, absolute: Floats, square: Floats, close: float, found: Floats
) -> int:
    """One coordinate at a time, each row of `found` from the last; returns how many fell short."""
    failures = 0
    for k in range(absolute.size):
        b = found[k]
        for j in range(b.size):
            b[j] = found[max(k - 1, 0), j]
        for _ in range(_SWEEPS if absolute.size == 1 else _SWEEPS // 100):
            largest = 0.0
            for j in range(b.size):
                target = pull[j] + gram[j, j] * b[j]
                kept = max(abs(target) - absolute[k], 0.0)
                change = (
                    math.copysign(kept, target) / (gram[j, j] + square[k]) if kept else 0.0
                ) - b[j]
                if change:
                    b[j], largest = b[j] + change, max(largest, abs(change))
                    for i in range(b.size):
                        pull[i] -= change * gram[j, i]
            if largest <= close:
                break
        else:
            failures += largest > 1e7 * close
    return failures
