"""Writing delimited text."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from senbiki.tables.io.apostrophes import escaped
from senbiki.tables.table import Table


def write_text(
    names: list[str], frames: Iterator[pl.DataFrame], path: Path, separator: str, table: Table
) -> None:
    header = pl.DataFrame([escaped(pl.Series(names)).to_list()], orient="row")
    comma = table.decimal_mark == ","
    with path.open("wb") as stream:
        # Excel needs a byte-order mark to see UTF-8, and likely wrote any input that was not.
        stream.write(codecs.BOM_UTF8 * (table.encoding.lower() not in ("utf-8", "ascii")))
        for frame in chain([header], map(_as_text, frames)):
            text = io.BytesIO()
            frame.write_csv(text, include_header=False, separator=separator, decimal_comma=comma)
            stream.write(text.getbuffer())


def _as_text(frame: pl.DataFrame) -> pl.DataFrame:
    columns = (clock_text(c) if c.dtype == pl.Duration else c for c in frame)
    return pl.DataFrame([escaped(c) if c.dtype == pl.String else c for c in columns])


def clock_text(spans: pl.Series) -> pl.Series:
    """Spell durations as hours:minutes:seconds, which senbiki and spreadsheets both read.

    The hours have three digits, so that they are not taken for times of day that pass midnight.
    """
    second = {"ms": 10**3, "us": 10**6, "ns": 10**9}[spans.dtype.time_unit]  # type: ignore[attr-defined]
    ticks = spans.to_physical()
    hours, rest = ticks.abs() // (3600 * second), ticks.abs() % (3600 * second)
    clock = (rest * (10**9 // second)).cast(pl.Time).dt.to_string(":%M:%S%.f")
    text = hours.cast(pl.String).str.zfill(3) + clock
    return ("-" + text).zip_with((ticks < 0).fill_null(False), text).alias(spans.name)
