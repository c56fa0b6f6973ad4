"""The design matrix of a line, a polynomial or many columns, in centred and scaled terms."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from senbiki.core import double_double
from senbiki.core.arrays import Bools, Floats, plain
from senbiki.core.errors import DataError
from senbiki.core.kernel import kernel
from senbiki.fitting.models.base import Model
from senbiki.tables.parse.columns import Axis

MOST_DEGREE = 30
MOST_TERMS = 2000


@dataclass(frozen=True, eq=False)
class Design:
    """An intercept, and either the columns `axes` or the powers of one of them up to `degree`.

    `by_column` names even a lone column's coefficient after it, rather than "slope".
    """

    axes: tuple[Axis, ...]
    y_offset: int = 0
    degree: int | None = None
    intercept: bool = True
    by_column: bool = False

    @property
    def has_slope(self) -> bool:
        return len(self.axes) == 1 and self.degree is None and not self.by_column

    @cached_property
    def size(self) -> int:
        return self.intercept + (len(self.axes) if self.degree is None else self.degree)

    @cached_property
    def term_names(self) -> tuple[str, ...]:
        """The coefficients' names, in the order of the terms."""
        if self.degree is not None:
            return tuple(f"c{k}" for k in range(not self.intercept, self.degree + 1))
        slopes = ("slope",) if self.has_slope else tuple(axis.name for axis in self.axes)
        if self.intercept and "intercept" in slopes:
            raise DataError("A column is named 'intercept'. Rename it, or set intercept=False.")
        return ("intercept",) * self.intercept + slopes

    @property
    def names(self) -> tuple[str, ...]:
        return ("slope", "intercept")[: self.size] if self.has_slope else self.term_names

    @property
    def text(self) -> str:
        x = self.axes[0].name
        if self.degree is not None:
            powers = ["", f"*{x}", *(f"*{x}^{k}" for k in range(2, self.degree + 1))]
            return " + ".join(name + powers[int(name[1:])] for name in self.names)
        if self.has_slope:
            return f"slope*{x}" + " + intercept" * self.intercept
        if len(self.axes) == 1:
            return "intercept + " * self.intercept + f"a multiple of {x}"
        return "intercept + " * self.intercept + f"a weighted sum of {len(self.axes)} columns"

    def centred_on(self, columns: Floats) -> "CentredDesign":
        """Take the centres and scales from some of the rows, given with a row for each column."""
        ordered = np.sort(columns[:, :: max(columns.shape[1] // 500, 1)])
        low, middle, high = ordered[:, [0, ordered.shape[1] // 2, -1]].T
        centres = (middle if self.degree is None else low / 2 + high / 2) * self.intercept
        scales = powers_of_two(np.maximum(high - centres, centres - low))
        return CentredDesign(self, centres, scales)


def powers_of_two(sizes: Floats) -> Floats:
    """Return units near `sizes` that numbers can be divided by without rounding."""
    return np.ldexp(1.0, np.frexp(sizes)[1] - 1)


@dataclass(frozen=True, eq=False)
class CentredDesign(Model):
    """The terms are those of `design` in (x − centre)/scale. The scales are powers of two."""

    design: Design
    centres: Floats
    scales: Floats

    @property
    def free(self) -> Bools:
        return np.ones(self.design.size, dtype=bool)

    @property
    def is_linear(self) -> bool:
        return True

    def terms(self, rows: Floats) -> Floats:
        """Return rows by terms, given rows by columns."""
        design, first = self.design, int(self.design.intercept)
        terms = np.empty((len(rows), design.size), order="F" if rows.flags.f_contiguous else "C")
        terms[:, :first] = 1
        own = terms[:, first:]
        np.subtract(rows, self.centres, out=own)
        own *= 1 / self.scales
        if design.degree:
            np.cumprod(own, axis=1, out=own)
        return terms

    def precise_terms(self, rows: Floats) -> Floats:
        """Return the same terms in double-double."""
        terms, first = np.zeros((2, len(rows), self.design.size)), int(self.design.intercept)
        terms[0, :, :first] = 1
        _precise_terms(plain(rows), self.centres, self.scales, first, terms)
        return terms

    def values(self, theta: Floats, columns: Floats) -> Floats:
        return self.terms(columns.T) @ theta

    def jacobian(self, theta: Floats, columns: Floats) -> Floats:
        return self.terms(columns.T)

    def user_values(self, theta: Floats) -> Floats:
        """`theta` may be in double-double, which the change of origin then does not round away."""
        theta = theta if theta.ndim == 2 else np.array([theta, 0 * theta])
        values = double_double.product(self._to_user, theta[:, :, None])[0, :, 0]
        values[-1 if self.design.has_slope else 0] += self.design.y_offset
        return values

    def user_factor(self, factor: Floats) -> Floats:
        return self._to_user[0] @ factor

    @cached_property
    def _to_user(self) -> Floats:
        """The double-double matrix from the terms' coefficients to those of x itself."""
        design, scales = self.design, self.scales.tolist()
        origins = list(map(_origin, design.axes, self.centres.tolist(), scales))
        if design.degree is not None:
            # The binomial expansion of (x/scale + origin)^k, in exact ratios.
            powers = range(not design.intercept, design.degree + 1)
            (a, b), (c, d) = origins[0], scales[0].as_integer_ratio()
            ratios = [
                [(0, 1)] * (j - powers[0])
                + [
                    (math.comb(k, j) * a ** (k - j) * d**j, b ** (k - j) * c**j)
                    for k in range(j, powers.stop)
                ]
                for j in powers
            ]
            try:
                return double_double.of_ratios(ratios)
            except OverflowError:
                raise DataError("Powers of x overflow. Rescale x, or lower the degree.") from None
        matrix = np.zeros((2, design.size, design.size))
        matrix[0].flat[:: design.size + 1] = [1.0] * design.intercept + [1 / s for s in scales]
        if design.intercept:
            matrix[:, :1, 1:] = double_double.of_ratios([origins])
        return matrix[:, ::-1].copy() if design.has_slope else matrix


def _origin(axis: Axis, centre: float, scale: float) -> tuple[int, int]:
    """Return where x = 0 lies in the centred and scaled column, as an exact ratio."""
    (a, b), (c, d) = centre.as_integer_ratio(), scale.as_integer_ratio()
    return -(a + axis.offset * b) * d, b * c


@kernel
def _precise_terms(rows: Floats, centres: Floats, scales: Floats, first: int, out: Floats) -> None:
    """Fill `out` from column `first` on; past the last x column come that column's powers."""
    width = rows.shape[1]
    for i in range(rows.shape[0]):
        for j in range(min(width, out.shape[2] - first)):
            high, low = double_double.two_sum(rows[i, j], -centres[j])
            out[0, i, first + j], out[1, i, first + j] = high / scales[j], low / scales[j]
        for j in range(first + width, out.shape[2]):
            out[0, i, j], out[1, i, j] = double_double.multiply_add(
                out[0, i, j - 1], out[1, i, j - 1], out[0, i, first], out[1, i, first], 0.0, 0.0
            )
