"""A graph as a tape of steps (a Wengert list), which one compiled interpreter runs on many rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from senbiki.core.arrays import Floats, Ints, plain
from senbiki.core.double_double import multiply_add, two_sum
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
    """Return the first `count` outputs, or all, as rows. `columns` has a row for each column."""
    out = np.empty((count or tape.outputs.size, columns.shape[1]))
    registers = np.empty((len(tape.code), BLOCK))
    fill(tape, plain(theta), plain(columns), len(out), registers, out)
    return out


def play_precisely(tape: Tape, theta: Floats, columns: Floats, rounded: Floats) -> Floats:
    """Return rows by outputs in double-double, given the same as `rounded` floats.

    Sums, products and quotients keep their extra digits; other functions do not.
    """
    out = np.array([rounded, np.zeros(rounded.shape)], order="C")
    _fill_precisely(tape, plain(theta), plain(columns), np.zeros((len(tape.code), 2)), out)
    return out


@kernel
def _fill_precisely(tape: Tape, theta: Floats, columns: Floats, r: Floats, out: Floats) -> None:
    """Overwrite `out`, but for any output that an infinity on the way has spoiled."""
    for i in range(out.shape[1]):
        for step in range(tape.numbers.size):
            op, a, b, low = tape.code[step, 0], tape.code[step, 1], tape.code[step, 2], 0.0
            if op == Op.COLUMN:
                high = columns[a, i]
            elif op < Op.COLUMN:
                high = tape.numbers[step] if op == Op.NUMBER else theta[a]
            elif op == Op.ADD or op == Op.SUBTRACT:
                sign = 1.0 if op == Op.ADD else -1.0
                high, low = multiply_add(sign, 0.0, r[b, 0], r[b, 1], r[a, 0], r[a, 1])
            elif op == Op.MULTIPLY:
                high, low = multiply_add(r[a, 0], r[a, 1], r[b, 0], r[b, 1], 0.0, 0.0)
            elif op == Op.DIVIDE:
                high = r[a, 0] / r[b, 0]
                left = multiply_add(-high, 0.0, r[b, 0], r[b, 1], r[a, 0], r[a, 1])[0]
                high, low = two_sum(high, left / r[b, 0])
            elif op == Op.NEGATE:
                high, low = -r[a, 0], -r[a, 1]
            else:
                high = np.exp(r[a, 0]) if op == Op.EXP else _function(op, r[a, 0], r[b, 0])
            r[step, 0], r[step, 1] = high, low
        for k, step in enumerate(tape.outputs):
            if math.isfinite(r[step, 0] + r[step, 1]):
                out[0, i, k], out[1, i, k] = r[step, 0], r[step, 1]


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
            r[to, i] = np.exp(r[a, i])
    else:
        for i in range(rows):
            r[to, i] = _function(op, r[a, i], r[b, i])


@kernel
def _function(op: int, a: float, b: float) -> float:
    if op == Op.POWER:
        return np.power(a, b)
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
