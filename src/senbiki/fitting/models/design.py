"""Models that are linear in their parameters, worked in centred and scaled columns."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from senbiki.core import double_double
from senbiki.core.arrays import Floats, plain
from senbiki.core.errors import DataError
from senbiki.core.kernel import kernel
from senbiki.tables.parse.columns import Axis

MOST_DEGREE = 30
MOST_TERMS = 2000


@dataclass(frozen=True, eq=False)
class Design:
    """The terms are 1, if there is an `intercept`, and powers of (x − centre)/scale up to `degree`.

    Scales are powers of two. `degree` is None for plain columns, and `y_offset` was taken off y.
    `by_column` names even a lone column's coefficient after it, rather than "slope".
    """

    axes: tuple[Axis, ...]
    centres: Floats
    scales: Floats
    y_offset: int = 0
    degree: int | None = None
    intercept: bool = True
    by_column: bool = False

    @classmethod
    def of(
        cls,
        axes: tuple[Axis, ...],
        glance: Floats,
        y_offset: int,
        degree: int | None,
        intercept: bool,
    ) -> "Design":
        """`glance` is some of the rows, with a row for each column."""
        ordered = np.sort(glance[:, :: max(glance.shape[1] // 500, 1)])
        low, middle, high = ordered[:, [0, ordered.shape[1] // 2, -1]].T
        centres = (middle if degree is None else low / 2 + high / 2) * intercept
        scales = np.ldexp(1.0, np.frexp(np.maximum(high - centres, centres - low))[1] - 1)
        return cls(axes, centres, scales, y_offset, degree, intercept)

    @property
    def is_line(self) -> bool:
        return len(self.axes) == 1 and self.degree is None and not self.by_column

    @property
    def size(self) -> int:
        return self.intercept + (len(self.axes) if self.degree is None else self.degree)

    @cached_property
    def term_names(self) -> tuple[str, ...]:
        """In the order of the terms."""
        if self.degree is not None:
            return tuple(f"c{k}" for k in range(not self.intercept, self.degree + 1))
        slopes = ("slope",) if self.is_line else tuple(axis.name for axis in self.axes)
        if self.intercept and "intercept" in slopes:
            raise DataError("A column is named 'intercept'. Rename it, or set intercept=False.")
        return ("intercept",) * self.intercept + slopes

    @property
    def names(self) -> tuple[str, ...]:
        return ("slope", "intercept")[: self.size] if self.is_line else self.term_names

    @property
    def text(self) -> str:
        x = self.axes[0].name
        if self.degree is not None:
            powers = ["", f"*{x}", *(f"*{x}^{k}" for k in range(2, self.degree + 1))]
            return " + ".join(name + powers[int(name[1:])] for name in self.names)
        if self.is_line:
            return f"slope*{x}" + " + intercept" * self.intercept
        if len(self.axes) == 1:
            return "intercept + " * self.intercept + f"a multiple of {x}"
        return "intercept + " * self.intercept + f"a weighted sum of {len(self.axes)} columns"

    def terms(self, rows: Floats) -> Floats:
        """Rows by terms, from rows by columns."""
        terms = np.empty((len(rows), self.size), order="F" if rows.flags.f_contiguous else "C")
        terms[:, : self.intercept] = 1
        own = terms[:, self.intercept :]
        np.subtract(rows, self.centres, out=own)
        own *= 1 / self.scales
        if self.degree:
            np.cumprod(own, axis=1, out=own)
        return terms

    def doubled_terms(self, rows: Floats) -> Floats:
        terms = np.zeros((2, len(rows), self.size))
        terms[0, :, : self.intercept] = 1
        _doubled_terms(plain(rows), self.centres, self.scales, int(self.intercept), terms)
        return terms

    @cached_property
    def to_user(self) -> Floats:
        """Doubled: turns the terms' coefficients into those of x itself, ordered as `names`."""
        origins = list(map(_origin, self.axes, self.centres.tolist(), self.scales.tolist()))
        if self.degree is not None:
            powers, (a, b) = range(not self.intercept, self.degree + 1), origins[0]
            c, d = self.scales.item().as_integer_ratio()
            ratios = [
                [
                    (math.comb(k, j) * a ** (k - j) * d**j, b ** (k - j) * c**j)
                    if k >= j
                    else (0, 1)
                    for k in powers
                ]
                for j in powers
            ]
            try:
                return double_double.of_ratios(ratios)
            except OverflowError:
                raise DataError("Powers of x overflow. Rescale x, or lower the degree.") from None
        turn = np.zeros((2, self.size, self.size))
        np.fill_diagonal(turn[0], [1.0] * self.intercept + (1 / self.scales).tolist())
        if self.intercept:
            turn[:, :1, 1:] = double_double.of_ratios([origins])
        return turn[:, ::-1] if self.is_line else turn

    def values(self, theta: Floats, columns: Floats) -> Floats:
        return self.terms(columns.T) @ theta

    def gradient(self, theta: Floats, columns: Floats) -> Floats:
        return self.terms(columns.T)

    def for_user(self, theta: Floats, root: Floats) -> tuple[Floats, Floats]:
        return self.coefficients(np.array([theta, 0 * theta])), self.to_user[0] @ root

    def coefficients(self, theta: Floats) -> Floats:
        """The user's, from a doubled `theta`."""
        values = double_double.product(self.to_user, theta[:, :, None])[0, :, 0]
        values[-1 if self.is_line else 0] += self.y_offset
        return values

    def solve(self, columns: Floats, y: Floats, weights: Floats, start: Floats | None) -> Floats:
        terms = self.terms(columns.T)
        terms *= weights[:, None]
        gram, target = terms.T @ terms, y * weights
        sizes = np.sqrt(gram.diagonal()) + 1e-300
        strengths, axes = np.linalg.eigh(gram / sizes / sizes[:, None])
        if strengths[0] < 1e-8:
            return np.linalg.lstsq(terms / sizes, target, rcond=1e-15)[0] / sizes
        axes /= sizes[:, None]
        theta = np.zeros(self.size)
        for _ in range(2):
            theta += axes @ ((target - terms @ theta) @ terms @ axes / strengths)
        return theta


def _origin(axis: Axis, centre: float, scale: float) -> tuple[int, int]:
    """Where x = 0 lies in the centred and scaled column, as an exact ratio."""
    (a, b), (c, d) = centre.as_integer_ratio(), scale.as_integer_ratio()
    return -(a + axis.offset * b) * d, b * c


@kernel
def _doubled_terms(rows: Floats, centres: Floats, scales: Floats, first: int, out: Floats) -> None:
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
