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
from senbiki.tables.io.dataset import Fragment
from senbiki.tables.io.text.dialect import Dialect, decoded, encoding_of, find_dialect
from senbiki.tables.io.text.layout import stripped_cells
from senbiki.tables.parse.numerals import may_be_rounded
from senbiki.tables.passes.partitions import Request
from senbiki.tables.table import Table

SEGMENT_BYTES = 8 * 2**20
_LONGEST_ROW = 64 * 2**20
_FOOTER_BYTES = 2**14


@dataclass(frozen=True, slots=True)
class _Segment:
    """Bytes `start` to `stop`: `lines` lines that follow `line` lines, and are perhaps `quoted`."""

    start: int
    stop: int
    line: int
    lines: int
    quoted: bool


@dataclass(frozen=True, slots=True)
class _SegmentedText:
    """A file's segments. `head` has no rows, but knows the columns and the decimal mark."""

    file: Path
    size: int
    dialect: Dialect
    head: Table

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
        own = {name: getattr(table, name) for name in ("columns", "notes", "lines", "original")}
        yield replace(self.head, **own)

    def _read_fast(self, raw: bytes, segment: _Segment, request: Request) -> dict[str, Any] | None:
        """Parse the columns directly as numbers; return None if any row needs the full reader."""
        names, separator = self.dialect.layout.columns, self.dialect.separator
        wanted = list(request.names or ())
        comma = self.head.decimal_mark == ","
        if (
            self.dialect.gap
            or not wanted
            or not (self.head.encoding.lower().startswith("utf-8") or raw.isascii())
            or any(mark in raw for mark in (b"#", b"`", *[b"."] * comma))
            or (segment.quoted and self.dialect.space_before_quote)
        ):
            return None
        # Columns are named by number, since polars takes some names for patterns.
        keys = {name: str(j) for j, name in enumerate(names)}
        schema = {keys[n]: pl.Float64 if n in request.numbers else pl.String for n in names}
        try:
            frame = pl.read_csv(
                raw, has_header=False, separator=separator, schema=schema, decimal_comma=comma
            ).select(keys[name] for name in wanted)
        except pl.exceptions.PolarsError:
            return None
        frame = frame.with_columns(stripped_cells(pl.col(pl.String)))
        blank = frame.select(pl.all_horizontal(pl.all().is_null()).any()).item()
        read = (c if c.dtype == pl.String else c.to_numpy() for c in frame)
        columns = dict(zip(wanted, read, strict=True))
        huge = any(may_be_rounded(c) for c in columns.values() if isinstance(c, np.ndarray))
        return None if blank or huge or len(frame) != segment.lines else columns

    def _require_last_row(self, text: str) -> None:
        *_, before, last = ["", *text.rsplit("\n", 2)]
        separator = self.dialect.separator
        is_data = re.search("[0-9]", last) and " " not in last and '"' not in before
        if is_data and last.count(separator) < before.count(separator):
            raise DataError(
                f"{self.head.source} ends in the middle of a row: it is cut short. "
                "Write it again, or delete its last line."
            )


def text_fragments(
    file: Path, header: bool | None, decimal: str | None, encoding: str | None
) -> list[Fragment]:
    """Return a fragment for each segment, or none if a line feed is not one byte, as in UTF-16."""
    with file.open("rb") as stream:
        opening = stream.read(SEGMENT_BYTES)
    opening = opening[: opening.rfind(b"\n") + 1]
    if not opening or b"\0\n" in opening or b"\n\0" in opening:
        return []
    first = encoding or encoding_of(opening)
    dialect, body = find_dialect(decoded(opening, file.name, first), file.name, header)
    start = len(opening) - len(opening.split(b"\n", dialect.layout.start)[-1])
    segments, non_ascii = _segments(file, start, dialect.layout.start)
    encoding = encoding or (encoding_of(non_ascii) if opening.isascii() and non_ascii else first)

    sample = body[: body.rfind("\n", 0, 2**20) + 1]
    sample = body if sample.count('"') % 2 or not sample else sample
    head = dialect.rows(sample, file.name, dialect.layout.start, last=False)
    head = replace(head, decimal=decimal, encoding=encoding)
    columns = {name: cells[:0] for name, cells in head.columns.items()}
    mark = head.decimal_mark
    head = replace(head, columns=columns, inferred_mark=mark, lines=None, original=None)
    dialect = replace(dialect, layout=replace(dialect.layout, known=frozenset(columns)))
    text = _SegmentedText(file, segments[-1].stop, dialect, head)
    return [Fragment(partial(text.blocks, s), list(columns), s.lines, False) for s in segments]


def _segments(file: Path, start: int, line: int) -> tuple[list[_Segment], bytes]:
    """Return the segments, and the bytes of the first that is not ASCII, for its encoding."""
    segments: list[_Segment] = []
    size, non_ascii, window = file.stat().st_size, b"", SEGMENT_BYTES
    with file.open("rb") as stream:
        while start < size:
            report("Finding the rows: %d%%", 100 * start // size)
            stream.seek(start)
            # The last segment is long enough to hold any totals below the table.
            last = size - start <= window + _FOOTER_BYTES
            raw = stream.read(size - start if last else window)
            quoted = b'"' in raw
            end = len(raw) if last else _last_row_end(raw, quoted)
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
            segments.append(_Segment(start, start + end, line, lines, quoted))
            start, line, window = start + end, line + lines, SEGMENT_BYTES
    return segments, non_ascii


def _last_row_end(raw: bytes, quoted: bool) -> int:
    """Return the position after the last line feed outside quotes, or 0 if there is none."""
    end = raw.rfind(b"\n") + 1
    inside = quoted and raw.count(b'"', 0, end) % 2
    while inside and end:
        before = raw.rfind(b"\n", 0, end - 1) + 1
        inside, end = (inside + raw.count(b'"', before, end)) % 2, before
    return end
