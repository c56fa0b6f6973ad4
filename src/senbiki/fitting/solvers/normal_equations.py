"""Linear least squares by the normal equations, in a pass for the Gram matrix and one to refine.

Where floats would lose digits, both passes are made again in double-double arithmetic.
"""

import operator
from abc import ABC, abstractmethod
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import numpy as np

from senbiki.core import double_double
from senbiki.core.arrays import Floats, power_of_two
from senbiki.core.errors import DataError, Undetermined
from senbiki.core.formula.tape import Tape, play_precisely
from senbiki.core.phrases import quoted
from senbiki.core.threads import serial_blas
from senbiki.fitting.models.constrained import ConstrainedFormula
from senbiki.fitting.models.design import CentredDesign, Design, powers_of_two
from senbiki.fitting.noise import Noise
from senbiki.fitting.observations import Observations
from senbiki.fitting.problem import Solution
from senbiki.fitting.solvers.identifiability import undefined, undetermined
from senbiki.tables.passes.chunks import Chunk, Chunked
from senbiki.tables.passes.deferred import PerRow

# Below this much work, double-double costs next to nothing.
_LITTLE_WORK = 100_000
# Floats lose about as many digits as the logarithm of these.
_MOST_INFLATION = 1e3
_CLOSEST_FIT = 1e-8
# Above this much work, double-double takes minutes, so errors good to ten digits will do.
_MUCH_WORK, _MOST_INFLATION_THEN = 5e10, 1e5
# A term that differs from a sum of others by less than this is that sum, but for rounding.
_ROUNDING = 1e-14


