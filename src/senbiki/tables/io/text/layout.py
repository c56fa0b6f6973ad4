"""Finding the table on a sheet: titles, header and units above it, totals and notes below."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import polars as pl

from senbiki.core.errors import DataError, NoRows
from senbiki.core.phrases import counted
from senbiki.tables.spellings import DATE_OR_TIME, NO_NUMBER, NUMERAL
from senbiki.tables.table import Cells, Table, distinct_names, require_few_columns

HEAD_ROWS = 400

Row = list[str]

_NUMBER = re.compile("|".join(NUMERAL.values()))
_DATE = re.compile(DATE_OR_TIME)
_UNIT = re.compile(
    r"[(\[（].*[)\]）]|[%‰-]|°.?|℃|a\.?u\.?|units?|min|sec|hr?s?|days?|years?|deg|rad|ppm|counts?"
    r"|[pnuµμmcdkMG]?(?:m|g|s|V|A|W|N|J|K|L|l|M|Hz|Pa|mol|eV|Ω|ohm|bar|B)(?:\^?[23²³])?(?:/\S+)?"
)
_SUMMARY = re.compile(
    r"(?i)(?:grand )?(?:totals?|sum|summe|gesamt|mean|average|median|sd|st\.? ?dev|合計|平均|計):?"
)


@dataclass(frozen=True)
class Layout:
    """Where a table lies. `names` is None without a header; `start` is the first row of data.

    The segments of a long table all keep the columns that its head has made `known`.
    """

    names: Row | None
    start: int
    width: int
    notes: tuple[str, ...] = ()
    known: frozenset[str] | None = None

    @property
    def columns(self) -> list[str]:
        given = self.names or [""] * self.width
        return distinct_names([unicodedata.normalize("NFC", n).replace("\0", "") for n in given])


def is_value(cell: str) -> bool:
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return bool(_NUMBER.match(cell) or _DATE.match(cell))


def _is_word(cell: str) -> bool:
    return cell.lower() not in NO_NUMBER and not is_value(cell)


def _at(row: Row, columns: list[int]) -> Row:
    return [row[j] if j < len(row) else "" for j in columns]


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def find_layout(rows: list[Row], header: bool | None) -> Layout:
    """Find the header: the last row of words before the first row that reads as data."""
    used = [i for i, row in enumerate(rows) if any(row)]
    if not used:
        return Layout(None, len(rows), 0)
    body = [rows[i] for i in used[len(used) // 2 :][-40:]]
    width = Counter(map(len, body)).most_common(1)[0][0]
    require_few_columns(width)
    numeric = [
        j
        for j, cells in enumerate(zip(*(_at(row, [*range(width)]) for row in body), strict=True))
        if any(map(is_value, cells)) and sum(map(is_value, cells)) >= sum(map(_is_word, cells))
    ]
    first = next((i for i in used if _is_data(rows[i], numeric, width)), None)
    top: int | None
    if first is None:
        top = next((i for i in used if len(rows[i]) >= width), used[0])
    else:
        top = _header_above(rows, [i for i in used if i < first], numeric, body)
    if top is None and first is not None and (header or _names_are_numbers(rows[first], body)):
        top = first
    if top is None or header is False:
        start = min(i for i in (top, first) if i is not None)
        notes = (*_skipped(used, start), "The table has no header; its columns are numbered.")
        return Layout(None, start, width, notes)
    notes = _skipped(used, top)
    if top + 1 < len(rows) and top + 1 != first and _are_units(rows[top + 1]):
        return Layout(rows[top], top + 2, width, (*notes, "A row of units was skipped."))
    return Layout(rows[top], top + 1, width, notes)


def _skipped(used: list[int], start: int) -> tuple[str, ...]:
    above = sum(i < start for i in used)
    return (f"Skipped {counted(above, 'line')} above the table.",) if above else ()


def _is_data(row: Row, numeric: list[int], width: int) -> bool:
    cells = _at(row, numeric)
    return 2 * len(row) > width and any(map(is_value, cells)) and not any(map(_is_word, cells))


def _are_units(row: Row) -> bool:
    cells = [cell for cell in row if cell]
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    return 2 * units >= len(cells) > 0 and not any(map(is_value, cells))


def _header_above(
    rows: list[Row], above: list[int], numeric: list[int], body: list[Row]
) -> int | None:
    labels = {(j, cell) for row in rows[len(rows) // 4 :] for j, cell in enumerate(row) if cell}
    worded = [
        i
        for i in above
        if any(map(_is_word, _at(rows[i], numeric)))
        and len(rows[i]) >= min(2, *map(len, body))
        and (_filled(rows[i]) > 1 or _filled(body[0]) == 1 or not rows[i][0])
    ]
    # A first row with a typo in it is still data: it holds numbers, or labels that recur.
    clean = [
        i
        for i in worded
        if not any(map(is_value, _at(rows[i], numeric)))
        and not any(
            (j, cell) in labels and any(cell in _at(row, [j]) for row in rows[i + 1 :])
            for j, cell in enumerate(rows[i])
            if j not in numeric
        )
    ]
    full = [i for i in worded if _filled(rows[i]) >= max(map(_filled, body)) - 1]
    if not worded:
        return None
    top = ([i for i in clean if i in full] or full[:1] or clean or worded)[-1]
    names_above = top - 1 in worded and _filled(rows[top - 1]) >= _filled(rows[top])
    return top - 1 if names_above and _are_units(rows[top]) else top


def _names_are_numbers(row: Row, body: list[Row]) -> bool:
    """Detect names such as 0, 1, 2 over decimals, or wavelengths beside a label column's name."""
    below = [other for other in body if other is not row]
    whole = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 10]
    if len(whole) < max(2, sum(map(is_value, row))) or whole != sorted(set(whole)) or not below:
        return False
    if whole == list(range(len(whole))):
        columns = [j for j, cell in enumerate(row) if cell.isdecimal()]
        if not any(cell.isdecimal() for other in below for cell in _at(other, columns)):
            return True
    return len(whole) > 2 and any(
        2 * len(values := {_at(other, [j])[0] for other in below}) < len(below)
        and cell not in values
        and all(cell[:3] != value[:3] for value in values)
        and not any(other.isdecimal() for other in below[0])
        for j, cell in enumerate(row)
        if _is_word(cell)
    )


