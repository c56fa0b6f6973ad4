"""A long text file, split at the ends of rows into segments that are read independently."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from senbiki.core.errors import DataError
from senbiki.core.progress import report
from senbiki.tables.io.apostrophes import unescaped
from senbiki.tables.io.dataset import Fragment
from senbiki.tables.io.text.body import stripped
from senbiki.tables.io.text.dialect import Dialect, find_dialect
from senbiki.tables.io.text.encoding import decoded, encoding_of, notes_on_guess
from senbiki.tables.io.text.options import ReadOptions
from senbiki.tables.io.text.quotes import Quoting, irregular_lines
from senbiki.tables.io.text.summaries import footer_rows, has_subtotals, skipping
from senbiki.tables.parse.numerals import may_be_rounded
from senbiki.tables.passes.partitions import Request
from senbiki.tables.table import Table

SEGMENT_BYTES = 8 * 2**20
_LONGEST_ROW = 64 * 2**20
_FOOTER_BYTES = 2**18
_SAMPLE_BYTES = 2**20
_LINES_TRIED = 200


@dataclass(frozen=True, slots=True)
class _Segment:
    """Bytes `start` to `stop`: `lines` lines that follow `line` lines."""

    start: int
    stop: int
    line: int
    lines: int


@dataclass(frozen=True, slots=True)
class _SegmentedText:
    """A file's segments. `head` has no rows, but knows the columns and the decimal mark.

    `summaries` are rows of the last segment.
    """

    file: Path
    size: int
    dialect: Dialect
    head: Table
    summaries: tuple[int, ...] = ()

    def blocks(self, segment: _Segment, request: Request) -> Iterator[Table]:
        with self.file.open("rb") as stream:
            stream.seek(segment.start)
            raw = stream.read(segment.stop - segment.start)
        last = segment.stop == self.size
        columns = None if last or request.names is None else self._read_fast(raw, segment, request)
        if columns is not None:
            lines = np.arange(segment.line + 1, segment.line + 1 + segment.lines)
            yield replace(self.head, columns=columns, lines=lines)
            return
        text = decoded(raw, self.head.source, self.head.encoding)
        if last:
            self._require_last_row(text)
        table = self.dialect.rows(text, self.head.source, segment.line, last)
        table = skipping(table, list(self.summaries)) if last else table
        own = {name: getattr(table, name) for name in ("columns", "notes", "lines", "original")}
        yield replace(self.head, **own)

    def _read_fast(self, raw: bytes, segment: _Segment, request: Request) -> dict[str, Any] | None:
        """Parse the columns directly as numbers; return None if any row needs the full reader."""
        names, separator = self.dialect.layout.columns, self.dialect.quoting.separator
        wanted = list(request.names or ())
        mark = self.head.decimal_mark
        if (
            self.dialect.gap
            or not wanted
            or not (self.head.encoding.lower().startswith("utf-8") or raw.isascii())
            or any(sign in raw for sign in (b"#", b"`", *[b"."] * (mark != ".")))
            or (self.dialect.space_before_quote and b'"' in raw)
        ):
            return None
        # Columns are named by number, since polars takes some names for patterns.
        keys = {name: str(j) for j, name in enumerate(names)}
        schema = {keys[n]: pl.Float64 if n in request.numbers else pl.String for n in names}
        try:
            frame = pl.read_csv(
                raw, has_header=False, separator=separator, schema=schema, decimal_comma=mark == ","
            )
        except pl.exceptions.PolarsError:
            return None
        # Stray quotes on one line leave its row without a last cell.
        may_stray = frame.to_series(-1).has_nulls() and b'"' in raw
        if may_stray and irregular_lines(_as_text(raw), separator):
            return None
        frame = stripped(frame.select(keys[name] for name in wanted))
        blank = frame.select(pl.all_horizontal(pl.all().is_null()).any()).item()
        read = (unescaped(c) if c.dtype == pl.String else c.to_numpy() for c in frame)
        columns = dict(zip(wanted, read, strict=True))
        huge = any(may_be_rounded(c) for c in columns.values() if isinstance(c, np.ndarray))
        return None if blank or huge or len(frame) != segment.lines else columns

    def _require_last_row(self, text: str) -> None:
        *_, before, last = ["", *text.rsplit("\n", 2)]
        separator = self.dialect.quoting.separator
        is_data = re.search("[0-9]", last) and " " not in last and '"' not in before
        if is_data and last.count(separator) < before.count(separator):
            raise DataError(
                f"{self.head.source} ends in the middle of a row: it is cut short. "
                "Write it again, or delete its last line."
            )


def text_fragments(file: Path, options: ReadOptions) -> list[Fragment]:
    """Return a fragment for each segment; or none, if the file can only be read whole.

    That is so if it has subtotals, or if a line feed is not one byte, as in UTF-16.
    """
    with file.open("rb") as stream:
        opening = stream.read(SEGMENT_BYTES)
    opening = opening[: opening.rfind(b"\n") + 1]
    if not opening or b"\0\n" in opening or b"\n\0" in opening:
        return []
    encoding = options.encoding or encoding_of(opening)
    dialect, _ = find_dialect(decoded(opening, file.name, encoding), options)
    layout = dialect.layout
    start = len(opening) - len(opening.split(b"\n", layout.start)[-1])
    segments, non_ascii = _segments(file, start, layout.start, dialect.quoting)
    if not options.encoding and opening.isascii() and non_ascii:
        encoding = encoding_of(non_ascii)
    notes = layout.notes + (() if options.encoding else notes_on_guess(encoding))

    sample = opening[start : start + _SAMPLE_BYTES]
    sample = opening[start : start + (_last_row_end(sample, dialect.quoting) or len(opening))]
    head = dialect.rows(decoded(sample, file.name, encoding), file.name, layout.start, last=False)
    head = replace(head, decimal=options.decimal, encoding=encoding)
    numeric = [name for name in layout.numeric if name in head.columns]
    if options.summaries is not False and has_subtotals(head, numeric):
        return []
    columns = {name: cells[:0] for name, cells in head.columns.items()}
    mark = head.decimal_mark
    head = replace(
        head, columns=columns, inferred_mark=mark, notes=notes, lines=None, original=None
    )
    dialect = replace(dialect, layout=replace(layout, known=frozenset(columns), notes=notes))
    text = _SegmentedText(file, segments[-1].stop, dialect, head)
    if options.summaries is not False:
        *earlier, last = (partial(text.blocks, segment, Request(None)) for segment in segments)
        found = footer_rows(next(last()), numeric, lambda: (next(read()) for read in earlier))
        text = replace(text, summaries=tuple(found))
    return [Fragment(partial(text.blocks, s), list(columns), s.lines, False) for s in segments]


def _segments(file: Path, start: int, line: int, quoting: Quoting) -> tuple[list[_Segment], bytes]:
    """Return the segments, and the bytes of the first that is not ASCII, for its encoding."""
    segments: list[_Segment] = []
    size, non_ascii, window = file.stat().st_size, b"", SEGMENT_BYTES
    with file.open("rb") as stream:
        while start < size:
            report("Finding the rows: %d%%", 100 * start // size)
            stream.seek(start)
            # The last segment is parsed in full, so it is only long enough to hold any totals.
            last = (left := size - start) <= 4 * _FOOTER_BYTES
            raw = stream.read(left if last else min(window, left - _FOOTER_BYTES))
            if not (end := len(raw) if last else _last_row_end(raw, quoting)) and len(raw) < window:
                raw += stream.read(_FOOTER_BYTES)
                end, last = len(raw), True
            if not end:
                if (window := 2 * window) > _LONGEST_ROW:
                    raise DataError(
                        f"The row at line {line + 1} of {file.name} does not end; a quote may be "
                        "left open. Close it, or save the file again as CSV."
                    )
                continue
            lines = int(np.count_nonzero(np.frombuffer(raw, np.uint8, end) == ord("\n")))
            lines += last and not raw.endswith(b"\n")
            non_ascii = non_ascii or (b"" if raw.isascii() else raw[:end])
            segments.append(_Segment(start, start + end, line, lines))
            start, line, window = start + end, line + lines, SEGMENT_BYTES
    return segments, non_ascii


def _as_text(raw: bytes) -> str:
    """Give a character for each byte, which is enough to follow quotes and separators."""
    return raw.decode("latin-1").replace("\r", "")


def _last_row_end(raw: bytes, quoting: Quoting) -> int:
    """Return the position after one of the last rows that is whole, or 0 if there is none."""
    end = last = raw.rfind(b"\n") + 1
    if b'"' not in raw:
        return end
    for _ in range(0 if quoting.multiline else _LINES_TRIED):
        start = raw.rfind(b"\n", 0, max(end - 1, 0)) + 1
        if end and quoting.is_whole_row(_as_text(raw[start : end - 1])):
            return end
        end = start
    end, inside = last, raw.count(b'"', 0, last) % 2
    while inside and end:
        before = raw.rfind(b"\n", 0, end - 1) + 1
        inside, end = (inside + raw.count(b'"', before, end)) % 2, before
    return end
