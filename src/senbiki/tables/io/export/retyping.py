"""Turning cells that were read as text back into numbers and dates, where that loses nothing."""

import datetime as dt
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from senbiki.core.errors import DataError
from senbiki.tables.parse.columns import parsed
from senbiki.tables.spellings import DATE_OR_TIME, NO_LABEL
from senbiki.tables.table import Table

_EXPONENT = "[eE][+-]?(?:[01]?[0-9]{1,2}|2[0-8][0-9])"  # too small to overflow
_PLAIN_NUMBER = rf"^-?(?:0|[1-9][0-9]{{0,14}})(?:\.[0-9]+)?(?:{_EXPONENT})?$"
_ZONE_OR_NANOSECONDS = r":.*(?:[Z+-]|[.,][0-9]{7})"
_DAY = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_MOMENT = re.compile(_DAY.pattern + r" [0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]{3})?")
_CLOCK = re.compile(r"([0-9]{2}|[1-9][0-9]{2,3}):([0-5][0-9]):([0-5][0-9](?:\.[0-9]{3})?)")

_CASTS = {"integer": pl.Int64, "number": pl.Float64, "day": pl.Date, "moment": pl.Datetime}
_RANKED = ("integer", "number", "mixed", "code")


def column_types(frames: Iterator[pl.DataFrame], table: Table) -> list[str]:
    """Return what each column holds: a key of `_CASTS`, "mixed", or "code" if like 007."""
    blocks = [_block_types(frame, table) for frame in frames]
    return [_common(set(found) - {None}) for found in zip(*blocks, strict=True)]


def _common(types: set[Any]) -> str:
    if types and types <= {"day", "moment"}:
        return max(types)
    return max((t if t in _RANKED else "mixed" for t in types), key=_RANKED.index, default="mixed")


def _block_types(frame: pl.DataFrame, table: Table) -> list[str | None]:
    comma = table.decimal_mark == ","

    def rank(name: str) -> pl.Expr:
        cells, numeral = _stripped(name), _numeral(name, table)
        plain = numeral.str.contains(_PLAIN_NUMBER) & ~(cells.str.contains(r"\.") & comma)
        other = 2 + numeral.str.contains("^0[0-9]+$").cast(pl.Int8)
        return pl.when(plain).then(numeral.str.contains("[.eE]")).otherwise(other).max().alias(name)

    ranks = frame.select(map(rank, frame.columns)).row(0)
    types = [None if rank is None else _RANKED[rank] for rank in ranks]
    for j in [j for j, found in enumerate(types) if found == "mixed"]:
        if (dates := _dates(frame, frame.columns[j], table)) is not None:
            types[j] = "day" if (dates.dt.truncate("1d") == dates).all() else "moment"
    return types


def _stripped(name: str) -> pl.Expr:
    cells = pl.col(name).cast(pl.String).str.strip_chars()
    spellings = {spell(word) for word in NO_LABEL for spell in (str.lower, str.upper)} | {"NaN"}
    return pl.when(~cells.is_in(sorted(spellings))).then(cells)


def _numeral(name: str, table: Table) -> pl.Expr:
    return _stripped(name).str.replace(",", ".") if table.decimal_mark == "," else _stripped(name)


def _dates(frame: pl.DataFrame, name: str, table: Table) -> pl.Series | None:
    text = frame.select(_stripped(name)).to_series()
    if not text.drop_nulls().head(1).str.contains(DATE_OR_TIME).any():
        return None
    # Without a whole year, 13-01-45 may as well be a part's number.
    sure = table.dates or text.str.contains("[0-9]{4}").all()
    if not sure or text.str.contains(_ZONE_OR_NANOSECONDS).any():
        return None
    try:
        dates = pl.Series(name, parsed(Table({name: text}, dates=table.dates), name))
    except DataError:
        return None
    return dates if dates.dtype == pl.Datetime and dates.count() == text.count() else None


def retyped(frame: pl.DataFrame, types: list[str], table: Table) -> pl.DataFrame:
    def typed(name: str, kind: str) -> Any:
        dates = _dates(frame, name, table) if kind in ("day", "moment") else None
        return (_numeral(name, table) if dates is None else dates).cast(_CASTS[kind])

    columns = zip(frame.columns, types, strict=True)
    return frame.with_columns(typed(name, kind) for name, kind in columns if kind in _CASTS)


def cell_value(text: str | None) -> Any:
    """Return the value that a worksheet would be read as exactly this text from, or the text."""
    if text is None or text in ("true", "false"):
        return text and text == "true"
    with suppress(ValueError):
        if _DAY.fullmatch(text):
            return dt.date.fromisoformat(text)
        if _MOMENT.fullmatch(text):
            return dt.datetime.fromisoformat(text)
        if clock := _CLOCK.fullmatch(text):
            return dt.timedelta(hours=int(clock[1]), minutes=int(clock[2]), seconds=float(clock[3]))
        if text[-1:].isdigit() and repr(float(text)).removesuffix(".0") == text:
            return float(text)
    return text
