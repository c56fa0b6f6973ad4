"""Pearson's correlation, with its interval and p-value."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from senbiki.core.errors import DataError
from senbiki.core.phrases import coefficient, counted, p_phrase, probability
from senbiki.core.results.base import Result
from senbiki.core.results.facts import Fact
from senbiki.core.tails import two_sided
from senbiki.fitting.points import Points, pick_points
from senbiki.fitting.solvers.line import Pairs, solve_line
from senbiki.tables.validate import Data

# Closer to ±1 than this, 1 − r² has lost digits and must come from the residuals.
_NEARLY_EXACT = 1e-4


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Correlation(Result):
    """Pearson's `r`. The interval (Fisher's z) and the p-value assume normal scatter."""

    r: float
    unexplained: float
    level: float
    points: Points

    @property
    def interval(self) -> tuple[float, float]:
        if self.inputs.rows == 3:
            return -1.0, 1.0
        if abs(self.r) == 1:
            return self.r, self.r
        reach = NormalDist().inv_cdf((1 + self.level) / 2) / math.sqrt(self.inputs.rows - 3)
        return math.tanh(math.atanh(self.r) - reach), math.tanh(math.atanh(self.r) + reach)

    @property
    def pvalue(self) -> float:
        """Two-sided, against no correlation."""
        dof = self.inputs.rows - 2
        return two_sided(self.r, math.sqrt(self.unexplained / dof), dof)

    @property
    def headline(self) -> str:
        x, y = self.columns
        return f"{x} and {y} correlate with r = {coefficient(self.r)} ({p_phrase(self.pvalue)})."

    def _findings(self) -> list[Fact]:
        ends = " to ".join(map(coefficient, self.interval))
        return [
            Fact("r", self.r, "r", coefficient(self.r)),
            Fact("interval", self.interval, f"{100 * self.level:g}% interval", ends),
            Fact("level", self.level),
            Fact("pvalue", self.pvalue, "p-value", probability(self.pvalue)),
        ]


def correlate_pairs(data: Data, level: float) -> Correlation:
    if data.inputs.rows < 3:
        raise DataError(
            f"A correlation needs three rows, and there are {counted(data.inputs.rows, 'row')}. "
            "Add more."
        )
    pairs = Pairs.of(data)
    moments = pairs.moments()
    for j in (0, 1):
        pairs.require_varying(moments, j)
    (x_scatter, cross), (_, y_scatter) = moments.scatter.tolist()
    r = cross / math.sqrt(x_scatter) / math.sqrt(y_scatter)
    unexplained = 1 - r * r
    if unexplained < _NEARLY_EXACT:
        line, _ = solve_line(pairs, moments)
        r, unexplained = line.r, line.misfit / y_scatter
    return Correlation(
        inputs=data.inputs, r=r, unexplained=unexplained, level=level, points=pick_points(data)
    )
