"""Parsing text as dates and times, and spelling durations so that they parse."""

from typing import Any

import polars as pl
from numpy.typing import NDArray

from senbiki.core.errors import DataError
from senbiki.tables.parse.numerals import normalised
from senbiki.tables.spellings import CLOCK
from senbiki.tables.table import Table

DATE_ORDERS = ("dmy", "mdy", "ymd")

# Each spelling of a day, with its order where digits alone cannot show it.
_DAYS = {
    **dict.fromkeys(["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d.%m.%Y"]),
    **dict.fromkeys(["%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%B %d, %Y", "%B %d %Y"]),
    **dict.fromkeys(["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y", "%d.%m.%y"], "dmy"),
    **dict.fromkeys(["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"], "mdy"),
    **dict.fromkeys(["%y/%m/%d", "%y-%m-%d"], "ymd"),
}
_TIMES = ("%H:%M:%S%.f", "%H:%M", "%H:%M:%S%.f%#z", "%H:%M%#z", "%I:%M:%S %p", "%I:%M %p")
_CLOCKS = ("", *(f" {time}" for time in _TIMES))


def parse_dates(text: pl.Series, name: str, table: Table) -> NDArray[Any]:
    """Return datetime64, or timedelta64 for clock times with no date; NaT where missing."""
    text = normalised(text).str.replace("([0-9])T([0-9])", "$1 $2")
    readings = {"clock": _elapsed(text)}
    if readings["clock"].null_count() == len(text):
        first = text.drop_nulls().head(5)
        readings |= {
            day: _datetimes(text, day)
            for day, order in _DAYS.items()
            if table.dates in (None, order or table.dates) and _datetimes(first, day).count()
        }
    best = max(readings.values(), key=pl.Series.count)
    unread = (best.is_null() & text.is_not_null()).arg_true()
    if len(unread):
        raise DataError(
            f"Column {name!r} holds {text[unread[0]][:60]!r} in {table.locate(unread[0])}, which "
            "is not a date or time like the others. Write them as 2024-01-31 or 2024-01-31 13:05."
        )
    for other in readings.values():
        if other.count() == best.count() and len(differ := (other != best).arg_true()):
            raise DataError(
                f"Column {name!r} holds the date {text[differ[0]]!r} in {table.locate(differ[0])}, "
                "whose day and month could be read two ways. Give their order: "
                "--dates dmy, mdy or ymd (in Python, senbiki.read(..., dates=))."
            )
    return best.to_numpy()


def clock_text(spans: pl.Series, hour_digits: int = 3) -> pl.Series:
    """Spell durations as hours:minutes:seconds, which senbiki and spreadsheets both read.

    With three digits to the hour, they are not taken for times of day that pass midnight.
    """
    second = {"ms": 10**3, "us": 10**6, "ns": 10**9}[spans.dtype.time_unit]  # type: ignore[attr-defined]
    ticks = spans.to_physical()
    hours, rest = ticks.abs() // (3600 * second), ticks.abs() % (3600 * second)
    clock = (rest * (10**9 // second)).cast(pl.Time).dt.to_string(":%M:%S%.f")
    text = hours.cast(pl.String).str.zfill(hour_digits) + clock
    return ("-" + text).zip_with((ticks < 0).fill_null(False), text).alias(spans.name)


def _datetimes(text: pl.Series, day: str) -> pl.Series:
    read = pl.Series([None], dtype=pl.Datetime("us")).new_from_index(0, len(text))
    for clock in _CLOCKS:
        attempt = text.str.to_datetime(day + clock, time_unit="us", strict=False)
        read = read.fill_null(attempt.dt.replace_time_zone(None))
        if read.count() == text.count():
            break
    # %Y also accepts a two-digit year, as a year of the first century.
    return read.scatter((read.dt.year() < 1000).arg_true(), None)


def _elapsed(text: pl.Series) -> pl.Series:
    *parts, half = text.str.replace(",", ".").str.extract_groups(CLOCK).struct.unnest()
    hours, minutes, seconds = (part.cast(pl.Float64) for part in parts)
    hours = (hours % 12 + 12 * (half.str.to_lowercase() == "pm").cast(pl.Int8)).fill_null(hours)
    sign = 1 - 2 * text.str.starts_with("-").cast(pl.Int8)
    total = ((hours * 60 + minutes) * 60 + seconds.fill_null(0)) * sign
    return (total * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
