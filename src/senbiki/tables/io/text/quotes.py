"""Telling the quotes that enclose a cell (RFC 4180) from ditto marks, inches and other strays.

A parser that trusts every quote joins the lines between two strays into one cell, and loses rows.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from senbiki.core.errors import DataError
from senbiki.tables.io.text.shape import Row, Shape

_DOUBLED, _ESCAPED = r'(?:[^"]|"")*+', r'(?:[^"\\]|\\.|"")*+'


def irregular_lines(text: str, separator: str) -> list[int]:
    """Return the lines with a quote that does not plainly enclose a cell within the line."""
    if '"' not in text:
        return []
    # In 1,",2," the quotes seem to enclose a cell, but it begins or ends with the separator.
    edge, inner = rf'(?:[^"\n{separator}]|"")', r'(?:[^"\n]|"")'
    field = rf'(?:"(?:{edge}(?:{inner}*{edge})?)?"|[^"\n{separator}]*)'
    regular, whole = rf"\A{field}(?:[\n{separator}]{field})*\z", pl.Series([text])
    if whole.str.contains(regular)[0]:
        return []
    return (~whole.str.split("\n")[0].str.contains(regular)).arg_true().to_list()


@dataclass(frozen=True)
class Quoting:
    """`multiline` says whether a quoted cell may span lines; if None, the `shape` decides."""

    separator: str
    shape: Shape
    multiline: bool | None = None

    def regular(self, text: str, source: str | None = None, line: int = 0) -> str:
        """Return the same lines, with every stray quote escaped as part of its cell.

        `text` follows `line` lines of `source`. With no source, a doubt raises no error.
        """
        if not (irregular := irregular_lines(text, self.separator)):
            return text
        lines, done = text.split("\n"), 0
        starts = np.cumsum([0, *map(len, lines)]) + np.arange(len(lines) + 1)
        for i in irregular:
            if i < done:
                continue
            found = self._record.match(text, starts[i])
            span = lines[i : i + 1 + (found[0].count("\n") if found else 0)]
            joined = len(span) > 1 and self._is_one_record(span)
            if joined is None and source:
                raise DataError(
                    f"A quote on line {line + i + 1} of {source} closes on line "
                    f"{line + i + len(span)}, but those lines look like separate rows. Say which "
                    "they are: --multiline for one cell, or --no-multiline for rows (in Python, "
                    "senbiki.read(..., multiline=))."
                )
            cells = self._split("\n".join(span), _DOUBLED) if joined else self.cells(lines[i])
            written = self.separator.join(map(self._written, cells)).split("\n")
            lines[i : (done := i + len(written))] = written
        return "\n".join(lines)

    def records(self, text: str) -> list[Row]:
        rows, record = [], ""
        for line in self.regular(text).split("\n"):
            if (record := record + line).count('"') % 2:
                record += "\n"
                continue
            rows.append(self._split(record, _DOUBLED))
            record = ""
        return rows

    def cells(self, line: str) -> Row:
        """Read one line by itself, in the way that comes nearest to the table's width."""
        readings = [self._split(line, _DOUBLED)]
        readings += [self._split(line, _ESCAPED)] * ('\\"' in line)
        nearest = min(
            readings, key=lambda row: (abs(len(row) - self.shape.width), "".join(row).count('"'))
        )
        literal = line.split(self.separator)
        return literal if len(nearest) < len(literal) and self._all_stray(literal) else nearest

    def is_whole_row(self, line: str) -> bool:
        """Say whether a line is sure to end a row, whatever the lines before it are."""
        closed = bool(self._record.fullmatch(line) and self.shape.forms)
        return self.multiline is False or (closed and self.shape.fits(self.cells(line)))

    def _all_stray(self, literal: Row) -> bool:
        return len(literal) == self.shape.width and self.shape.fits(literal)

    def _is_one_record(self, span: list[str]) -> bool | None:
        """Say whether lines that quotes would join are one record; None if it is in doubt."""
        if self.multiline is not None:
            return self.multiline
        shape = self.shape
        first = self.cells(span[0])
        rest = [self.cells(line) for line in span[1:] if line.strip()]
        rest = [row for row in rest if not row[0].startswith("#") or shape.fits(row)]
        opens_a_row = len(first) >= shape.width
        is_ditto = '"' in map(str.strip, first)
        if is_ditto and opens_a_row and any(len(row) >= shape.width for row in rest):
            return False
        fitting = list(map(shape.fits, rest))
        # The last line of a cell in the first column is followed by the rest of its row.
        if not any(fitting if opens_a_row else fitting[:-1]):
            return not (span[-1].startswith("#") and shape.fits(first) and not rest)
        return False if shape.fits(first) and all(fitting) and len(shape.forms) > 1 else None

    def _split(self, record: str, content: str) -> Row:
        if '"' not in record:
            return record.split(self.separator)
        field = rf'(?: *"({content})" *|([^{self.separator}]*))(?:[{self.separator}])'
        found = re.findall(field, record + self.separator)
        escaped = r'["\\](")' if content == _ESCAPED else '"(")'
        return [bare or re.sub(escaped, r"\1", quoted) for quoted, bare in found]

    def _written(self, cell: str) -> str:
        plain = not ('"' in cell or "\n" in cell or self.separator in cell)
        return cell if plain else '"' + cell.replace('"', '""') + '"'

    @cached_property
    def _record(self) -> re.Pattern[str]:
        field = rf'(?> *"{_DOUBLED}" *|(?! *")[^\n{self.separator}]*)'
        return re.compile(rf"{field}(?:[{self.separator}]{field})*+(?=\n|\Z)")
