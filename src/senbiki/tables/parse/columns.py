"""Converting one column to float64, without losing the digits of large integers or dates."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.tables.parse.midnight import through_midnight
from senbiki.tables.spellings import CLOCK, PLURAL
from senbiki.tables.table import Cells, Table

_TIME_UNITS = {
    "day": np.timedelta64(1, "D"),
    "hour": np.timedelta64(1, "h"),
    "minute": np.timedelta64(1, "m"),
    "second": np.timedelta64(1, "s"),
}


@dataclass(frozen=True, slots=True)
class Axis:
    """How a column's floats are counted: in a `unit`, from an `offset` or a date at the `start`.

    If its clock times run through one midnight, those before `evening` are of the next day.
    If it is text, its two `levels` count as 0 and 1.
    """

    name: str
    offset: int = 0
    unit: str | None = None
    start: np.datetime64 | None = None
    evening: np.timedelta64 | None = None
    levels: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        if self.unit not in _TIME_UNITS:
            return f"{self.name} ({self.unit})" if self.unit else self.name
        since = "" if self.start is None else np.datetime_as_string(self.start, unit="auto")
        return f"{self.name} ({self.unit}s{since and ' since ' + since})"

    @property
    def notes(self) -> tuple[str, ...]:
        if self.levels:
            return ("Text counts as 0 for {!r} and 1 for {!r}.".format(*self.levels),)
        if self.unit not in _TIME_UNITS:
            return (f"{self.name!r} is in {self.unit}.",) if self.unit else ()
        return (f"Time is counted as {self.title}.",)

    def require_unit(self, cells: Cells) -> None:
        unit, own = unit_in(cells), self.unit
        if unit and own and re.sub(PLURAL, "\\1", unit) != re.sub(PLURAL, "\\1", own):
            raise DataError(f"{self.name!r} is in both {own} and {unit}. Convert it to one unit.")

    def read(self, table: Table, name: str) -> Floats:
        """Return a column of other rows on this axis."""
        if self.levels and not isinstance(cells := table.columns[name], np.ndarray):
            from senbiki.tables.parse.numerals import parse_levels

            return parse_levels(cells, self.levels, name, table)
        self.require_unit(table.columns[name])
        values = parsed(table, name)
        if self.evening is not None and values.dtype.kind == "m":
            values = values + (values < self.evening) * _TIME_UNITS["day"]
        return self.transform(values)

    def transform(self, values: NDArray[Any]) -> Floats:
        """Return the values as floats on this axis, with NaN for those that are missing."""
        if np.ma.isMaskedArray(values):
            floats = self.transform(np.ma.getdata(values))
            return np.where(np.ma.getmaskarray(values), np.nan, floats)
        if values.dtype.kind in "Mm":
            if self.unit not in _TIME_UNITS or (values.dtype.kind == "M") != (
                self.start is not None
            ):
                raise DataError(f"These dates or times are unlike {self.name!r}. Give its kind.")
            elapsed = values if self.start is None else values - self.start
            return _exact_times(elapsed) / _TIME_UNITS[self.unit]
        if self.offset and values.dtype.kind in "iu":
            high, low = divmod(self.offset, 2**32)
            wide = values.astype(np.uint64 if values.dtype.kind == "u" else np.int64)
            upper = (wide >> 32).astype(float) - high
            return upper * 2.0**32 + ((wide & 0xFFFFFFFF).astype(float) - low)
        floats = np.ascontiguousarray(values, dtype=np.float64)
        return floats - self.offset if self.offset else floats


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    axis: Axis
    values: Floats
    notes: tuple[str, ...] = ()


def kind_of(cells: Cells) -> str:
    """Return "number", "date", "text" or "empty". Text is of the kind that most cells are."""
    if not isinstance(cells, np.ndarray):
        from senbiki.tables.parse.numerals import text_kind

        return text_kind(cells)
    if cells.dtype.kind in "Mm":
        return "date"
    blank = np.ma.getmaskarray(cells[:1]).all() or np.isnan(cells[:1]).all()
    return "empty" if blank and not np.isfinite(np.ma.compressed(cells)).any() else "number"


def unit_in(cells: Cells) -> str | None:
    """Return the unit that is written beside a column's numbers, if any."""
    if isinstance(cells, np.ndarray):
        return None
    from senbiki.tables.parse.numerals import unit_of

    return unit_of(cells)


