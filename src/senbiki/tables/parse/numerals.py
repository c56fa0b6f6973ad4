"""Parsing text as numbers, with decimal commas and thousands separators."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.tables.decimal_mark import SAMPLE_ROWS, read_with_mark, sole_mark
from senbiki.tables.spellings import DATE_OR_TIME, NO_NUMBER, NUMERAL
from senbiki.tables.table import Table


def normalised(text: pl.Series) -> pl.Series:
    """Return text with plain digits and signs, and null for each spelling of a missing value."""
    text = text.str.normalize("NFKC").str.strip_chars().str.replace_all("−", "-", literal=True)
    return text.set(text.str.to_lowercase().is_in(NO_NUMBER).fill_null(False), None)


def text_kind(text: pl.Series) -> str:
    """Say what most cells are: "number", "date", "text" or "empty"."""
    head = (text.drop_nulls() if text.has_nulls() else text).slice(0, SAMPLE_ROWS)
    if 2 * np.count_nonzero(np.isnan(head.cast(pl.Float64, strict=False).to_numpy())) < len(head):
        return "number"
    cells = normalised(text.drop_nulls()).drop_nulls().head(SAMPLE_ROWS)
    if cells.is_empty():
        return "empty"
    if 2 * cells.str.contains("|".join(NUMERAL.values())).sum() >= len(cells):
        return "number"
    return "date" if 2 * cells.str.contains(DATE_OR_TIME).sum() >= len(cells) else "text"


def parse_numbers(text: pl.Series, name: str, table: Table) -> NDArray[Any]:
    """Return floats with NaN where missing, or masked integers if floats would round them."""
    values = text.cast(pl.Float64, strict=False)
    if values.null_count() > text.null_count() or table.decimal_mark == ",":
        text = normalised(text)
        values = _parse_localised(text, name, table)
    if may_be_rounded(floats := values.to_numpy()):
        for kind in (pl.Int64, pl.UInt64):
            whole = text.cast(kind, strict=False)
            if whole.null_count() == values.null_count():
                return np.ma.masked_array(whole.fill_null(0).to_numpy(), whole.is_null().to_numpy())
    return floats


def may_be_rounded(floats: Floats) -> bool:
    """Say whether any value is so large that an integer would have lost digits."""
    return bool(np.fmax.reduce(np.abs(floats), initial=0) >= 2**53)


def _parse_localised(text: pl.Series, name: str, table: Table) -> pl.Series:
    point, comma = read_with_mark(text, "."), read_with_mark(text, ",")
    two_ways = (point != comma).arg_true()
    mark = table.decimal or sole_mark(point, comma)
    if mark is None and len(two_ways):
        cell = text[two_ways[0]]
        written = "," if "," in cell else "."
        hinted = table.decimal_mark or ("," if table.separator == ";" else None)
        if written == "," and hinted:
            mark = hinted
        elif written == "." and table.decimal_mark != ",":
            mark = "."
        else:
            raise DataError(
                f"Column {name!r} holds {cell!r} in {table.locate(two_ways[0])}, where "
                f"{written!r} could mark decimals or thousands. Say which mark is the decimal "
                "one: --decimal , or --decimal . (in Python, senbiki.read(..., decimal=))."
            )
    values = {".": point, ",": comma}[mark] if mark else point.fill_null(comma)
    unread = (values.is_null() & text.is_not_null()).arg_true()
    if len(unread):
        raise DataError(
            f"Column {name!r} holds the text {text[unread[0]][:60]!r} in "
            f"{table.locate(unread[0])}, where a number is needed. "
            "Correct the cell, or empty it to leave the row out."
        )
    return values
