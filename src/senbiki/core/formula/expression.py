"""Arithmetic on columns and parameters as a graph, with symbolic derivatives."""

import math
from enum import IntEnum, auto
from typing import NamedTuple


class Op(IntEnum):
    NUMBER = auto()
    PARAMETER = auto()
    COLUMN = auto()
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    POWER = auto()
    MAX = auto()
    NEGATE = auto()
    SIGN = auto()
    SQRT = auto()
    EXP = auto()
    LOG = auto()
    SIN = auto()
    COS = auto()
    TANH = auto()
    ARCSIN = auto()
    ARCTAN = auto()
    ERFC = auto()


class Node(NamedTuple):
    """`a` and `b` are earlier nodes (the same one for a function), or a leaf's own index."""

    op: Op
    a: int
    b: int
    value: float = 0.0


class Graph:
    """Nodes are numbered in the order made, and equal ones are shared.

    `parameters_in` and `columns_in` hold, as bits, what each node depends on.
    """

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.parameters: list[str] = []
        self.columns: list[str] = []
        self.parameters_in: list[int] = []
        self.columns_in: list[int] = []
        self._numbers: dict[Node, int] = {}
        self.zero, self.one = self.number(0), self.number(1)

    def number(self, value: float) -> int:
        return self._add(Node(Op.NUMBER, 0, 0, float(value)), 0, 0)

    def parameter(self, name: str) -> int:
        j = _index_in(self.parameters, name)
        return self._add(Node(Op.PARAMETER, j, j), 1 << j, 0)

    def column(self, name: str) -> int:
        j = _index_in(self.columns, name)
        return self._add(Node(Op.COLUMN, j, j), 0, 1 << j)

    def apply(self, op: Op, a: int, b: int | None = None) -> int:
        b = a if b is None else b
        if op == Op.POWER and self.nodes[b].op == Op.NUMBER:
            power = self.nodes[b].value
            if power in range(1, 31):  # products are quicker, and can be made in double-double
                lower = self.apply(op, a, self.number(power - 1)) if power > 1 else self.one
                return self.times(lower, a)
        if op == Op.NEGATE and self.nodes[a].op == Op.NUMBER:
            return self.number(-self.nodes[a].value)
        parameters, columns = self.parameters_in, self.columns_in
        return self._add(Node(op, a, b), parameters[a] | parameters[b], columns[a] | columns[b])

    def plus(self, a: int, b: int) -> int:
        return b if a == self.zero else a if b == self.zero else self.apply(Op.ADD, a, b)

    def minus(self, a: int, b: int) -> int:
        if a == self.zero:
            return self.apply(Op.NEGATE, b)
        return a if b == self.zero else self.apply(Op.SUBTRACT, a, b)

    def times(self, a: int, b: int) -> int:
        if self.zero in (a, b):
            return self.zero
        return b if a == self.one else a if b == self.one else self.apply(Op.MULTIPLY, a, b)

    def over(self, a: int, b: int) -> int:
        return a if a == self.zero else self.apply(Op.DIVIDE, a, b)

    def derivative(self, top: int, parameter: int) -> int:
        derivatives: dict[int, int] = {}
        for i, node in enumerate(self.nodes[: top + 1]):
            if self.parameters_in[i] >> parameter & 1:
                da, db = derivatives.get(node.a, self.zero), derivatives.get(node.b, self.zero)
                derivatives[i] = self.one if node.op == Op.PARAMETER else self._chain(i, da, db)
        return derivatives.get(top, self.zero)

    def _chain(self, i: int, da: int, db: int) -> int:
        op, a, b, _ = self.nodes[i]
        apply, times, one = self.apply, self.times, self.one
        match op:
            case Op.ADD:
                return self.plus(da, db)
            case Op.SUBTRACT:
                return self.minus(da, db)
            case Op.MULTIPLY:
                return self.plus(times(da, b), times(a, db))
            case Op.DIVIDE:
                return self.over(self.minus(da, times(i, db)), b)
            case Op.POWER:
                by_power = times(times(i, apply(Op.LOG, a)), db)
                return self.plus(by_power, times(times(b, apply(op, a, self.minus(b, one))), da))
            case Op.MAX:
                ahead = times(self.number(0.5), self.plus(one, apply(Op.SIGN, self.minus(a, b))))
                return self.plus(db, times(ahead, self.minus(da, db)))
        return times(self._outer_derivative(i), da)

    def _outer_derivative(self, i: int) -> int:
        """Differentiate a function with respect to its one argument."""
        op, a, _, _ = self.nodes[i]
        apply, times, one = self.apply, self.times, self.one
        match op:
            case Op.NEGATE:
                return self.number(-1)
            case Op.SQRT:
                return self.over(self.number(0.5), i)
            case Op.EXP:
                return i
            case Op.LOG:
                return self.over(one, a)
            case Op.SIN:
                return apply(Op.COS, a)
            case Op.COS:
                return apply(Op.NEGATE, apply(Op.SIN, a))
            case Op.TANH:
                return self.minus(one, times(i, i))
            case Op.ARCSIN:
                return self.over(one, apply(Op.SQRT, self.minus(one, times(a, a))))
            case Op.ARCTAN:
                return self.over(one, self.plus(one, times(a, a)))
            case Op.ERFC:
                bell = apply(Op.EXP, apply(Op.NEGATE, times(a, a)))
                return times(self.number(-2 / math.sqrt(math.pi)), bell)
        return self.zero

    def _add(self, node: Node, parameters: int, columns: int) -> int:
        if node not in self._numbers:
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
            self.parameters_in.append(parameters)
            self.columns_in.append(columns)
        return self._numbers[node]


def _index_in(names: list[str], name: str) -> int:
    if name not in names:
        names.append(name)
    return names.index(name)
