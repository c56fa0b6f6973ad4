"""Reading numerals with a decimal point or a decimal comma, and inferring which a table uses."""

from collections.abc import Iterable

import polars as pl

from senbiki.tables.spellings import INFINITY, NUMERAL

# Kinds of columns and the decimal mark are inferred from this many cells of each column.
SAMPLE_ROWS = 1000


def read_with_mark(text: pl.Series, mark: str) -> pl.Series:
    """Return floats, with null where a cell is not a number with this decimal mark."""
    cell = pl.first()
    bare = cell.str.replace_all(f"[^0-9eE+{mark}-]", "").str.replace(",", ".", literal=True)
    named = cell.str.contains(INFINITY)
    chosen = pl.when(cell.str.contains(NUMERAL[mark])).then(bare).when(named).then(cell)
    return text.to_frame().select(chosen.cast(pl.Float64, strict=False)).to_series()


def sole_mark(point: pl.Series, comma: pl.Series) -> str | None:
    """Given both readings, return the mark that alone reads some cells, if only one does."""
    only_point = (point.is_not_null() & comma.is_null()).any()
    only_comma = (comma.is_not_null() & point.is_null()).any()
    return None if only_point == only_comma else "." if only_point else ","


def infer_mark(columns: Iterable[object]) -> str | None:
    """Return the decimal mark, if the first rows hold numbers that can be read only one way."""
    heads = [cells.head(SAMPLE_ROWS) for cells in columns if isinstance(cells, pl.Series)]
    if not heads:
        return None
    text = pl.concat(heads)
    if not text.str.contains(",", literal=True).any():
        pointed = text.filter(text.str.contains(".", literal=True)).head(100 * SAMPLE_ROWS)
        only_point = pointed.str.contains(NUMERAL["."]) & ~pointed.str.contains(NUMERAL[","])
        return "." if only_point.any() else None
    return sole_mark(read_with_mark(text, "."), read_with_mark(text, ","))
