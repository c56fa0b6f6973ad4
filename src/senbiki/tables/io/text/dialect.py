"""Reading delimited and space-aligned text, after sniffing its encoding and dialect."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice

import chardet
import polars as pl

from senbiki.core.errors import DataError
from senbiki.tables.io.text.layout import HEAD_ROWS, Layout, Row, find_layout, is_value, tabulate
from senbiki.tables.table import Table, require_few_columns

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp932", "cp1252")

_SEPARATORS = ("\t", ";", ",", "|")
# Gaps of two spaces are tried before single ones, so that names may hold a space.
_GAPS = (r"[ \t]{2,}|\t", r"[ \t]+")
_COMMENT = re.compile(r"^(?:#[ #]|```).*", re.MULTILINE)
_NON_ASCII = re.compile(rb"[\x80-\xff][^\r\n,;\t]*")
_CELL_END = re.compile(rb"[\r\n,;\t]")
_HEAD_CHARACTERS = 2_000_000


@dataclass(frozen=True, slots=True)
class Dialect:
    """How fields are separated: by a `separator` or, in aligned text, by a `gap` of spaces.

    `layout.start` counts lines, not rows.
    """

    layout: Layout
    separator: str
    gap: str | None
    space_before_quote: bool

    def rows(self, body: str, source: str, line: int, last: bool = True) -> Table:
        """Parse the table in `body`, which follows `line` lines and may not be its `last` part."""
        separator, layout = self.separator, replace(self.layout, start=line)
        body = _without_comments(body)
        if self.gap:
            body = _gaps_to_tabs(body, self.gap)
        elif self.space_before_quote:
            body = body.replace(f'{separator} "', f'{separator}"')
        width = max(layout.width, len(layout.names or ())) + 2
        with _parse_errors(source):
            # A first line of full width keeps polars from taking the width from the data.
            grid = pl.read_csv(
                (separator * (width - 1) + "\n" + body).encode(),
                has_header=False,
                separator=separator,
                infer_schema=False,
                truncate_ragged_lines=True,
            )
        table = tabulate(grid[1:], layout, source, bool(self.gap), last)
        return replace(table, separator=separator)


def read_text(raw: bytes, source: str, header: bool | None, encoding: str | None) -> Table:
    encoding = encoding or encoding_of(raw)
    dialect, body = find_dialect(decoded(raw, source, encoding), source, header)
    return replace(dialect.rows(body, source, dialect.layout.start), encoding=encoding)


def encoding_of(raw: bytes) -> str:
    """Detect the encoding from the first cells that are not ASCII, as digits tell nothing."""
    wide = b"\0" in raw[:999]
    if raw.isascii() and not wide:
        return "utf-8"
    matches = () if wide else islice(_NON_ASCII.finditer(raw), 999)
    cells = (_CELL_END.split(raw[max(m.start() - 20, 0) : m.start()])[-1] + m[0] for m in matches)
    sample = b",".join(dict.fromkeys(cells)) or raw
    return chardet.detect(sample, include_encodings=ENCODINGS)["encoding"] or ""


def decoded(raw: bytes, source: str, encoding: str) -> str:
    try:
        text = raw.decode(encoding)
    except (LookupError, ValueError) as error:
        raise DataError(
            f"{source} is not text{f' in {encoding}' if encoding else ''}. Save it as CSV in "
            "UTF-8, or name its encoding with --encoding (in Python, senbiki.read(..., encoding=))."
        ) from error
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@contextmanager
def _parse_errors(source: str) -> Iterator[None]:
    try:
        yield
    except (csv.Error, pl.exceptions.PolarsError) as error:
        raise DataError(
            f"The rows of {source} cannot be told apart; a quote may be left open. "
            "Close it, or save the file again as CSV."
        ) from error


def find_dialect(text: str, source: str, header: bool | None) -> tuple[Dialect, str]:
    """Return the dialect, and the text below the header."""
    opening = "".join(islice(io.StringIO(text[:_HEAD_CHARACTERS]), HEAD_ROWS))
    declared = re.match(r'(?i)"?sep=(.)"?.*', opening)
    opening = opening[declared.end() :] if declared else opening
    head = _without_comments(opening)
    require_few_columns(max(map(head.partition("\n")[0].count, _SEPARATORS)) + 1)
    with _parse_errors(source):
        separator = declared[1] if declared and declared[1] in _SEPARATORS else _separator(head)
        rows, ends = _split(head, separator)
        layout = find_layout(rows, header)
        if layout.names is None and header is None:
            layout = _header_from_comment(layout, _COMMENT.findall(opening), separator)
    aligned = separator in _GAPS
    if layout.names and len(layout.names) == layout.width - 1 and (aligned or separator == "\t"):
        layout = replace(layout, names=["", *layout.names])  # R names no column of row names
    start = max(ends[layout.start - 1] if layout.start else 0, bool(declared))
    delimiter, gap = ("\t", separator) if aligned else (separator, None)
    dialect = Dialect(replace(layout, start=start), delimiter, gap, f'{separator} "' in head)
    return dialect, "".join(text.split("\n", start)[start:])


def _without_comments(text: str) -> str:
    return _COMMENT.sub("", text) if "#" in text or "`" in text else text


def _header_from_comment(layout: Layout, comments: list[str], separator: str) -> Layout:
    """Take the header from a comment, where NumPy among others writes it."""
    for comment in reversed(comments):
        names = _split(comment.lstrip("# `"), separator)[0]
        if names and len(names[0]) == layout.width and not any(map(is_value, names[0])):
            return replace(layout, names=names[0], notes=layout.notes[:-1])
    return layout


def _gaps_to_tabs(text: str, gap: str) -> str:
    text = re.sub(r"(?m)^[ \t]+", "", text)
    pieces = text.split('"')
    pieces[::2] = [re.sub(gap, "\t", piece) for piece in pieces[::2]]
    return '"'.join(pieces)


def _split(head: str, separator: str) -> tuple[list[Row], list[int]]:
    """Return the rows, and the line that each ends on."""
    if separator in _GAPS:
        head, separator = re.sub(r"(?m)\t$", "", _gaps_to_tabs(head, separator)), "\t"
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    read = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    return [row for row, _ in read], [end for _, end in read]


def _separator(head: str) -> str:
    """Prefer a separator that splits a header like the rows, then one that yields most numbers."""
    scores: dict[str, tuple[bool, bool, int]] = {}
    headed = False
    for separator in (*_SEPARATORS, *_GAPS):
        rows = [row for row in _split(head, separator)[0] if any(row)]
        body = rows[len(rows) // 2 :][-10:]
        width = Counter(map(len, body)).most_common(1)[0][0] if body else 0
        if width < 2:
            continue
        worded = [row for row in rows[:60] if not any(map(is_value, row))]
        digits = sum(len(cell) for row in body for cell in row if is_value(cell))
        named = bool(digits) and any(len(row) == width for row in worded)
        scores[separator] = (named, named and separator in _SEPARATORS, digits)
        headed |= bool(worded)
    lines = [line.strip() for line in head.split("\n") if line.strip()]
    one_column = all(map(is_value, lines[len(lines) // 2 :]))
    best = max(scores, key=scores.__getitem__, default="\t")
    # Under a one-word header, "1,5" is one number.
    return "\t" if one_column and headed and not scores[best][0] else best