def is_clock(cells: Cells) -> bool:
    """Say whether a column is text with times of day, whose meaning depends on the whole column."""
    return not isinstance(cells, np.ndarray) and cells.drop_nulls()[:9].str.contains(CLOCK).any()


def parsed(table: Table, name: str) -> NDArray[Any]:
    """Return a column as an array of numbers or dates."""
    values = _as_written(table, name)
    return through_midnight(values) if _may_be_daytime(table.columns[name], values) else values


def _may_be_daytime(cells: Cells, values: NDArray[Any]) -> bool:
    """A sign, or hours of three digits as --out writes them, mark a duration."""
    timed = values.dtype.kind == "m" and not isinstance(cells, np.ndarray)
    return timed and not cells.str.contains("^(?:-[0-9]|[0-9]{3})").any()  # type: ignore[union-attr]


def _as_written(table: Table, name: str) -> NDArray[Any]:
    cells = table.columns[name]
    if isinstance(cells, np.ndarray):
        return cells
    from senbiki.tables.parse.dates import parse_dates
    from senbiki.tables.parse.numerals import parse_numbers

    parse = parse_dates if kind_of(cells) == "date" else parse_numbers
    return parse(cells, name, table)


def as_column(table: Table, name: str) -> Column:
    values, cells, notes = _as_written(table, name), table.columns[name], []
    axis = Axis(name) if values.dtype.kind == "f" else axis_for(values, name)
    if isinstance(cells, np.ndarray):
        return Column(axis, axis.transform(values))
    if _may_be_daytime(cells, values) and (later := through_midnight(values)) is not values:
        values, first, last = later, np.nanmin(later), np.nanmax(later) - _TIME_UNITS["day"]
        axis = replace(axis, evening=last + (first - last) / 2 if last < first else None)
        notes.append(f"The clock times of {name!r} run on through midnight: 01:00 counts as 25:00.")
    elif values.dtype.kind not in "Mm":
        axis = replace(axis, unit=unit_in(cells))
        if cells.str.ends_with(")").any():
            notes.append(f"In {name!r}, a number in parentheses is negative.")
    return Column(axis, axis.transform(values), tuple(notes))


def _exact_times(values: NDArray[Any]) -> NDArray[Any]:
    """Convert months and years, which have no fixed length, to days."""
    coarse = np.datetime_data(values.dtype)[0] in ("Y", "M", "generic")
    return values.astype(f"{values.dtype.kind}8[D]") if coarse else values


def _present(values: NDArray[Any]) -> NDArray[Any]:
    present = np.ma.compressed(values) if np.ma.isMaskedArray(values) else values
    return _exact_times(present[~np.isnat(present)]) if values.dtype.kind in "Mm" else present


def extreme_values(values: NDArray[Any]) -> NDArray[Any]:
    """Return a few of the dates or integers, from which `axis_for` finds the axis of all."""
    present = _present(values)
    if not present.size:
        return present
    places = [present.argmin(), present.argmax()]
    if present.dtype.kind in "Mm":
        elapsed = present - present[places[0]]
        places += [(elapsed % step).argmax() for step in _TIME_UNITS.values()]
    return present[places]


def axis_for(values: NDArray[Any], name: str) -> Axis:
    """Choose the coarsest exact unit for times, and an offset for integers beyond 2⁵³."""
    present = _present(values)
    if values.dtype.kind in "Mm":
        start = present.min() if values.dtype.kind == "M" and present.size else None
        elapsed = present if start is None else present - start
        whole = (unit for unit, step in _TIME_UNITS.items() if not (elapsed % step).any())
        return Axis(name, unit=next(whole, "second"), start=start)
    if values.dtype.kind in "iu" and values.dtype.itemsize == 8 and present.size:
        least, most = int(present.min()), int(present.max())
        if max(-least, most) > 2**53 and most - least < min(abs(least), abs(most)):
            return Axis(name, offset=least)
    return Axis(name)