def stripped_cells(cells: pl.Expr) -> pl.Expr:
    return cells.str.strip_chars(" \t\xa0\u3000\x00").replace("", None)


def tabulate(
    grid: pl.DataFrame, layout: Layout, source: str, aligned: bool = False, last: bool = True
) -> Table:
    """Turn the rows of `grid` into named columns of text. Only a `last` segment has a footer."""
    stripped = grid.select(stripped_cells(pl.all()))
    filled = stripped.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    keep = filled > 0
    if layout.width > 1:
        keep &= ~((filled == 1) & stripped.to_series().str.starts_with("#").fill_null(False))
    rows = keep.arg_true()
    footer = _footer_length(stripped, rows, layout.width) if last else 0
    rows = rows.head(len(rows) - footer)
    if rows.is_empty() and layout.known is None:
        raise NoRows(f"There are no rows of data in {source}. Check that it was saved whole.")
    lines = rows.to_numpy() + layout.start + 1
    if len(rows) < len(grid):
        grid, stripped, filled = grid[rows], stripped[rows], filled.gather(rows)

    names = layout.columns
    for extra in stripped[:, len(names) :]:
        if extra.count():
            raise DataError(
                f"Line {lines[extra.is_not_null().arg_true()[0]]} of {source} has more fields than "
                f"the table's {len(names)}. Put quotes around any value that holds the separator, "
                "such as a number with a decimal comma."
            )
    if aligned and len(short := (filled < len(names)).arg_true()):
        raise DataError(
            f"Line {lines[short[0]]} of {source} has fewer fields than the table's {len(names)}, "
            "and spaces do not show which is missing. Write NA in the gap."
        )
    known, named = layout.known, layout.names or names
    if known is None:
        known = frozenset(n for j, n in enumerate(names) if named[j] or stripped[:, j].count())
    kept = {name: j for j, name in enumerate(names) if name in known}
    notes = layout.notes
    if footer:
        notes += (f"Skipped {counted(footer, 'line')} of totals or notes below the table.",)
    columns: dict[str, Cells] = {name: stripped[:, j] for name, j in kept.items()}
    original = pl.DataFrame({name: grid[:, j] for name, j in kept.items()})
    return Table(columns, source, notes, lines=lines, original=original, from_text=True)


def _footer_length(cells: pl.DataFrame, rows: pl.Series, width: int) -> int:
    """Count the last rows that are totals or comments."""
    for count, i in enumerate(rows.tail(20).reverse()):
        row = [(j, cell) for j, cell in enumerate(cells.row(i)) if cell]
        comment = width > 1 and len(row) == 1 and " " in row[0][1] and _is_word(row[0][1])
        markers = row if comment else [(j, cell) for j, cell in row if _SUMMARY.fullmatch(cell)]
        if not any((cells[:, j] == cell).sum() == 1 for j, cell in markers):
            return count
    return 0
