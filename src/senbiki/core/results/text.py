"""Rendering a result as plain text."""

import sys
import textwrap
import unicodedata
from dataclasses import replace

import numpy as np
from rich.cells import cell_len

from senbiki.core.results.charset import encodable
from senbiki.core.results.facts import Fact, Grid, Histogram

_WIDTH = 96
_BLOCKS = " ▁▂▃▄▅▆▇█"
_HISTOGRAM_LINES = 4
_HISTOGRAM_COLUMNS = 60


def inert(text: str) -> str:
    """Escape control characters, so that a label cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") else char
        for char in text
    )


def as_text(headline: str, facts: list[Fact]) -> str:
    """Return the headline, a blank line, then the facts, as standard output can write them."""
    facts = [replace(f, label=_printable(f.label)) for f in facts if f.shown is not None]
    margin = max(cell_len(fact.label) for fact in facts if isinstance(fact.shown, str)) + 2
    lines = [*_wrapped(headline, _WIDTH), ""]
    for fact in facts:
        if isinstance(fact.shown, str):
            first, *rest = _wrapped(fact.shown, _WIDTH - margin - 2) or [""]
            lines.append(f"  {_padded(fact.label, margin)}{first}")
            lines += [" " * (margin + 2) + line for line in rest]
        elif fact.shown is not None:
            block = _grid(fact.shown) if isinstance(fact.shown, Grid) else _bars(fact.shown)
            block = [fact.label, *block] if fact.label else block
            lines += [""] * bool(lines[-1]) + [f"  {line}" for line in block] + [""]
    return "\n".join(line.rstrip() for line in lines)


def _printable(text: str) -> str:
    return encodable(inert(text), sys.stdout)


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(_printable(text), width, break_on_hyphens=False, break_long_words=False)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def _grid(grid: Grid) -> list[str]:
    rows = [[_printable(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(cell_len, column)) + 2 for column in zip(*rows, strict=True)]
    return ["".join(map(_padded, row, widths)) for row in rows]


def _bars(histogram: Histogram) -> list[str]:
    """Draw the pooled counts in block characters, with the marks named beneath."""
    histogram = histogram.coarsened(_HISTOGRAM_COLUMNS)
    counts = np.repeat(histogram.pooled, max(_HISTOGRAM_COLUMNS // histogram.pooled.size, 1))
    eighths = np.ceil(8 * _HISTOGRAM_LINES * counts / (counts.max() or 1)).astype(int)
    lines = [
        "".join(_BLOCKS[height] for height in np.clip(eighths - 8 * line, 0, 8))
        for line in reversed(range(_HISTOGRAM_LINES))
    ]
    low, high = histogram.edges[[0, -1]]
    ruler, names = ["─"] * counts.size, ""
    for position, name in sorted(histogram.marks):
        column = int(np.clip((position - low) / (high - low) * counts.size, 0, counts.size - 1))
        ruler[column] = "┬"
        name = _printable(name if len(name) <= 20 else name[:19] + "…")
        names += " " * max(column - cell_len(name) // 2 - cell_len(names), bool(names)) + name
    return [*map(_printable, [*lines, "".join(ruler)]), names]
