"""Parsing a formula into an expression graph by recursive descent. Nothing is ever executed."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import NoReturn

from senbiki.core.errors import DataError
from senbiki.core.formula.expression import Graph, Op

MOST_CHARACTERS = 5000
MOST_NESTING = 50

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_SIGNS = str.maketrans("−×·÷[]", "-**/()")
_ALIASES = {"ln": "log", "asin": "arcsin", "acos": "arccos", "atan": "arctan", "pow": "power"}


def _of(op: Op) -> Callable[..., int]:
    return lambda g, *arguments: g.apply(op, *arguments)


def _log_to(base: float) -> Callable[..., int]:
    return lambda g, a: g.over(g.apply(Op.LOG, a), g.number(math.log(base)))


def _hyperbolic(op: Op) -> Callable[..., int]:
    def build(g: Graph, a: int) -> int:
        both = g.apply(op, g.apply(Op.EXP, a), g.apply(Op.EXP, g.apply(Op.NEGATE, a)))
        return g.over(both, g.number(2))

    return build


_UNARY = (Op.SIGN, Op.SQRT, Op.EXP, Op.LOG, Op.SIN, Op.COS, Op.TANH, Op.ARCSIN, Op.ARCTAN, Op.ERFC)
_BINARY = ("power", "min", "max")
FUNCTIONS: dict[str, Callable[..., int]] = {
    **{op.name.lower(): _of(op) for op in (*_UNARY, Op.POWER, Op.MAX)},
    "min": lambda g, *two: g.apply(Op.NEGATE, g.apply(Op.MAX, *(g.minus(g.zero, a) for a in two))),
    "abs": lambda g, a: g.times(g.apply(Op.SIGN, a), a),
    "log10": _log_to(10),
    "log2": _log_to(2),
    "tan": lambda g, a: g.over(g.apply(Op.SIN, a), g.apply(Op.COS, a)),
    "arccos": lambda g, a: g.minus(g.number(math.pi / 2), g.apply(Op.ARCSIN, a)),
    "sinh": _hyperbolic(Op.SUBTRACT),
    "cosh": _hyperbolic(Op.ADD),
    "erf": lambda g, a: g.minus(g.one, g.apply(Op.ERFC, a)),
}


def parse(text: str, columns: Mapping[str, str], as_parameters: bool = False) -> tuple[Graph, int]:
    """Return the graph and its top node. `columns` maps each spelling to the column it means.

    Any other name but `pi` is a parameter. With `as_parameters`, those in `columns` are too.
    """
    if len(text) > MOST_CHARACTERS:
        raise DataError(f"The formula is longer than {MOST_CHARACTERS:,} characters. Shorten it.")
    parser = _Parser(text, columns)
    if as_parameters:
        parser.known = parser.graph.parameter
    top = parser.sum()
    if parser.tokens:
        parser.fail("an operator such as *")
    return parser.graph, top


class _Parser:
    def __init__(self, text: str, columns: Mapping[str, str]) -> None:
        self.text, self.graph, self.depth = text, Graph(), 0
        self.columns = {_plain(spelling): name for spelling, name in columns.items()}
        self.known: Callable[[str], int] = self.graph.column
        plain = _plain(text)
        # A column's name may hold spaces, dots or brackets, so those present are sought whole.
        odd = [s for s in self.columns if s in plain and not re.fullmatch(rf"\w*|{_NUMBER}|\W+", s)]
        whole = "".join(rf"{re.escape(s)}(?!\w)|" for s in sorted(odd, key=len, reverse=True))
        pattern = rf"`[^`]*`|{whole}{_NUMBER}|(?:np|numpy|math)\.\w+|\w+|\*\*|\S"
        self.tokens = re.findall(pattern, plain)[::-1]

    def fail(self, wanted: str) -> NoReturn:
        found = repr(self.tokens[-1]) if self.tokens else "its end"
        raise DataError(f"Cannot read the formula {self.text!r}: it needs {wanted} before {found}.")

    def take(self, *signs: str) -> str | None:
        if self.tokens and (sign := self.tokens[-1].translate(_SIGNS)) in signs:
            self.tokens.pop()
            return sign
        return None

    def sum(self) -> int:
        node = self.product()
        while sign := self.take("+", "-"):
            node = self.graph.apply(Op.ADD if sign == "+" else Op.SUBTRACT, node, self.product())
        return node

    def product(self) -> int:
        node = self.factor()
        while sign := self.take("*", "/"):
            node = self.graph.apply(Op.MULTIPLY if sign == "*" else Op.DIVIDE, node, self.factor())
        return node

    def factor(self) -> int:
        self.depth += 1
        if self.depth > MOST_NESTING:
            raise DataError(f"The formula nests more than {MOST_NESTING} deep. Flatten it.")
        if sign := self.take("-", "+"):
            node = self.graph.apply(Op.NEGATE, self.factor()) if sign == "-" else self.factor()
        else:
            euler = self.tokens[-1:] == ["e"] and "e" not in self.columns
            node = self.atom()
            if self.take("^", "**"):
                if euler:
                    raise DataError(f"In {self.text!r}, e would be a parameter. Write exp(...).")
                node = self.graph.apply(Op.POWER, node, self.factor())
        self.depth -= 1
        return node

    def atom(self) -> int:
        if self.take("("):
            return self.closed(self.sum())
        token = self.tokens[-1] if self.tokens else ""
        if not (re.match(r"\w|\.[0-9]|`.+`", token) or token in self.columns.keys() - {""}):
            self.fail("a number or a name")
        self.tokens.pop()
        if re.fullmatch(_NUMBER, token):
            return self.graph.number(float(token))
        name = re.sub(r"^(?:np|numpy|math)\.|`", "", token)
        if self.take("("):
            return self.call(name)
        if name in self.columns:
            return self.known(self.columns[name])
        return self.graph.number(math.pi) if name in ("pi", "π") else self.graph.parameter(name)

    def call(self, written: str) -> int:
        name = _ALIASES.get(written.lower(), written.lower())
        if name not in FUNCTIONS:
            raise DataError(
                f"There is no function {written!r}. To multiply, write {written}*(...). "
                f"The functions are {', '.join(sorted(FUNCTIONS))}."
            )
        arguments = [self.sum()]
        if name in _BINARY:
            if not self.take(","):
                self.fail(f"a second argument for {name}")
            arguments.append(self.sum())
        return self.closed(FUNCTIONS[name](self.graph, *arguments))

    def closed(self, node: int) -> int:
        if not self.take(")"):
            self.fail("an operator or a closing bracket")
        return node


def _plain(text: str) -> str:
    """Rewrite full-width signs as plain ones, and x² as a power."""
    return unicodedata.normalize("NFKC", text.replace("²", "^2").replace("³", "^3"))
