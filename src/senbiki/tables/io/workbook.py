"""Reading Excel and OpenDocument workbooks."""

from dataclasses import replace
from functools import cache

import fastexcel
import numpy as np
import polars as pl

from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted
from senbiki.tables.io.text.body import tabulate
from senbiki.tables.io.text.layout import HEAD_ROWS, find_layout
from senbiki.tables.io.text.options import ReadOptions
from senbiki.tables.io.text.summaries import without_summaries
from senbiki.tables.parse.dates import clock_text
from senbiki.tables.table import Table, folded


def read_workbook(raw: bytes, source: str, options: ReadOptions) -> Table:
    sheet = options.sheet
    wanted = folded(str(sheet))
    try:
        book = fastexcel.read_excel(raw)
        names = [name for name in book.sheet_names if sheet is None or folded(name) == wanted]
        grids = {name: _cells(book, name) for name in names}
    except fastexcel.FastExcelError as error:
        raise DataError(f"{source} is not a whole workbook. Open it and save it again.") from error
    if not grids:
        raise DataError(f"{source} has no sheet {sheet!r}. It has {quoted(book.sheet_names)}.")
    tables = [name for name, grid in grids.items() if _holds_numbers(grid)]
    if len(tables) > 1:
        raise DataError(
            f"{source} has tables on the sheets {quoted(tables)}. "
            "Choose one with --sheet (in Python, senbiki.read(..., sheet=))."
        )
    name = (tables or names)[0]
    grid = grids[name]
    if grid.is_empty():
        raise DataError(f"Sheet {name!r} of {source} is empty. Check that it was saved whole.")
    rows = [[(cell or "").strip() for cell in row] for row in grid.head(HEAD_ROWS).rows()]
    layout = find_layout(rows, options.header, range(1, len(rows) + 1))
    if len(book.sheet_names) > 1:
        layout = replace(layout, notes=(f"Read the sheet {name!r}.", *layout.notes))
    table = tabulate(grid[layout.start :], np.arange(layout.start, len(grid)) + 1, layout, source)
    return table if options.summaries is False else without_summaries(table, layout.numeric)


def _holds_numbers(grid: pl.DataFrame) -> bool:
    numbers = grid.head(HEAD_ROWS).select(pl.all().str.contains("^-?[0-9]").sum())
    return not numbers.is_empty() and max(numbers.row(0)) > 1


def _cells(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    """Return every cell of a sheet as text."""

    @cache
    def cells_as(kind: fastexcel.DType) -> pl.DataFrame:
        return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()

    columns: list[pl.Series] = []
    for words, numbers in zip(cells_as("string"), cells_as("float"), strict=True):
        # As text, fastexcel keeps nine decimals, which turns 1e-12 into 0.
        rounded = (words.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        words = numbers.cast(pl.String).zip_with(rounded, words)
        # A time of day, or a duration, comes as a date counted from the last day of 1899.
        years = words.str.extract("^([0-9]{4})-[0-9-]{5} [0-9:.]+$").cast(pl.Int32)
        if (years <= 1900).any() and (years < 1910).all():
            spans = cells_as("duration").to_series(len(columns))
            words = clock_text(spans, hour_digits=2).zip_with(years.is_not_null(), words)
        columns.append(words.str.replace(" 00:00:00$", "").alias(str(len(columns))))
    return pl.DataFrame(columns)
