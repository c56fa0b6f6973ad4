"""Reading Excel and OpenDocument workbooks."""

from dataclasses import replace

import fastexcel
import polars as pl

from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted
from senbiki.tables.io.text.layout import HEAD_ROWS, find_layout, tabulate
from senbiki.tables.table import Table, folded


def read_workbook(raw: bytes, source: str, header: bool | None, sheet: str | None) -> Table:
    try:
        book = fastexcel.read_excel(raw)
        names = [name for name in book.sheet_names if folded(name) == folded(sheet or name)]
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
    layout = find_layout(rows, header)
    if len(book.sheet_names) > 1:
        layout = replace(layout, notes=(f"Read the sheet {name!r}.", *layout.notes))
    return tabulate(grid[layout.start :], layout, source, separator=None)


def _holds_numbers(grid: pl.DataFrame) -> bool:
    numbers = grid.head(HEAD_ROWS).select(pl.all().str.contains("^-?[0-9]").sum())
    return not numbers.is_empty() and max(numbers.row(0)) > 1


def _cells(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    """Return every cell of a sheet as text."""
    text = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
    exact = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for words, numbers in zip(text, exact, strict=True):
        # As text, fastexcel keeps nine decimals, which turns 1e-12 into 0.
        rounded = (words.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        words = numbers.cast(pl.String).zip_with(rounded, words)
        columns.append(words.str.replace(r"^1899-12-31 | 00:00:00$", ""))
    return pl.DataFrame(columns)
