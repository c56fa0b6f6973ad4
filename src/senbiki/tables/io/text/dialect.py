"""Reading delimited and space-aligned text, after sniffing its dialect."""

import re
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import polars as pl

from senbiki.core.errors import DataError
from senbiki.tables.io.apostrophes import unescaped, unescaped_name
from senbiki.tables.io.text.body import PADDING, tabulate
from senbiki.tables.io.text.encoding import decoded, encoding_of, notes_on_guess
from senbiki.tables.io.text.layout import HEAD_ROWS, Layout, find_layout, without_comments
from senbiki.tables.io.text.options import ReadOptions
from senbiki.tables.io.text.quotes import Quoting, irregular_lines
from senbiki.tables.io.text.shape import MISSING, WORD, Row, Shape, form_of, is_value, typical_rows
from senbiki.tables.io.text.summaries import without_summaries
from senbiki.tables.table import Table, require_few_columns

_SEPARATORS = ("\t", ";", ",", "|")
# Gaps of two spaces are tried before single ones, so that names may hold a space.
_GAPS = (r"[ \t]{2,}|\t", r"[ \t]+")
_HEAD_CHARACTERS = 2_000_000


@dataclass(frozen=True, slots=True)
class Dialect:
    """How fields are separated: by a separator or, in aligned text, by a `gap` of spaces."""

    layout: Layout
    quoting: Quoting
    gap: str | None
    space_before_quote: bool

    def rows(self, body: str, source: str, line: int, last: bool = True) -> Table:
        """Parse the table in `body`, which follows `line` lines and may not be its `last` part."""
        separator, layout = self.quoting.separator, self.layout
        if self.gap:
            body = _gaps_to_tabs(body, self.gap)
        elif self.space_before_quote:
            body = body.replace(f'{separator} "', f'{separator}"')
        width = max(layout.shape.width, len(layout.names or ()))
        grid, count = self._grid(body, width), None
        if '"' in body:
            count = body.count("\n") + (not body.endswith("\n"))
            # A stray quote leaves fewer rows than lines, or a row without its last cell.
            if grid is None or len(grid) != count or grid.to_series(width - 1).has_nulls():
                regular = self.quoting.regular(body, source, line)
                grid = grid if regular is body else self._grid(regular, width)
        if grid is None:
            raise DataError(f"{source} is not a table of text. Save it again as CSV.")
        lines = np.arange(line + 1, line + 1 + len(grid))
        if count not in (None, len(grid)):
            breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
            lines[1:] += grid.select(breaks.cum_sum()).to_numpy()[:-1, 0]
        padding = "".join(space for space in PADDING if space != separator and space in body)
        grid = pl.DataFrame(list(map(unescaped, grid))) if "'" in body else grid
        table = tabulate(
            grid, lines, layout, source, padding=padding, aligned=bool(self.gap), last=last
        )
        return replace(table, separator=separator)

    def _grid(self, body: str, width: int) -> pl.DataFrame | None:
        """Return the cells, with two spare columns to show any row that is too long."""
        separator = self.quoting.separator
        # A first line of full width keeps polars from taking the width from the data.
        text = (separator * (width + 1) + "\n" + body).encode()
        try:
            return pl.read_csv(
                text,
                has_header=False,
                separator=separator,
                infer_schema=False,
                truncate_ragged_lines=True,
            )[1:]
        except pl.exceptions.PolarsError:
            return None


def read_text(raw: bytes, source: str, options: ReadOptions) -> Table:
    encoding = options.encoding or encoding_of(raw)
    dialect, body = find_dialect(decoded(raw, source, encoding), options)
    table = dialect.rows(body, source, dialect.layout.start)
    notes = table.notes + (() if options.encoding else notes_on_guess(encoding))
    table = replace(table, encoding=encoding, decimal=options.decimal, notes=notes)
    return table if options.summaries is False else without_summaries(table, dialect.layout.numeric)


