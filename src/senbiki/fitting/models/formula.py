"""A model that the user wrote: as text, by name, or as a Python function."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.core.formula.expression import Graph, Op
from senbiki.core.formula.parser import parse
from senbiki.core.formula.tape import Tape, play, record
from senbiki.fitting.models.design import Design
from senbiki.fitting.models.dimensions import Dimension, dimensions_of

MOST_PARAMETERS = 200


@dataclass(frozen=True, slots=True, eq=False)
class Formula:
    """`names` are in the order written. Values are held in `order`, the `linear` ones first.

    `dimensions` say what size to expect of each value, in that same order.
    """

    text: str
    names: tuple[str, ...]
    columns: tuple[str, ...]
    order: tuple[int, ...]
    linear: int
    program: "Tape | FiniteDifferences"
    dimensions: tuple[Dimension, ...]

    @property
    def is_compiled(self) -> bool:
        return isinstance(self.program, Tape)

    @property
    def is_periodic(self) -> bool:
        return any(dimension.periodic for dimension in self.dimensions[self.linear :])

    def outputs(self, theta: Floats, columns: Floats, count: int | None = None) -> Floats:
        """Return the model's values, then each derivative; or only the first `count` of these."""
        if isinstance(self.program, Tape):
            return play(self.program, theta, columns, count)
        return self.program(theta, columns, count or theta.size + 1)


@lru_cache(maxsize=64)
def of_text(text: str, spellings: tuple[tuple[str, str], ...]) -> Formula:
    return of_graph(text, *parse(text, dict(spellings)))


def of_design(design: Design) -> Formula:
    """Write a design as a formula, so that its parameters can be held or shared."""
    graph = Graph()
    columns = [graph.column(axis.name) for axis in design.axes]
    parameters = {name: graph.parameter(name) for name in design.names}
    if design.degree is not None:
        powers = (graph.number(k + 1) for k in range(design.degree))
        columns = [graph.apply(Op.POWER, columns[0], power) for power in powers]
    top = graph.zero
    for name, term in zip(design.term_names, [graph.one] * design.intercept + columns, strict=True):
        top = graph.plus(top, graph.times(parameters[name], term))
    return of_graph(design.text, graph, top)


def of_graph(text: str, graph: Graph, top: int) -> Formula:
    count = len(graph.parameters)
    _require_few(count)
    derivatives = [graph.derivative(top, j) for j in range(count)]
    linear: list[int] = []
    for j, derivative in enumerate(derivatives):
        if not any(graph.parameters_in[derivative] >> i & 1 for i in (*linear, j)):
            linear.append(j)
    order = (*linear, *(j for j in range(count) if j not in linear))
    tape = record(graph, [top, *(derivatives[j] for j in order)], order)
    dimensions = dimensions_of(graph, top)
    names, columns = tuple(graph.parameters), tuple(graph.columns)
    return Formula(
        text, names, columns, order, len(linear), tape, tuple(dimensions[j] for j in order)
    )


@dataclass(frozen=True, slots=True, eq=False)
class FiniteDifferences:
    """A Python function, with derivatives by central differences."""

    function: Callable[..., Any]
    order: tuple[int, ...]
    linear: int

    def __call__(self, theta: Floats, columns: Floats, count: int) -> Floats:
        out = np.empty((count, columns.shape[1]))
        with np.errstate(all="ignore"):
            out[0] = self._values(theta, columns)
            for j in range(count - 1):
                step = np.zeros(theta.size)
                step[j] = max(abs(theta[j]), 1) if j < self.linear else 1e-5 * abs(theta[j]) or 1e-8
                ahead, behind = (self._values(theta + way, columns) for way in (step, -step))
                out[j + 1] = (ahead - behind) / (2 * step[j])
        return out

    def _values(self, theta: Floats, columns: Floats) -> Floats:
        x = columns[0].copy() if len(columns) == 1 else columns.T.copy()
        try:
            values = np.asarray(self.function(x, *theta[np.argsort(self.order)]), dtype=float)
        except ArithmeticError:
            return np.full(len(x), np.nan)
        if values.shape not in ((len(x),), ()):
            raise DataError(
                f"The model returns shape {values.shape} for {len(x):,} rows. "
                "Have it return one value for each."
            )
        return values


def of_function(function: Callable[..., Any], names: Sequence[str], columns: Floats) -> Formula:
    """`function` takes x, then each parameter. `columns` are a few rows to try it on."""
    signature = list(inspect.signature(function).parameters.values())[1:]
    parameters = [
        p.name for p in signature if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
    ]
    if not parameters:
        raise DataError("The model has no parameters. Write it as f(x, a, b), naming each.")
    _require_few(len(parameters))
    unordered = FiniteDifferences(function, tuple(range(len(parameters))), 0)
    linear: list[int] = []
    for j in unordered.order:
        linear += [j] if _is_linear(unordered, [*linear, j], columns) else []
    order = (*linear, *(j for j in unordered.order if j not in linear))
    text = f"{getattr(function, '__name__', 'f')}({', '.join([*names, *parameters])})"
    program, dimensions = (
        FiniteDifferences(function, order, len(linear)),
        (Dimension(),) * len(order),
    )
    return Formula(text, tuple(parameters), tuple(names), order, len(linear), program, dimensions)


def _is_linear(program: FiniteDifferences, chosen: list[int], columns: Floats) -> bool:
    """Whether the model changes, and in proportion, as the `chosen` parameters change together."""
    rng, size, changes = np.random.default_rng(0), np.abs(columns).max() or 1.0, False
    for scale in (1, size, 1 / size):
        theta, step = scale * rng.uniform(0.5, 1, len(program.order)), np.zeros(len(program.order))
        step[chosen] = scale * rng.uniform(0.2, 0.4, len(chosen))
        low, middle, high = (program(theta + k * step, columns, 1)[0] for k in (-1, 0, 1))
        if np.isfinite([low, middle, high]).all():
            if (np.abs(low + high - 2 * middle) > 1e-12 * (np.abs(low) + np.abs(high))).any():
                return False
            changes |= bool((low != high).any())
    return changes


def _require_few(count: int) -> None:
    if count > MOST_PARAMETERS:
        raise DataError(
            f"The model has {count:,} parameters, and the limit is {MOST_PARAMETERS}. "
            "For many columns, give them as x with no model."
        )
