"""Pearson's correlation, with its interval and p-value."""

import math
from dataclasses import dataclass

from senbiki.core.errors import DataError
from senbiki.core.phrases import coefficient, counted, p_phrase, probability
from senbiki.core.results.base import Result
from senbiki.core.results.facts import Fact
from senbiki.core.tails import critical_value, two_sided
from senbiki.fitting.inference.influence import FarRows, decisive_rows
from senbiki.fitting.models.design import Design
from senbiki.fitting.noise import EstimatedNoise
from senbiki.fitting.observations import Observations, Points
from senbiki.fitting.solvers.line import Pairs, solve_line

# Closer to ±1 than this, 1 − r² has lost digits and must come from the residuals.
_NEARLY_EXACT = 1e-4


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Correlation(Result):
    """Pearson's correlation. Its interval and p-value assume normal scatter.

    Attributes
    ----------
    r : float
    interval : (float, float)
        By Fisher's z transformation.
    level : float
        Of the interval.
    pvalue : float
        Two-sided, against no correlation.

    Examples
    --------
    >>> import senbiki as sb
    >>> found = sb.correlate([1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 7, 5])
    >>> round(found.r, 3), round(found.pvalue, 3)
    (0.792, 0.061)
    """

    r: float
    _unexplained: float
    level: float
    _points: Points
    _far_rows: FarRows | None

    @property
    def interval(self) -> tuple[float, float]:
        if self.inputs.rows == 3:
            return -1.0, 1.0
        if abs(self.r) == 1:
            return self.r, self.r
        half = critical_value(self.level, None) / math.sqrt(self.inputs.rows - 3)
        return math.tanh(math.atanh(self.r) - half), math.tanh(math.atanh(self.r) + half)

    @property
    def pvalue(self) -> float:
        dof = self.inputs.rows - 2
        return two_sided(self.r, math.sqrt(self._unexplained / dof), dof)

    @property
    def _answer(self) -> str:
        x, y = self.columns
        r = f"r = {coefficient(self.r)} ({p_phrase(self.pvalue)})"
        if (far := self._far_rows) is None:
            return f"{x} and {y} correlate with {r}."
        rest = f"r = {coefficient(far.r)}" if far.r == far.r else "one column does not vary"
        return f"For {x} and {y}, {r} is made by {far}. In the other rows, {rest}."

    def _findings(self) -> list[Fact]:
        far = self._far_rows
        ends = " to ".join(map(coefficient, self.interval))
        return [
            Fact("r", self.r, "r", coefficient(self.r)),
            Fact("interval", self.interval, f"{100 * self.level:g}% interval", ends),
            Fact("far_rows", far.rows if far else ()),
            Fact("r_without_far_rows", far and far.r),
            Fact("level", self.level),
            Fact("pvalue", self.pvalue, "p-value", probability(self.pvalue)),
        ]


def correlate_pairs(rows: Observations, level: float) -> Correlation:
    data = rows.data
    if data.inputs.rows < 3:
        raise DataError(
            f"A correlation needs three rows, and there are {counted(data.inputs.rows, 'row')}. "
            "Add more."
        )
    pairs = Pairs.of(data, EstimatedNoise())
    moments = pairs.moments()
    for j in (0, 1):
        pairs.require_varying(moments, j)
    r = moments.correlation
    unexplained = 1 - r * r
    if unexplained < _NEARLY_EXACT:
        line = solve_line(Design(data.axes[:1]), pairs, moments)
        r, unexplained = line.r or r, (line.residual_norm / line.total_norm) ** 2
    return Correlation(
        inputs=data.inputs,
        r=r,
        _unexplained=unexplained,
        level=level,
        _points=rows.points,
        _far_rows=decisive_rows(rows.points, r, rows.beyond_points),
    )
