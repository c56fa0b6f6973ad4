"""A long file of text, cut at the ends of rows into stretches that are read one by one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from senbiki.core.errors import DataError
from senbiki.core.progress import report
from senbiki.tables.io.layout import stripped_of_space
from senbiki.tables.io.text import Dialect, decoded, encoding_of, find_dialect
from senbiki.tables.parse.numerals import may_be_rounded
from senbiki.tables.passes.partitions import Portion, Request
from senbiki.tables.table import Cells, Table

STRETCH_BYTES = 8 * 2**20
_LONGEST_ROW = 64 * 2**20
_FOOTER_BYTES = 2**14


@dataclass(frozen=True, slots=True)
class _Stretch:
    """Bytes `start` to `stop`, after `line` lines. `quoted` says that it holds a quote."""

    start: int
    stop: int
    line: int
    lines: int
    quoted: bool


@dataclass(frozen=True, slots=True)
class _LongText:
    """`head` has no rows, but knows the columns and how their numbers are spelled."""

    file: Path
    size: int
    dialect: Dialect
    head: Table

    def blocks(self, stretch: _Stretch, request: Request) -> Iterator[Table]:
        with self.file.open("rb") as stream:
            stream.seek(stretch.start)
            raw = stream.read(stretch.stop - stretch.start)
        last = stretch.stop == self.size
        plain = None if last or request.names is None else self._plain(raw, stretch, request)
        if plain is not None:
            lines = np.arange(stretch.line + 1, stretch.line + 1 + stretch.lines)
            yield replace(self.head, columns=plain, lines=lines)
            return
        text = decoded(raw, self.head.source, self.head.encoding)
        if last:
            self._require_whole(text)
        table = self.dialect.rows(
            text, self.head.source, stretch.line, list(self.head.columns), last
        )
        own = {name: getattr(table, name) for name in ("columns", "notes", "lines", "original")}
        yield replace(self.head, **own)

    def _plain(self, raw: bytes, stretch: _Stretch, request: Request) -> dict[str, Cells] | None:
        """The columns read straight as numbers, where no row calls for a closer look."""
        names, separator = self.dialect.layout.columns, self.dialect.separator
        wanted = list(request.names or ())
        comma = self.head.decimal_mark == ","
        if (
            self.dialect.gap
            or not wanted
            or not (self.head.encoding.lower().startswith("utf-8") or raw.isascii())
            or any(mark in raw for mark in (b"#", b"`", *[b"."] * comma))
            or (stretch.quoted and self.dialect.spaced)
        ):
            return None
        # By number, since polars takes some names for patterns.
        keys = {name: str(j) for j, name in enumerate(names)}
        schema = {keys[n]: pl.Float64 if n in request.numbers else pl.String for n in names}
        try:
            frame = pl.read_csv(
                raw, has_header=False, separator=separator, schema=schema, decimal_comma=comma
            ).select(keys[name] for name in wanted)
        except pl.exceptions.PolarsError:
            return None
        frame = frame.with_columns(stripped_of_space(pl.col(pl.String)))
        blank = frame.select(pl.all_horizontal(pl.all().is_null()).any()).item()
        read = (c if c.dtype == pl.String else c.to_numpy() for c in frame)
        columns = dict(zip(wanted, read, strict=True))
        huge = any(may_be_rounded(c) for c in columns.values() if isinstance(c, np.ndarray))
        return None if blank or huge or len(frame) != stretch.lines else columns

    def _require_whole(self, text: str) -> None:
        *_, before, last = ["", *text.rsplit("\n", 2)]
        separator = self.dialect.separator
        is_data = re.search("[0-9]", last) and " " not in last and '"' not in before
        if is_data and last.count(separator) < before.count(separator):
            raise DataError(
                f"{self.head.source} ends in the middle of a row: it is cut short. "
                "Write it again, or delete its last line."
            )


def text_portions(
    file: Path, blank: Table, header: bool | None, encoding: str | None
) -> list[Portion] | None:
    """None if the text cannot be cut at the byte of a line feed. `blank` holds the options."""
    with file.open("rb") as stream:
        opening = stream.read(STRETCH_BYTES)
    opening = opening[: opening.rfind(b"\n") + 1]
    if not opening or b"\0\n" in opening or b"\n\0" in opening:
        return None
    first = encoding or encoding_of(opening)
    dialect, body = find_dialect(decoded(opening, blank.source, first), blank.source, header)
    start = len(opening) - len(opening.split(b"\n", dialect.layout.start)[-1])
    stretches, foreign = _stretches(file, start, dialect.layout.start)
    encoding = encoding or (encoding_of(foreign) if opening.isascii() and foreign else first)

    glance = body[: body.rfind("\n", 0, 2**20) + 1]
    glance = body if glance.count('"') % 2 or not glance else glance
    head = dialect.rows(glance, blank.source, dialect.layout.start, last=False)
    head = replace(head, decimal=blank.decimal, dates=blank.dates, encoding=encoding)
    columns = {name: cells[:0] for name, cells in head.columns.items()}
    head = replace(head, columns=columns, mark=head.decimal_mark, lines=None, original=None)
    text = _LongText(file, stretches[-1].stop, dialect, head)
    return [
        Portion(partial(text.blocks, s), list(columns), s.lines, exact=False) for s in stretches
    ]


def _stretches(file: Path, start: int, line: int) -> tuple[list[_Stretch], bytes]:
    """Also the first stretch that is not ASCII, which shows the encoding."""
    stretches: list[_Stretch] = []
    size, foreign, reach = file.stat().st_size, b"", STRETCH_BYTES
    with file.open("rb") as stream:
        while start < size:
            report("Finding the rows: %d%%", 100 * start // size)
            stream.seek(start)
            # The last stretch is long enough to hold any totals below the table.
            last = size - start <= reach + _FOOTER_BYTES
            raw = stream.read(size - start if last else reach)
            quoted = b'"' in raw
            end = len(raw) if last else _last_row_end(raw, quoted)
            if not end:
                if (reach := 2 * reach) > _LONGEST_ROW:
                    raise DataError(
                        f"The row at line {line + 1} of {file.name} does not end; a quote may be "
                        "left open. Close it, or save the file again as CSV."
                    )
                continue
            lines = int(np.count_nonzero(np.frombuffer(raw, np.uint8, end) == ord("\n")))
            lines += last and not raw.endswith(b"\n")
            foreign = foreign or (b"" if raw.isascii() else raw[:end])
            stretches.append(_Stretch(start, start + end, line, lines, quoted))
            start, line, reach = start + end, line + lines, STRETCH_BYTES
    return stretches, foreign


def _last_row_end(raw: bytes, quoted: bool) -> int:
    """After the last line feed that lies outside quotes; 0 if there is none."""
    end = raw.rfind(b"\n") + 1
    inside = quoted and raw.count(b'"', 0, end) % 2
    while inside and end:
        before = raw.rfind(b"\n", 0, end - 1) + 1
        inside, end = (inside + raw.count(b'"', before, end)) % 2, before
    return end
