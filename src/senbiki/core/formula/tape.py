"""Working out a graph's nodes for many rows, by one compiled interpreter."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from senbiki.core.arrays import Floats, Ints, plain
from senbiki.core.formula.expression import Graph, Op
from senbiki.core.kernel import kernel

BLOCK = 128


class Tape(NamedTuple):
    """`code` has a row (op, a, b, varies by row) for each step; `outputs` names some steps.

    The first i outputs need only the first `stops[i − 1]` steps.
    """

    code: Ints
    numbers: Floats
    outputs: Ints
    stops: Ints


def record(graph: Graph, outputs: Sequence[int], order: Sequence[int] | None = None) -> Tape:
    """`order` lists the graph's parameters in the order that their values will be given."""
    steps: dict[int, int] = {}
    code: list[tuple[int, int, int, bool]] = []
    numbers, stops = [], []
    for output in outputs:
        needed, waiting = set(), [output]
        while waiting:
            if (i := waiting.pop()) not in needed and i not in steps:
                needed.add(i)
                waiting += graph.nodes[i][1:3] if graph.nodes[i].op > Op.COLUMN else ()
        for i in sorted(needed):
            op, a, b, value = graph.nodes[i]
            if op > Op.COLUMN:
                a, b = steps[a], steps[b]
            elif op == Op.PARAMETER and order is not None:
                a = order.index(a)
            steps[i] = len(code)
            code.append((op, a, b if op > Op.COLUMN else 0, bool(graph.columns_in[i])))
            numbers.append(value)
        stops.append(len(code))
    places = np.array([steps[output] for output in outputs], dtype=np.int64)
    return Tape(np.array(code, np.int64), np.array(numbers), places, np.array(stops, np.int64))


def play(tape: Tape, theta: Floats, columns: Floats, count: int | None = None) -> Floats:
    """The first `count` outputs, or all, each as a row. `columns` has a row for each column."""
    out = np.empty((count or tape.outputs.size, columns.shape[1]))
    registers = np.empty((len(tape.code), BLOCK))
    fill(tape, plain(theta), plain(columns), len(out), registers, out)
    return out


@kernel
def fill(
    tape: Tape, theta: Floats, columns: Floats, count: int, registers: Floats, out: Floats
) -> None:
    """Write the first `count` outputs to the rows of `out`; `registers` has a row for each step."""
    code, size = tape.code, out.shape[1]
    for start in range(0, size, BLOCK):
        rows = min(BLOCK, size - start)
        for step in range(tape.stops[count - 1]):
            op, a, b, varies = code[step, 0], code[step, 1], code[step, 2], code[step, 3]
            if op == Op.COLUMN:
                for i in range(rows):
                    registers[step, i] = columns[a, start + i]
            elif varies or start == 0:
                if op > Op.COLUMN:
                    _operate(op, registers, step, a, b, rows if varies else 1)
                else:
                    registers[step, 0] = tape.numbers[step] if op == Op.NUMBER else theta[a]
                value = registers[step, 0]
                for i in range(0 if varies else rows):
                    registers[step, i] = value
        for k in range(count):
            step = tape.outputs[k]
            for i in range(rows):
                out[k, start + i] = registers[step, i]


@kernel
def _operate(op: int, r: Floats, to: int, a: int, b: int, rows: int) -> None:
    """Each common operation has a loop of its own, which lets it use vector instructions."""
    if op == Op.ADD:
        for i in range(rows):
            r[to, i] = r[a, i] + r[b, i]
    elif op == Op.SUBTRACT:
        for i in range(rows):
            r[to, i] = r[a, i] - r[b, i]
    elif op == Op.MULTIPLY:
        for i in range(rows):
            r[to, i] = r[a, i] * r[b, i]
    elif op == Op.DIVIDE:
        for i in range(rows):
            r[to, i] = r[a, i] / r[b, i]
    elif op == Op.NEGATE:
        for i in range(rows):
            r[to, i] = -r[a, i]
    elif op == Op.EXP:
        for i in range(rows):
            r[to, i] = math.exp(r[a, i])
    else:
        for i in range(rows):
            r[to, i] = _function(op, r[a, i], r[b, i])


@kernel
def _function(op: int, a: float, b: float) -> float:
    if op == Op.POWER:
        return math.pow(a, b)
    if op == Op.LOG:
        return np.log(a)
    if op == Op.SIN:
        return np.sin(a)
    if op == Op.COS:
        return np.cos(a)
    if op == Op.SQRT:
        return np.sqrt(a)
    if op == Op.TANH:
        return np.tanh(a)
    if op == Op.ARCSIN:
        return np.arcsin(a)
    if op == Op.ARCTAN:
        return np.arctan(a)
    if op == Op.ERFC:
        return math.erfc(a)
    return np.maximum(a, b) if op == Op.MAX else np.sign(a)
