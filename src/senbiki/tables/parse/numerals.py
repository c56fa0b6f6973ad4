"""Parsing text as numbers, with decimal commas, thousands separators and a unit."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.tables.decimal_mark import SAMPLE_ROWS, read_with_mark, sole_mark
from senbiki.tables.parse.quantities import commonest_unit, split_quantities
from senbiki.tables.spellings import DATE_OR_TIME, INFINITY, NO_NUMBER, NUMERAL, SAME_CHARACTERS
from senbiki.tables.table import Table

_PLAIN = "|".join([*NUMERAL.values(), INFINITY])
# Amounts in these currencies are written with a decimal point.
_POINT_CURRENCIES = ("$", "US$", "£", "¥")


def normalised(text: pl.Series) -> pl.Series:
    """Return text with plain digits and signs, and null for each spelling of a missing value."""
    text = text.str.replace_many(SAME_CHARACTERS).str.strip_chars()
    return text.set(text.str.to_lowercase().is_in(list(NO_NUMBER)).fill_null(False), None)


def text_kind(text: pl.Series) -> str:
    """Say what most cells are: "number", "date", "text" or "empty"."""
    if _mostly_plain(text):
        return "number"
    cells = _sample(text)
    if cells.is_empty():
        return "empty"
    if 2 * cells.str.contains(_PLAIN).sum() >= len(cells):
        return "number"
    if 2 * cells.str.contains(DATE_OR_TIME).sum() >= len(cells):
        return "date"
    if 2 * cells.str.contains("[0-9]").sum() < len(cells):
        return "text"
    # Labels such as 1a and 2b are text, unless the letters are the same all the way down.
    shares = commonest_unit(parts := split_quantities(cells))[1]
    alike = (2 * shares.sum() >= len(cells) and parts["spaced"].all()) or shares.mean() > 0.9  # type: ignore[operator]
    return "number" if alike else "text"


def unit_of(text: pl.Series) -> str | None:
    """Return the unit in which most of a column's first numbers are written."""
    return (
        None if _mostly_plain(text) else commonest_unit(split_quantities(_sample(text)))[0] or None
    )


def _mostly_plain(text: pl.Series) -> bool:
    head = (text.drop_nulls() if text.has_nulls() else text).slice(0, SAMPLE_ROWS)
    values = head.cast(pl.Float64, strict=False).to_numpy()
    unread = np.count_nonzero(np.isnan(values))
    return bool(unread < np.count_nonzero(np.abs(values) > 0) or (len(head) and not unread))


def _sample(text: pl.Series) -> pl.Series:
    text = text.drop_nulls()
    head = normalised(text.head(SAMPLE_ROWS)).drop_nulls()
    if len(text) <= SAMPLE_ROWS or 2 * len(head) >= SAMPLE_ROWS:
        return head
    return normalised(text).drop_nulls().head(SAMPLE_ROWS)


def parse_numbers(text: pl.Series, name: str, table: Table) -> NDArray[Any]:
    """Return floats with NaN where missing, or masked integers if floats would round them."""
    values = text.cast(pl.Float64, strict=False)
    unread = values.null_count() > text.null_count()
    if unread or table.decimal_mark == "," or _points_may_mark_thousands(text, table):
        cells = text = normalised(text)
        unit = ""
        if not cells.str.contains(_PLAIN).all():
            text, unit = _without_unit(cells, name, table)
        values = _parse_localised(text, name, table, unit)
        _require_numbers(cells, values.is_not_null(), name, table)
    if may_be_rounded(floats := values.to_numpy()):
        for kind in (pl.Int64, pl.UInt64):
            whole = text.cast(kind, strict=False)
            if whole.null_count() == values.null_count():
                return np.ma.masked_array(whole.fill_null(0).to_numpy(), whole.is_null().to_numpy())
    return floats


def parse_levels(text: pl.Series, levels: tuple[str, ...], name: str, table: Table) -> Floats:
    """Return each cell's position among the lower-case `levels`, with NaN where it is missing."""
    cells = normalised(text)
    codes = cells.str.to_lowercase().cast(pl.Enum(levels), strict=False).to_physical()
    _require_numbers(cells, codes.is_not_null(), name, table, " or ".join(map(repr, levels)))
    return codes.cast(pl.Float64).to_numpy()


def numbers_among(text: pl.Series, mark: str | None) -> Floats:
    """Return the numbers in these cells, whatever their units, and NaN for all else."""
    values = text.cast(pl.Float64, strict=False)
    if mark == "," or values.null_count() > text.null_count():
        numerals = split_quantities(normalised(text))["numeral"]
        values = read_with_mark(numerals, mark or ".").fill_null(values)
    return values.to_numpy()


def may_be_rounded(floats: Floats) -> bool:
    """Say whether any value is so large that an integer would have lost digits."""
    return bool(np.fmax.reduce(np.abs(floats), initial=0) >= 2**53)


def _without_unit(cells: pl.Series, name: str, table: Table) -> tuple[pl.Series, str]:
    unit, shares = commonest_unit(parts := split_quantities(cells))
    wanted = f"a number in {unit}, like the others," if unit else "a number"
    _require_numbers(cells, shares, name, table, wanted)
    return parts["numeral"], unit


def _require_numbers(
    cells: pl.Series, read: pl.Series, name: str, table: Table, wanted: str = "a number"
) -> None:
    if len(unread := (cells.is_not_null() & ~read).arg_true()):
        raise DataError(
            f"Column {name!r} holds the text {cells[unread[0]][:60]!r} in "
            f"{table.locate(unread[0])}, where {wanted} is needed. "
            "Correct the cell, or empty it to leave the row out."
        )


def _points_may_mark_thousands(text: pl.Series, table: Table) -> bool:
    """Where nothing shows a file's decimal mark, semicolons raise a doubt; so does 990, 1.200."""
    if table.separator is None or table.decimal_mark:
        return False
    pointed = text.str.contains(".", literal=True)
    if not pointed.any() or table.separator == ";" or pointed.all():
        return pointed.any() and table.separator == ";"
    sizes = text.cast(pl.Float64, strict=False).abs()
    return bool((sizes.filter(~pointed) > 10 * (sizes.filter(pointed).min() or 1)).any())  # type: ignore[operator]


def _parse_localised(text: pl.Series, name: str, table: Table, unit: str) -> pl.Series:
    point, comma = read_with_mark(text, "."), read_with_mark(text, ",")
    two_ways = (point != comma).arg_true()
    mark = table.decimal or sole_mark(point, comma)
    if mark is None and len(two_ways):
        cell = text[two_ways[0]]
        written = "," if "," in cell else "."
        hinted = table.likely_mark
        if unit in _POINT_CURRENCIES and hinted != ",":
            mark = "."
        elif written == "," and hinted:
            mark = hinted
        elif written == "." and hinted != "," and not _points_may_mark_thousands(text, table):
            mark = "."
        else:
            raise DataError(
                f"Column {name!r} holds {cell!r} in {table.locate(two_ways[0])}, where "
                f"{written!r} could mark decimals or thousands. Say which mark is the decimal "
                "one: --decimal , or --decimal . (in Python, senbiki.read(..., decimal=))."
            )
    return {".": point, ",": comma}[mark] if mark else point.fill_null(comma)
