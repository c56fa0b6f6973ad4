"""A figure worked out from fitted parameters, with its error."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.core.phrases import numbers, quoted, to_error, with_error
from senbiki.core.results.facts import Fact


@dataclass(frozen=True, slots=True, repr=False)
class Estimate:
    """A value with its error. A side of `interval` that the data leave open is infinite.

    `others` are further values of x that give the same reading.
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
        return f"{self.name} = {self._shown}"

    def facts(self) -> list[Fact]:
        return [Fact(None, None, self.name, self._shown)]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"unique": self.unique}

    @property
    def _shown(self) -> str:
        if math.isnan(self.value):
            return "none: the curve never reaches that reading"
        ends = " to ".join(to_error(end, self.stderr) for end in self.interval)
        said = [f"{with_error(self.value, self.stderr)} ({100 * self.level:g}% interval {ends})"]
        return "; ".join([*said, *self.warnings])


def derived(
    expression: str, params: Mapping[str, float], root: Floats, reach: float, level: float
) -> Estimate:
    """`root` times its own transpose is the covariance of `params`."""
    from senbiki.core.formula.parser import parse
    from senbiki.core.formula.tape import play, record

    graph, top = parse(expression, {name: name for name in params}, as_parameters=True)
    if unknown := [name for name in graph.parameters if name not in params]:
        raise DataError(f"There is no parameter {unknown[0]!r}. The fit has {quoted(params)}.")
    slopes = [graph.derivative(top, j) for j in range(len(graph.parameters))]
    theta = np.array([params[name] for name in graph.parameters])
    value, *gradient = play(record(graph, [top, *slopes]), theta, np.zeros((1, 1)))[:, 0].tolist()
    own = root[[list(params).index(name) for name in graph.parameters]]
    with np.errstate(all="ignore"):
        error = math.hypot(*(np.array(gradient) @ own))
    if not math.isfinite(value):
        raise DataError(f"{expression} is undefined at the fitted values. Check the formula.")
    return Estimate(expression, value, error, (value - reach * error, value + reach * error), level)