def find_dialect(text: str, options: ReadOptions) -> tuple[Dialect, str]:
    """Return the dialect, and the text below the header."""
    lines = text[:_HEAD_CHARACTERS].split("\n", HEAD_ROWS)
    if len(lines) > HEAD_ROWS or (len(text) > _HEAD_CHARACTERS and len(lines) > 1):
        lines.pop()
    declared = re.match(r'(?i)"?sep=([\t;,|])"?', lines[0])
    head = "\n".join(["", *lines[1:]] if declared else lines)
    require_few_columns(max(map(lines[0].count, _SEPARATORS)) + 1)
    separator = declared[1] if declared else _separator(head)
    rows, ends = _split(head, separator, options.multiline)
    layout, aligned = find_layout(rows, options.header, ends), separator in _GAPS
    if (
        layout.names
        and len(layout.names) == layout.shape.width - 1
        and (aligned or separator == "\t")
    ):
        layout = replace(layout, names=["", *layout.names])  # R names no column of row names
    delimiter, gap = ("\t", separator) if aligned else (separator, None)
    quoting = Quoting(delimiter, layout.shape, options.multiline)
    start = 0
    for _ in range(layout.start):
        start = text.find("\n", start) + 1 or len(text)
    return Dialect(layout, quoting, gap, f'{separator} "' in head), text[start:]


def _gaps_to_tabs(text: str, gap: str) -> str:
    text = re.sub(r"(?m)^[ \t]+", "", text)
    if '"' not in text:
        return re.sub(gap, "\t", text)
    return re.sub(rf'(?<!\S)("[^"\s][^"\n]*")(?!\S)|{gap}', lambda found: found[1] or "\t", text)


def _split(head: str, separator: str, multiline: bool | None = None) -> tuple[list[Row], list[int]]:
    """Return the rows, and the line that each ends on."""
    if separator in _GAPS:
        head, separator = re.sub(r"(?m)\t$", "", _gaps_to_tabs(head, separator)), "\t"
    trusting = Quoting(separator, Shape(0, {}), True)
    rows = trusting.records(head)
    if irregular_lines(head, separator):
        # The rows' shape is taken with quotes trusted or not, whichever shows more values.
        readings = rows, [line.split(separator) for line in head.split("\n")]
        shapes = [Shape.of(typical_rows(without_comments(own))) for own in readings]
        counts = [
            sum(len(shape.values(row)) for row in own if len(row) == shape.width)
            for own, shape in zip(readings, shapes, strict=True)
        ]
        rows = Quoting(separator, shapes[counts[1] > counts[0]], multiline).records(head)
    ends = accumulate(1 + "".join(row).count("\n") for row in rows)
    return [[unescaped_name(cell.strip()) for cell in row] for row in rows], list(ends)


def _separator(head: str) -> str:
    """Prefer a separator that splits a header like the rows, then one that yields most numbers."""
    scores: dict[str, tuple[bool, bool, int]] = {}
    headed = False
    for separator in (*_SEPARATORS, *_GAPS):
        if not re.search(f"[{separator}]" if separator in _SEPARATORS else separator, head):
            continue
        rows = [row for row in without_comments(_split(head, separator)[0]) if any(row)]
        shape = Shape.of(body := rows[len(rows) // 2 :][-10:])
        if shape.width < 2:
            continue
        worded = [row for row in rows[:60] if not any(map(is_value, row)) and not shape.values(row)]
        digits = sum(
            len(cell) for row in body for cell in row if form_of(cell) not in (WORD, MISSING)
        )
        named = bool(digits) and any(len(row) == shape.width for row in worded)
        scores[separator] = (named, named and separator in _SEPARATORS, digits)
        headed |= bool(worded)
    lines = [
        row[0]
        for row in without_comments([[line.strip()] for line in head.split("\n")])
        if any(row)
    ]
    one_column = all(form_of(line) != WORD for line in lines[len(lines) // 2 :])
    best = max(scores, key=scores.__getitem__, default="\t")
    # Under a one-word header, "1,5" is one number.
    return "\t" if one_column and headed and not scores[best][0] else best
