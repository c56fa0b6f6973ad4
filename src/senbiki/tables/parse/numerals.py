"""Text to numbers, with decimal commas and thousands marks."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.tables.parse.spellings import DATE_OR_TIME, NO_NUMBER, NUMERAL
from senbiki.tables.table import Cells, Table

_GLANCE = 1000


def tidied(text: pl.Series) -> pl.Series:
    """Plain digits and signs, and null for every spelling of a missing value."""
    text = text.str.normalize("NFKC").str.strip_chars().str.replace_all("−", "-", literal=True)
    return text.set(text.str.to_lowercase().is_in(NO_NUMBER).fill_null(False), None)


def _reading(text: pl.Series, mark: str) -> pl.Series:
    """Null where a cell is not a number with this decimal mark."""
    cell = pl.first()
    bare = cell.str.replace_all(f"[^0-9eE+{mark}-]", "").str.replace(",", ".", literal=True)
    named = cell.str.contains("(?i)^[+-]?inf(?:inity)?$")
    chosen = pl.when(cell.str.contains(NUMERAL[mark])).then(bare).when(named).then(cell)
    return text.to_frame().select(chosen.cast(pl.Float64, strict=False)).to_series()


def _sole_mark(point: pl.Series, comma: pl.Series) -> str | None:
    only_point = (point.is_not_null() & comma.is_null()).any()
    only_comma = (comma.is_not_null() & point.is_null()).any()
    return None if only_point == only_comma else "." if only_point else ","


def proven_mark(columns: Iterable[Cells]) -> str | None:
    """The decimal mark, if the first rows hold numbers that can be read only one way."""
    heads = [cells.head(_GLANCE) for cells in columns if isinstance(cells, pl.Series)]
    if not heads:
        return None
    text = pl.concat(heads)
    if not text.str.contains(",", literal=True).any():
        return "." if text.str.contains(".", literal=True).any() else None
    return _sole_mark(_reading(text, "."), _reading(text, ","))


def text_kind(text: pl.Series) -> str:
    """What most cells are: "number", "date", "text" or "empty"."""
    head = (text.drop_nulls() if text.has_nulls() else text).slice(0, _GLANCE)
    if 2 * np.count_nonzero(np.isnan(head.cast(pl.Float64, strict=False).to_numpy())) < len(head):
        return "number"
    cells = tidied(text.drop_nulls()).drop_nulls().head(_GLANCE)
    if cells.is_empty():
        return "empty"
    if 2 * cells.str.contains("|".join(NUMERAL.values())).sum() >= len(cells):
        return "number"
    return "date" if 2 * cells.str.contains(DATE_OR_TIME).sum() >= len(cells) else "text"


def parse_numbers(text: pl.Series, name: str, table: Table) -> NDArray[Any]:
    """Floats with NaN for missing cells; masked integers where floats would round them."""
    values = text.cast(pl.Float64, strict=False)
    if values.null_count() > text.null_count() or table.decimal_mark == ",":
        text = tidied(text)
        values = _as_people_write(text, name, table)
    if may_be_rounded(floats := values.to_numpy()):
        for kind in (pl.Int64, pl.UInt64):
            whole = text.cast(kind, strict=False)
            if whole.null_count() == values.null_count():
                return masked(whole)
    return floats


def may_be_rounded(floats: Floats) -> bool:
    """Whether any is so large that a whole number would have lost digits."""
    return bool(np.fmax.reduce(np.abs(floats), initial=0) >= 2**53)


def masked(whole: pl.Series) -> NDArray[Any]:
    return np.ma.masked_array(whole.fill_null(0).to_numpy(), whole.is_null().to_numpy())


def _as_people_write(text: pl.Series, name: str, table: Table) -> pl.Series:
    point, comma = _reading(text, "."), _reading(text, ",")
    two_ways = (point != comma).arg_true()
    mark = table.decimal or _sole_mark(point, comma)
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
