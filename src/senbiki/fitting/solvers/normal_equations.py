"""Linear least squares in two passes: one for the sums of products, one for the residuals.

Where floats would lose digits, both are made again in doubled precision.
"""

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np

from senbiki.core import double_double
from senbiki.core.arrays import Floats, power_of_two
from senbiki.core.errors import Undetermined
from senbiki.core.phrases import quoted
from senbiki.core.threads import serial_blas
from senbiki.fitting.models.design import Design
from senbiki.fitting.observations import Observations
from senbiki.tables.passes.chunks import Chunk
from senbiki.tables.passes.deferred import PerRow

# Below this much work the doubled sums cost next to nothing.
_LITTLE_WORK = 100_000
# Floats lose about as many digits as the logarithm of these.
_MOST_INFLATION = 1e3
_CLOSEST_FIT = 1e-8
# Above this much work the doubled sums take minutes, so errors good to ten digits will do.
_MUCH_WORK, _MOST_INFLATION_THEN = 5e10, 1e5
# A term that differs from a sum of others by less than this is that sum, but for rounding.
_ROUNDING = 1e-14


@dataclass(frozen=True, slots=True, eq=False)
class Solution:
    """`params` and `errors` are the user's; errors and `root` are for rows that scatter by 1.

    `scatter` is the root of the weighted sum of squared residuals, and `total` that of y itself.
    """

    theta: Floats
    root: Floats
    params: Floats
    errors: Floats
    residuals: PerRow
    scatter: float
    total: float


def solve_linear(design: Design, rows: Observations) -> Solution:
    with serial_blas():
        rough = len(rows) * design.size**2 > _LITTLE_WORK and _Passes(design, rows, False).solve()
        return rough or _Passes(design, rows, True).solve()  # type: ignore[return-value]


class _Passes:
    def __init__(self, design: Design, rows: Observations, exact: bool) -> None:
        self.design, self.rows, self.exact = design, rows, exact
        glance = rows.points.values[rows.width]
        self.level = float(glance[glance.size // 2]) * design.intercept
        self.unit = power_of_two(float(np.abs(glance - self.level).max()))

    def solve(self) -> Solution | None:
        """None if floats are not enough."""
        design, source, size = self.design, self.rows.data.source, self.design.size
        gram = source.fold(self._products, double_double.total)
        swept = gram.copy()
        if (failed := double_double.eliminate(swept, self._floors(gram[0]))) >= 0:
            if self.exact:
                raise self._collinear(failed, swept[0, :failed, failed], gram[0])
            return None
        inverse, theta = swept[:, :size, :size], swept[:, :size, size].copy()
        total = gram[0, -1, -1] - design.intercept * gram[0, 0, -1] ** 2 / gram[0, 0, 0]
        most = _MOST_INFLATION_THEN if len(source) * size**2 > _MUCH_WORK else _MOST_INFLATION
        if not self.exact and (
            (inverse[0].diagonal() * gram[0].diagonal()[:-1]).max() > most
            or swept[0, -1, -1] < _CLOSEST_FIT * gram[0, -1, -1]
        ):
            return None

        residuals, sums = source.fold_rows(partial(self._residuals, theta), operator.add)
        step = inverse[0] @ sums[:-1]
        misfit = max(sums[-1] - step @ sums[:-1], 0)
        theta = double_double.total(theta, np.array([step, 0 * step])) * self.unit
        theta[:, 0] = double_double.total(theta[:, 0], np.array([self.level, 0]))
        # Each row of the conversion is scaled to near 1, so that no variance overflows.
        sizes = np.ldexp(1.0, np.frexp(np.abs(design.to_user[0]).max(axis=1))[1])
        turn = design.to_user / sizes[:, None]
        covariance = double_double.product(
            turn, double_double.product(turn, inverse).transpose(0, 2, 1)
        )
        return Solution(
            theta=theta[0],
            root=_root(inverse[0]),
            params=design.coefficients(theta),
            errors=np.sqrt(covariance[0].diagonal()) * sizes,
            residuals=residuals,
            scatter=float(np.sqrt(misfit)) * self.unit,
            total=float(np.sqrt(max(total, 0))) * self.unit,
        )

    def _read(self, chunk: Chunk) -> tuple[Floats, Floats]:
        """The terms and y, both doubled if `exact`."""
        x, y = chunk.matrix(None, self.rows.width, "K"), chunk.column(self.rows.width)
        if not self.exact:
            return self.design.terms(x), (y - self.level) / self.unit
        y = double_double.total(np.array([y, 0 * y]), np.array([[-self.level], [0]]))
        return self.design.doubled_terms(x), y / self.unit

    def _products(self, chunk: Chunk) -> Floats:
        (terms, y), weights = self._read(chunk), self.rows.weights_of(chunk)
        if self.exact:
            both = np.concatenate([terms, y[:, :, None]], axis=2)
            return double_double.gram(both, np.ones(y.shape[1]) if weights is None else weights)
        if weights is not None:
            terms *= weights[:, None]
            y *= weights
        gram = np.zeros((2, self.design.size + 1, self.design.size + 1))
        gram[0, :-1, :-1] = terms.T @ terms
        gram[0, -1] = gram[0, :, -1] = np.r_[y @ terms, y @ y]
        return gram

    def _residuals(self, theta: Floats, chunk: Chunk, out: Floats) -> Floats:
        """Fills `out`; returns what is left for the terms to explain, then the sum of squares."""
        (terms, y), weights = self._read(chunk), self.rows.weights_of(chunk)
        if self.exact:
            double_double.subtract_products(terms, theta, y)
        residuals = y[0] if self.exact else y - terms @ theta[0]
        np.multiply(residuals, self.unit, out=out)
        weighted = residuals if weights is None else residuals * weights * weights
        left = np.zeros(self.design.size) if self.exact else weighted @ terms
        return np.r_[left, weighted @ residuals]

    def _floors(self, gram: Floats) -> Floats:
        design, squares = self.design, gram.diagonal()[:-1].copy()
        if design.degree is None and design.intercept:
            # A column is rounded where it stands, not about its centre.
            squares[1:] += gram[0, 0] * np.square(
                np.clip(design.centres / design.scales, -1e13, 1e13) / 50
            )
        return squares * _ROUNDING**2

    def _collinear(self, term: int, parts: Floats, gram: Floats) -> Undetermined:
        design, x = self.design, self.design.axes[0].name
        if design.degree is not None:
            return Undetermined(
                f"A degree-{design.degree} fit needs {design.size} distinct values of {x!r}, and "
                f"the data have too few. Lower the degree, or measure at more values of {x!r}."
            )
        names = [""] * design.intercept + [axis.name for axis in design.axes]
        shares = np.abs(parts) * np.sqrt(gram.diagonal()[:term])
        others = [names[j] for j in np.flatnonzero(shares > 1e-7 * np.sqrt(gram[term, term]))]
        if not any(others):
            return Undetermined(
                f"{names[term]!r} does not vary. Leave it out, or choose another column."
            )
        return Undetermined(
            f"The columns {quoted([*filter(None, others), names[term]])} are collinear: the last "
            "follows from the others. Leave one out, or give a penalty."
        )


def _root(covariance: Floats) -> Floats:
    sizes = np.sqrt(covariance.diagonal())
    strengths, axes = np.linalg.eigh(covariance / sizes / sizes[:, None])
    return sizes[:, None] * axes * np.sqrt(np.maximum(strengths, 0))
