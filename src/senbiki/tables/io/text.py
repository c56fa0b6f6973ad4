"""Delimited and space-aligned text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice

import chardet
import polars as pl

from senbiki.core.errors import DataError
from senbiki.tables.io.layout import HEAD_ROWS, Layout, Row, find_layout, is_value, tabulate
from senbiki.tables.table import Table, require_few_columns

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp932", "cp1252")

_MARKS = ("\t", ";", ",", "|")
# Gaps of two spaces are tried before single ones, so that names may hold a space.
_GAPS = (r"[ \t]{2,}|\t", r"[ \t]+")
_REMARK = re.compile(r"^(?:#[ #]|```).*", re.MULTILINE)
_FOREIGN = re.compile(rb"[\x80-\xff][^\r\n,;\t]*")
_CELL_END = re.compile(rb"[\r\n,;\t]")
_HEAD_CHARACTERS = 2_000_000


@dataclass(frozen=True, slots=True)
class Dialect:
    """How rows are written: apart by a `separator` or, in aligned text, by a `gap` of spaces.

    `spaced` says that a space stands before quotes. `layout.start` counts lines.
    """

    layout: Layout
    separator: str
    gap: str | None
    spaced: bool

    def rows(
        self,
        body: str,
        source: str,
        line: int,
        known: Collection[str] | None = None,
        last: bool = True,
    ) -> Table:
        """The table in `body`, which follows `line` lines. See `tabulate` for the rest."""
        separator, layout = self.separator, replace(self.layout, start=line)
        body = _without_remarks(body)
        if self.gap:
            body = _gaps_to_tabs(body, self.gap)
        elif self.spaced:
            body = body.replace(f'{separator} "', f'{separator}"')
        width = max(layout.width, len(layout.names or ())) + 2
        with _told_apart(source):
            # A first line of full width keeps polars from taking the width from the data.
            grid = pl.read_csv(
                (separator * (width - 1) + "\n" + body).encode(),
                has_header=False,
                separator=separator,
                infer_schema=False,
                truncate_ragged_lines=True,
            )
        return tabulate(grid[1:], layout, source, separator, bool(self.gap), known, last)


def read_text(raw: bytes, source: str, header: bool | None, encoding: str | None) -> Table:
    encoding = encoding or encoding_of(raw)
    dialect, body = find_dialect(decoded(raw, source, encoding), source, header)
    return replace(dialect.rows(body, source, dialect.layout.start), encoding=encoding)


def encoding_of(raw: bytes) -> str:
    """From the first cells that are not ASCII: a table's digits would drown them."""
    wide = b"\0" in raw[:999]
    if raw.isascii() and not wide:
        return "utf-8"
    marks = () if wide else islice(_FOREIGN.finditer(raw), 999)
    cells = (_CELL_END.split(raw[max(m.start() - 20, 0) : m.start()])[-1] + m[0] for m in marks)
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
def _told_apart(source: str) -> Iterator[None]:
    try:
        yield
    except (csv.Error, pl.exceptions.PolarsError) as error:
        raise DataError(
            f"The rows of {source} cannot be told apart; a quote may be left open. "
            "Close it, or save the file again as CSV."
        ) from error


def find_dialect(text: str, source: str, header: bool | None) -> tuple[Dialect, str]:
    """Also the text below the header."""
    opening = "".join(islice(io.StringIO(text[:_HEAD_CHARACTERS]), HEAD_ROWS))
    declared = re.match(r'(?i)"?sep=(.)"?.*', opening)
    opening = opening[declared.end() :] if declared else opening
    head = _without_remarks(opening)
    require_few_columns(max(map(head.partition("\n")[0].count, _MARKS)) + 1)
    with _told_apart(source):
        separator = declared[1] if declared and declared[1] in _MARKS else _separator(head)
        rows, ends = _split(head, separator)
        layout = find_layout(rows, header)
        if layout.names is None and header is None:
            layout = _named_by_remark(layout, _REMARK.findall(opening), separator)
    aligned = separator in _GAPS
    if layout.names and len(layout.names) == layout.width - 1 and (aligned or separator == "\t"):
        layout = replace(layout, names=["", *layout.names])  # R names no column of row names
    layout = replace(
        layout, start=max(ends[layout.start - 1] if layout.start else 0, bool(declared))
    )
    spaced = f'{separator} "' in head
    dialect = Dialect(
        layout, "\t" if aligned else separator, separator if aligned else None, spaced
    )
    return dialect, "".join(text.split("\n", layout.start)[layout.start :])


def _without_remarks(text: str) -> str:
    return _REMARK.sub("", text) if "#" in text or "`" in text else text


def _named_by_remark(layout: Layout, remarks: list[str], separator: str) -> Layout:
    """A header is often written as a comment, by NumPy among others."""
    for remark in reversed(remarks):
        names = _split(remark.lstrip("# `"), separator)[0]
        if names and len(names[0]) == layout.width and not any(map(is_value, names[0])):
            return replace(layout, names=names[0], notes=layout.notes[:-1])
    return layout


def _gaps_to_tabs(text: str, gap: str) -> str:
    text = re.sub(r"(?m)^[ \t]+", "", text)
    pieces = text.split('"')
    pieces[::2] = [re.sub(gap, "\t", piece) for piece in pieces[::2]]
    return '"'.join(pieces)


def _split(head: str, separator: str) -> tuple[list[Row], list[int]]:
    """The rows, and the line that each ends on."""
    if separator in _GAPS:
        head, separator = re.sub(r"(?m)\t$", "", _gaps_to_tabs(head, separator)), "\t"
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    read = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    return [row for row, _ in read], [end for _, end in read]


def _separator(head: str) -> str:
    """Prefer one that splits a header as it splits the rows, then one that frees most numbers."""
    merits: dict[str, tuple[bool, bool, int]] = {}
    headed = False
    for separator in (*_MARKS, *_GAPS):
        rows = [row for row in _split(head, separator)[0] if any(row)]
        body = rows[len(rows) // 2 :][-10:]
        width = Counter(map(len, body)).most_common(1)[0][0] if body else 0
        if width < 2:
            continue
        worded = [row for row in rows[:60] if not any(map(is_value, row))]
        digits = sum(len(cell) for row in body for cell in row if is_value(cell))
        named = bool(digits) and any(len(row) == width for row in worded)
        merits[separator] = (named, named and separator in _MARKS, digits)
        headed |= bool(worded)
    lines = [line.strip() for line in head.split("\n") if line.strip()]
    one_column = all(map(is_value, lines[len(lines) // 2 :]))
    best = max(merits, key=merits.__getitem__, default="\t")
    # Under a one-word header, "1,5" is one number.
    return "\t" if one_column and headed and not merits[best][0] else best
