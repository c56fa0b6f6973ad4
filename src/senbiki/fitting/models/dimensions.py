"""Dimensional analysis: what a formula's shape says about the size of each parameter.

In exp(−x/tau), tau has the units of x; in (x − m), m lies among the x. A search that starts from
this works alike in any units.
"""

from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.formula.expression import Graph, Op
from senbiki.core.formula.tape import Tape, record

# The weights of the weaker rules: a literal may carry units, as in cos(x/12), and so may the
# argument of a logarithm.
_LITERAL = 0.05
_LOGARITHM = 0.01
_NO_UNITS = 1e-4


@dataclass(frozen=True, slots=True, eq=False)
class Dimension:
    """`powers` give the parameter's units in those of each column, then of y; None if unknown.

    `minuend` works out what the parameter is subtracted from. A `periodic` one is inside a sine.
    """

    powers: tuple[float, ...] | None = None
    minuend: Tape | None = None
    periodic: bool = False


def dimensions_of(graph: Graph, top: int) -> list[Dimension]:
    nodes = graph.nodes[: top + 1]
    powers, in_sines, minuends = _powers(graph, top), 0, {}
    for op, a, b, _ in nodes:
        if op in (Op.SIN, Op.COS):
            in_sines |= graph.parameters_in[a]
        for own, other in ((a, b), (b, a)) if op in (Op.ADD, Op.SUBTRACT) else ():
            alone = graph.columns_in[other] and not graph.parameters_in[other]
            if nodes[own].op == Op.PARAMETER and alone:
                sought = other if op == Op.SUBTRACT else graph.apply(Op.NEGATE, other)
                minuends[nodes[own].a] = record(graph, [sought])
    return [
        Dimension(tuple(row), minuends.get(j), bool(in_sines >> j & 1))
        for j, row in enumerate(powers)
    ]


def _powers(graph: Graph, top: int) -> Floats:
    """Solve the rules of units by least squares, since a formula need not obey them all."""
    count, given = len(graph.parameters), len(graph.columns) + 1
    unknown = count + sum(node.op == Op.NUMBER for node in graph.nodes[: top + 1])
    basis, none = np.eye(unknown + given), np.zeros(unknown + given)
    rules = [_NO_UNITS * basis[j] for j in range(count)]
    units: list[Floats] = []
    literals = iter(basis[count:unknown])
    for op, a, b, _ in graph.nodes[: top + 1]:
        unit = none
        if op == Op.NUMBER:
            rules.append(_LITERAL * (unit := next(literals)))
        elif op in (Op.PARAMETER, Op.COLUMN):
            unit = basis[a if op == Op.PARAMETER else unknown + a]
        elif op in (Op.ADD, Op.SUBTRACT, Op.MAX):
            unit = units[a]
            rules.append(units[a] - units[b])
        elif op in (Op.MULTIPLY, Op.DIVIDE):
            unit = units[a] + units[b] if op == Op.MULTIPLY else units[a] - units[b]
        elif op == Op.POWER:
            power = graph.nodes[b]
            unit = units[a] * (np.clip(power.value, -9, 9) if power.op == Op.NUMBER else 1)
            rules += [] if power.op == Op.NUMBER else [units[b]]
        elif op in (Op.NEGATE, Op.SQRT):
            unit = units[a] * (1 if op == Op.NEGATE else 0.5)
        elif op != Op.SIGN:
            rules.append(units[a] * (_LOGARITHM if op == Op.LOG else 1))
        units.append(np.clip(unit, -1e3, 1e3))
    system = np.array([*rules, _LOGARITHM * (units[top] - basis[-1])])
    solved = np.linalg.lstsq(system[:, :unknown], -system[:, unknown:])[0][:count]
    return np.clip(np.round(2 * solved) / 2, -9, 9)
