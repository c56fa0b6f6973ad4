"""A figure worked out from fitted parameters, with its error."""

import math
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.core.phrases import numbers, quoted, to_error, with_error
from senbiki.core.results.charset import encodable
from senbiki.core.results.facts import Fact


@dataclass(frozen=True, slots=True, repr=False)
class Estimate:
    """A value with its error, as `derive` and `invert` return it.

    Attributes
    ----------
    name : str
        The formula, or the reading that was inverted.
    value, stderr : float
        NaN if the curve never gives the reading.
    interval : (float, float)
        A side that the data leave open is infinite.
    level : float
        Of the interval.
    extrapolated : bool
        Whether an inverted reading lies beyond the data.
    others : tuple of float
        Further values of x that give the same reading.
    unique : bool
        Whether there are no `others`.
    warnings : tuple of str
        The last two findings, in words.

    Examples
    --------
    >>> import senbiki as sb
    >>> sb.fit([0, 1, 2, 3], [0, 2, 4.5, 6]).derive("1/slope")
    1/slope = 0.488 ± 0.031 (95% interval 0.352 to 0.623)
    """

    name: str
    value: float
    stderr: float
    interval: tuple[float, float]
    level: float
    extrapolated: bool = False
    others: tuple[float, ...] = ()

    @property
    def unique(self) -> bool:
        return not self.others

    @property
    def warnings(self) -> tuple[str, ...]:
        found = ["extrapolated beyond the data"] * self.extrapolated
        return (*found, *([f"not unique: also {numbers(self.others[:6])}"] if self.others else []))

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        return encodable(f"{self.name} = {self._shown}", sys.stdout)

    def _facts(self) -> list[Fact]:
        return [Fact(None, None, self.name, self._shown)]

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes as plain data."""
        return asdict(self) | {"unique": self.unique}

    @property
    def _shown(self) -> str:
        if math.isnan(self.value):
            return "none: the curve never reaches that reading"
        ends = " to ".join(to_error(end, self.stderr) for end in self.interval)
        said = [f"{with_error(self.value, self.stderr)} ({100 * self.level:g}% interval {ends})"]
        return "; ".join([*said, *self.warnings])


def delta_method(
    expression: str, params: Mapping[str, float], factor: Floats, critical: float, level: float
) -> Estimate:
    """Carry errors through a formula. `factor` is L, where L·Lᵀ is the covariance of `params`."""
    from senbiki.core.formula.parser import parse
    from senbiki.core.formula.tape import play, record

    graph, top = parse(expression, {name: name for name in params}, as_parameters=True)
    if unknown := [name for name in graph.parameters if name not in params]:
        raise DataError(f"There is no parameter {unknown[0]!r}. The fit has {quoted(params)}.")
    derivatives = [graph.derivative(top, j) for j in range(len(graph.parameters))]
    theta = np.array([params[name] for name in graph.parameters])
    value, *gradient = play(record(graph, [top, *derivatives]), theta, np.zeros((1, 1)))[
        :, 0
    ].tolist()
    own = factor[[list(params).index(name) for name in graph.parameters]]
    with np.errstate(all="ignore"):
        error = math.hypot(*(np.array(gradient) @ own))
    if not math.isfinite(value):
        raise DataError(f"{expression} is undefined at the fitted values. Check the formula.")
    return Estimate(
        expression, value, error, (value - critical * error, value + critical * error), level
    )