def solve_design(design: Design, noise: Noise, rows: Observations) -> Solution:
    model, y = design.centred_on(rows.points.columns), rows.points.y
    level = float(y[y.size // 2]) * design.intercept
    unit = power_of_two(float(np.abs(y - level).max()))
    equations = _OfDesign(noise, rows.width, design.size, unit, model, level)
    theta, factor, residuals, norm, gram = equations.solve(rows.data.source)
    theta[:, 0] = double_double.total(theta[:, 0], np.array([level, 0]))
    total = gram[-1, -1] - design.intercept * gram[0, -1] ** 2 / gram[0, 0]
    params, dof = model.user_values(theta), len(rows) - design.size
    total_norm = float(max(total, 0)) ** 0.5 * unit
    return Solution(model, theta[0], params, dof, residuals, norm, total_norm, factor)


def solve_linear_formula(model: ConstrainedFormula, noise: Noise, rows: Observations) -> Solution:
    """The terms are the derivatives, and the fixed part of the formula is taken off y."""
    weighted, theta = noise.whiten(rows), np.where(model.free, 0.0, model.lower)
    wanted = np.flatnonzero(np.r_[True, model.free])
    sizes = np.abs(model.formula.outputs(theta, weighted.columns)).max(axis=1)[wanted]
    if not np.isfinite(sizes).all():
        raise undefined(model)
    sizes[0] = max(sizes[0], np.abs(weighted.y).max())
    unit, scales = np.split(powers_of_two(sizes), [1])
    equations = _OfFormula(noise, rows.width, scales.size, unit.item(), model, theta.copy(), scales)
    found, own_factor, residuals, norm, _ = equations.solve(rows.data.source)
    factor = np.zeros((theta.size, scales.size))
    theta[model.free], factor[model.free] = found[0] / scales, own_factor / scales[:, None]
    params, dof = model.user_values(theta), len(rows) - scales.size
    return Solution(model, theta, params, dof, residuals, norm, weighted.total_norm(), factor)


@dataclass(eq=False)
class _Equations(ABC):
    """For `size` terms that are made from `width` x columns. y is counted in `unit`s."""

    noise: Noise
    width: int
    size: int
    unit: float

    @abstractmethod
    def terms(self, x: Floats, precise: bool) -> tuple[Floats, Floats]:
        """Return rows by terms, and what to take off y; both in double-double if `precise`."""

    @abstractmethod
    def squares_as_rounded(self, gram: Floats) -> Floats:
        """Return the size of each term's sum of squares that its rounding is relative to."""

    @abstractmethod
    def collinear(self, terms: list[int]) -> DataError:
        """Explain that the last of these terms follows from the others."""

    def solve(self, source: Chunked) -> tuple[Floats, Floats, PerRow, float, Floats]:
        """Return the double-double coefficients, their covariance factor, the residuals, the
        whitened residuals' norm, and the Gram matrix of the terms and y.
        """
        size, work = self.size, len(source) * self.size**2
        most = _MOST_INFLATION_THEN if work > _MUCH_WORK else _MOST_INFLATION
        with serial_blas() if work > _LITTLE_WORK else nullcontext():
            for precise in (False, True)[work <= _LITTLE_WORK :]:
                reduced = source.fold(partial(self._gram, precise), double_double.total)
                gram, factor = reduced[0].copy(), np.zeros((size, size))
                floors = self.squares_as_rounded(gram) * _ROUNDING**2
                if (term := double_double.eliminate(reduced, floors, factor)) >= 0:
                    if not precise:
                        continue
                    shares = np.abs(reduced[0, :term, term]) * np.sqrt(gram.diagonal()[:term])
                    others = np.flatnonzero(shares > 1e-7 * np.sqrt(gram[term, term]))
                    raise self.collinear([*others.tolist(), term])
                if precise or (
                    (np.square(factor).sum(axis=1) * gram.diagonal()[:-1]).max() <= most
                    and reduced[0, -1, -1] >= _CLOSEST_FIT * gram[-1, -1]
                ):
                    break
            theta = reduced[:, :size, size].copy()
            refine = partial(self._residuals, precise, theta)
            residuals, sums = source.fold_rows(refine, operator.add)
            step = factor @ (sums[:-1] @ factor)
        norm = float(max(sums[-1] - step @ sums[:-1], 0)) ** 0.5 * self.unit
        theta = double_double.total(theta, np.array([step, 0 * step])) * self.unit
        return theta, factor, residuals, norm, gram

    def _read(self, precise: bool, chunk: Chunk) -> tuple[Floats, Floats, Floats | None]:
        terms, offset = self.terms(chunk.matrix(None, self.width, "K"), precise)
        y = chunk.column(self.width)
        y = double_double.total(np.array([y, 0 * y]), -offset) if precise else y - offset
        return terms, y / self.unit, self.noise.weights(chunk.column)

    def _gram(self, precise: bool, chunk: Chunk) -> Floats:
        terms, y, weights = self._read(precise, chunk)
        if precise:
            both = np.concatenate([terms, y[:, :, None]], axis=2)
            return double_double.gram(both, np.ones(y.shape[1]) if weights is None else weights)
        if weights is not None:
            terms *= weights[:, None]
            y *= weights
        gram = np.zeros((2, self.size + 1, self.size + 1))
        gram[0, :-1, :-1] = terms.T @ terms
        gram[0, -1] = gram[0, :, -1] = np.r_[y @ terms, y @ y]
        return gram

    def _residuals(self, precise: bool, theta: Floats, chunk: Chunk, out: Floats) -> Floats:
        """Fill `out`. Return the terms' products with the residuals, then the sum of squares."""
        terms, y, weights = self._read(precise, chunk)
        if precise:
            double_double.subtract_products(terms, theta, y)
        residuals = y[0] if precise else y - terms @ theta[0]
        np.multiply(residuals, self.unit, out=out)
        weighted = residuals if weights is None else residuals * weights * weights
        return np.append(np.zeros(self.size) if precise else weighted @ terms, weighted @ residuals)


@dataclass(eq=False)
class _OfDesign(_Equations):
    model: CentredDesign
    level: float

    def terms(self, x: Floats, precise: bool) -> tuple[Floats, Floats]:
        if precise:
            return self.model.precise_terms(x), np.array([[self.level], [0]])
        return self.model.terms(x), np.array(self.level)

    def squares_as_rounded(self, gram: Floats) -> Floats:
        model, squares = self.model, gram.diagonal()[:-1].copy()
        if model.design.degree is None and model.design.intercept:
            # A column is rounded where it stands, not about its centre.
            offsets = np.clip(model.centres / model.scales, -1e13, 1e13)
            squares[1:] += gram[0, 0] * np.square(offsets / 50)
        return squares

    def collinear(self, terms: list[int]) -> DataError:
        design, x = self.model.design, self.model.design.axes[0].name
        if design.degree is not None:
            return Undetermined(
                f"A degree-{design.degree} fit needs {design.size} distinct values of {x!r}, and "
                f"the data have too few. Lower the degree, or measure at more values of {x!r}."
            )
        names = [design.axes[j - design.intercept].name for j in terms if j >= design.intercept]
        if len(names) == 1:
            return Undetermined(
                f"{names[0]!r} does not vary. Leave it out, or choose another column."
            )
        return Undetermined(
            f"The columns {quoted(names)} are collinear: the last follows from the others. "
            "Leave one out, or give a penalty."
        )


@dataclass(eq=False)
class _OfFormula(_Equations):
    model: ConstrainedFormula
    theta: Floats
    scales: Floats

    def terms(self, x: Floats, precise: bool) -> tuple[Floats, Floats]:
        tape = self.model.formula.program
        assert isinstance(tape, Tape)
        outputs = self.model.formula.outputs(self.theta, x.T).T
        if precise:
            outputs = play_precisely(tape, self.theta, x.T, outputs)
        terms = outputs[..., 1:].compress(self.model.free, axis=-1)
        return terms / self.scales, outputs[..., 0]

    def squares_as_rounded(self, gram: Floats) -> Floats:
        # A function of a rounded argument is off by more than its own last digit.
        return gram.diagonal()[:-1] * 100

    def collinear(self, terms: list[int]) -> DataError:
        return undetermined(self.model.names_at(np.flatnonzero(self.model.free)[terms]))
