"""Writing delimited text."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from senbiki.tables.io.apostrophes import escaped
from senbiki.tables.parse.dates import clock_text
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
