"""Turning the lines below a header into columns, and naming each line that is not a row."""

import operator
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from senbiki.core.arrays import Ints
from senbiki.core.errors import DataError, NoRows
from senbiki.tables.io.text.layout import Layout, is_comment, lines_phrase
from senbiki.tables.io.text.shape import Row, Shape
from senbiki.tables.table import Cells, Table

PADDING = " \t\xa0\u3000\x00"
_MOST_REMARKS = 20


def stripped(cells: pl.DataFrame, padding: str = PADDING) -> pl.DataFrame:
    """Strip text of `padding`, and make it null if empty. A check first is far quicker."""
    text = pl.col(pl.String)
    tests = [
        test(space) for space in padding for test in (text.str.starts_with, text.str.ends_with)
    ]
    untidy = cells.select(reduce(operator.or_, tests, text == "").any())
    names = [column.name for column in untidy if column[0]]
    return cells.with_columns(pl.col(names).str.strip_chars(PADDING).replace("", None))


def tabulate(
    grid: pl.DataFrame,
    lines: Ints,
    layout: Layout,
    source: str,
    *,
    padding: str = PADDING,
    aligned: bool = False,
    last: bool = True,
) -> Table:
    """Name the columns of `grid`, whose rows begin on these `lines`.

    Cells may have the `padding` around them. Only the `last` segment of a file can end in remarks.
    """
    cells = stripped(grid, padding)
    keep = np.ones(len(cells), dtype=bool)
    if cells.to_series().has_nulls():
        keep = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_numpy()[:, 0].copy()
    comments = _comments(cells, layout.shape)
    keep[comments] = False
    remarks = _remarks(cells, np.flatnonzero(keep), layout.shape) if last else []
    keep[remarks] = False
    skipped = {"marked as comments": comments, "below the table": remarks}
    notes = [f"Skipped {lines_phrase(lines[at])}, {why}." for why, at in skipped.items() if at]
    if not keep.any() and layout.known is None:
        raise NoRows(f"There are no rows of data in {source}. Check that it was saved whole.")
    if not keep.all():
        grid, cells, lines = grid.filter(keep), cells.filter(keep), lines[keep]

    names, columns = layout.columns, cells.get_columns()
    _require_width(cells, lines, len(names), source, aligned)
    known, named = layout.known, layout.names or names
    if known is None:
        known = frozenset(n for j, n in enumerate(names) if named[j] or columns[j].count())
    kept = {name: j for j, name in enumerate(names) if name in known}
    found: dict[str, Cells] = {name: columns[j] for name, j in kept.items()}
    original = pl.DataFrame({name: grid.to_series(j) for name, j in kept.items()})
    return Table(
        found, source, (*layout.notes, *notes), lines=lines, original=original, from_text=True
    )


def without_rows(table: Table, rows: list[int], why: str) -> Table:
    """Leave some rows out of a table that `tabulate` made, with a note that names their lines."""
    if not rows:
        return table
    assert table.lines is not None and table.original is not None
    keep = pl.repeat(True, len(table), eager=True).scatter(rows, False)
    return replace(
        table,
        columns={name: pl.Series(cells).filter(keep) for name, cells in table.columns.items()},
        notes=(*table.notes, f"Skipped {lines_phrase(table.lines[rows])}, {why}."),
        lines=np.delete(table.lines, rows),
        original=table.original.filter(keep),
    )


def _trimmed(row: tuple[str | None, ...]) -> Row:
    cells = [cell or "" for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _comments(cells: pl.DataFrame, shape: Shape) -> list[int]:
    first = cells.to_series()
    marked = (first.str.starts_with("#") | first.str.starts_with("```")).arg_true()
    usual = 2 * len(marked) > first.count()
    rows = zip(marked, map(_trimmed, cells[marked].iter_rows()), strict=True) if len(marked) else ()
    return [i for i, row in rows if is_comment(row, shape, usual)]


def _remarks(cells: pl.DataFrame, rows: Ints, shape: Shape) -> list[int]:
    """Return the last rows, if they are short, and begin with a sentence or a word for a number."""
    found: list[int] = []
    for i in reversed(rows[-_MOST_REMARKS:].tolist()):
        row = _trimmed(cells.row(i))
        words = [cell for cell in row if cell]
        is_short = len(words) < shape.width and (len(words) == 1 or bool(shape.forms))
        is_sentence = bool(words) and " " in words[0] and not shape.values(row)
        if not (is_short and (is_sentence or shape.words(row[:1]))):
            break
        if not shape.words(row) and (cells.to_series(row.index(words[0])) == words[0]).sum() > 1:
            break
        found.insert(0, i)
    return found if len(found) < len(rows) else []


def _require_width(
    cells: pl.DataFrame, lines: Ints, width: int, source: str, aligned: bool
) -> None:
    for extra in cells[:, width:]:
        if extra.count():
            raise DataError(
                f"Line {lines[extra.is_not_null().arg_true()[0]]} of {source} has more fields than "
                f"the table's {width}. Put quotes around any value that holds the separator, "
                "such as a number with a decimal comma."
            )
    if aligned and (short := cells.to_series(width - 1).is_null()).any():
        raise DataError(
            f"Line {lines[short.arg_true()[0]]} of {source} has fewer fields than the table's "
            f"{width}, and spaces do not show which is missing. Write NA in the gap."
        )
