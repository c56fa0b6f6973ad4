"""Finding where a table begins on a sheet: below its titles, its header and its units."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from senbiki.core.phrases import listed
from senbiki.tables.io.text.shape import (
    DATE,
    WORD,
    Row,
    Shape,
    cell_at,
    form_of,
    is_value,
    typical_rows,
)
from senbiki.tables.spellings import UNMEASURED
from senbiki.tables.table import distinct_names

HEAD_ROWS = 400
COMMENT = "^(?:#[ #]|#$|```)"

_UNIT = re.compile(
    r"[(\[（].*[)\]）]|[%‰-]|°.?|℃|a\.?u\.?|units?|min|sec|hr?s?|days?|years?|deg|rad|ppm|counts?"
    r"|[pnuµμmcdkMG]?(?:m|g|s|V|A|W|N|J|K|L|l|M|Hz|Pa|mol|eV|Ω|ohm|bar|B)(?:\^?[23²³])?(?:/\S+)?"
)
_UNMEASURED = re.compile(UNMEASURED)
_YEARS = range(1800, 2101)


@dataclass(frozen=True)
class Layout:
    """Where a table lies. `names` is None without a header; `start` lines precede the data.

    The segments of a long table all keep the columns that its head has made `known`.
    """

    names: Row | None
    start: int
    shape: Shape
    notes: tuple[str, ...] = ()
    known: frozenset[str] | None = None

    @property
    def columns(self) -> list[str]:
        given = self.names or [""] * self.shape.width
        return distinct_names([unicodedata.normalize("NFC", n).replace("\0", "") for n in given])

    @property
    def numeric(self) -> list[str]:
        forms = self.shape.forms
        return [name for j, name in enumerate(self.columns) if forms.get(j, DATE) != DATE]


def lines_phrase(lines: Iterable[int]) -> str:
    """Name ascending line numbers, as in "lines 2–4, 9"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(lines), lambda p: p[1] - p[0])]
    spans = [f"{run[0]}" + f"–{run[-1]}" * (len(run) > 1) for run in runs]
    return f"line{'s' * (sum(map(len, runs)) > 1)} {listed(spans, 20)}"


def is_comment(row: Row, shape: Shape, usual: bool = False) -> bool:
    """Say whether a line is a comment. It is a row if it has values after a label such as "# 3".

    Where it is `usual` for rows to begin with #, the label need not be a number.
    """
    label = row[0].lstrip("# `") if row else ""
    if not row or not re.match(COMMENT if any(row[1:]) or shape.width < 2 else "#|```", row[0]):
        return False
    is_label = is_value(label) or row[0].startswith("###") * (not label) or (usual and label)
    rest = ["", *row[1:]]
    return not (
        is_label and shape.values(rest) and not shape.words(rest) and len(row) <= shape.width + 1
    )


def find_layout(rows: list[Row], header: bool | None, ends: Sequence[int]) -> Layout:
    """Find the header: the last row of words before the first row that reads as data.

    Each of the `rows` ends on the line in `ends`.
    """
    given, rows = rows, without_comments(rows)
    used = [i for i, row in enumerate(rows) if any(row)]
    shape = Shape.of(body := typical_rows(rows))
    if not used:
        return Layout(None, ends[-1] if ends else 0, shape)
    first = next((i for i in used if _is_data(rows[i], shape)), None)
    top: int | None
    if first is None:
        top = next((i for i in used if len(rows[i]) >= shape.width), used[0])
    else:
        top = _header_above(rows, [i for i in used if i < first], shape, body)
        if top is None or 2 * _filled(rows[top]) <= _filled(rows[first]):
            below = [row for row in rows[first + 1 : first + 50] if any(row)]
            forced = header and top is None
            top = first if forced or _names_are_numbers(rows[first], below, shape) else top
    names = None if top is None else rows[top]
    if top is None and header is None:
        top, names = _header_in_comment(given[:first], shape)
    begins = [1, *(end + 1 for end in ends)]
    start = min(i for i in (top, first) if i is not None)
    above = [begins[i] for i in range(start) if any(given[i])]
    notes = [f"Skipped {lines_phrase(above)}, above the table."] * bool(above)
    if top is None or header is False:
        notes.append("The table has no header; its columns are numbered.")
        return Layout(None, begins[start] - 1, shape, tuple(notes))
    if top + 1 < len(rows) and top + 1 != first and _are_units(rows[top + 1]):
        top += 1
        notes.append(f"Skipped line {begins[top]}, a row of units.")
    return Layout(names, ends[top], shape, tuple(notes))


def without_comments(rows: list[Row]) -> list[Row]:
    """Blank the rows that begin like comments, unless most rows with values do."""
    marked = [bool(row and re.match(COMMENT, row[0])) for row in rows]
    if not any(marked):
        return rows
    valued = [mark for row, mark in zip(rows, marked, strict=True) if any(map(is_value, row[:9]))]
    usual = 2 * sum(valued) > len(valued)
    shape = Shape.of(
        typical_rows([r for r, mark in zip(rows, marked, strict=True) if usual or not mark])
    )
    return [
        [] if mark and (not usual or is_comment(row, shape, usual)) else row
        for row, mark in zip(rows, marked, strict=True)
    ]


def _header_in_comment(above: list[Row], shape: Shape) -> tuple[int | None, Row | None]:
    """Take the header from a comment, where NumPy among others writes it."""
    for i, row in reversed(list(enumerate(above))):
        if row and re.match(COMMENT, row[0]):
            names = [*filter(None, [row[0].lstrip("# `")]), *row[1:]]
            if len(names) == shape.width and not any(map(is_value, names)):
                return i, names
    return None, None


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_data(row: Row, shape: Shape) -> bool:
    return 2 * len(row) > shape.width and bool(shape.values(row)) and not shape.words(row)


def _are_units(row: Row) -> bool:
    cells = [cell for cell in row if cell]
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    return 2 * units >= len(cells) > 0 and not any(map(is_value, cells))


def _header_above(rows: list[Row], above: list[int], shape: Shape, body: list[Row]) -> int | None:
    worded = [
        i
        for i in above
        if shape.words(rows[i])
        and len(rows[i]) >= min(2, *map(len, body))
        and (_filled(rows[i]) > 1 or _filled(body[0]) == 1 or not rows[i][0])
    ]
    if not worded:
        return None
    clean = [i for i in worded if not _is_data_with_words(rows[i], rows[i + 1 :], shape)]
    full = [i for i in worded if _filled(rows[i]) >= max(map(_filled, body)) - 1]
    top = ([i for i in clean if i in full] or full[:1] or clean or worded)[-1]
    names_above = top - 1 in worded and _filled(rows[top - 1]) >= _filled(rows[top])
    return top - 1 if names_above and _are_units(rows[top]) else top


def _is_data_with_words(row: Row, below: list[Row], shape: Shape) -> bool:
    """A first row with a typo or an ND in it holds values too, or is labelled like the others."""
    words = shape.words(row)
    if (
        shape.values(row)
        or any(map(_UNMEASURED.fullmatch, words))
        or len(words) > 1 == len({*words})
    ):
        return True
    data = [other for other in below if shape.values(other)]
    return any(
        pattern_of(cell) in {pattern_of(cell_at(other, j)) for other in data}
        for j, cell in enumerate(row)
        if cell and j not in shape.forms
    )


def pattern_of(label: str) -> str:
    """Return what S1 and S12 have in common."""
    return re.sub("[0-9]+", "0", label)


def _names_are_numbers(row: Row, below: list[Row], shape: Shape) -> bool:
    """Detect a header of years, wavelengths, doses, or the column numbers of a plate or a frame."""
    columns = [j for j in shape.forms if _number(cell_at(row, j)) is not None]
    if len(columns) < max(2, len(shape.values(row))) or not below:
        return False
    names = [_number(row[j]) or 0.0 for j in columns]
    grid = [[_number(cell_at(other, j)) for j in columns] for other in below]
    data = [[v for v in column if v is not None] for column in zip(*grid, strict=True)]
    steps = [b - a for a, b in pairwise(names)]
    in_order = min(steps) > 0 or max(steps) < 0
    unlike = all(
        _is_unlike(row[j], name, [cell_at(other, j) for other in below], own)
        for j, name, own in zip(columns, names, data, strict=True)
    )
    if not row[0] and all(other[0] for other in below):  # the corner of a two-way table
        return unlike or (in_order and len(names) > 2)
    if not in_order:
        return False
    every = [v for own in data for v in own]
    if all(name in _YEARS for name in names) and 2 * sum(v in _YEARS for v in every) < len(every):
        return True
    # A column that runs on from this row in order is an x, and this is its first value.
    if any(len(own) > 2 and _is_even([name, *own]) for name, own in zip(names, data, strict=True)):
        return False
    even = _is_even(names) and not any(len(own) > 2 and _is_even(own) for own in grid)
    labels = [
        (cell, [cell_at(o, j) for o in below])
        for j, cell in enumerate(row)
        if j not in shape.forms and form_of(cell) == WORD
    ]
    odd_label = any(_is_odd_label(*pair) for pair in labels)
    if len(names) == 2:
        return unlike and (names == [0, 1] or odd_label)
    return (even and (unlike or odd_label or len(names) > 4)) or (unlike and bool(labels))


def _number(cell: str) -> float | None:
    plain = len(cell) < 20 and re.fullmatch("-?[0-9]+(?:[.,][0-9]+)?", cell)
    return float(cell.replace(",", ".")) if plain else None


def _is_even(values: Sequence[float | None]) -> bool:
    steps = {None if a is None or b is None else round(b - a, 9) for a, b in pairwise(values)}
    return len(steps) == 1 and bool(steps.pop())


def _is_unlike(cell: str, value: float, cells: Row, values: list[float]) -> bool:
    """Say whether a number is whole above a column of decimals, or far outside its range."""
    if cell.isdecimal() and not any(other.lstrip("-").isdecimal() for other in cells):
        return True
    low, high = min(values, default=value), max(values, default=value)
    return len(values) > 2 and not 2 * low - high <= value <= 2 * high - low


def _is_odd_label(cell: str, others: Row) -> bool:
    """Say whether a cell breaks a column of a few categories, or of numbered labels."""
    patterns = set(map(pattern_of, others))
    return (
        2 * len(patterns) < len(others)
        and all(cell[:3] != own[:3] for own in patterns)
        and pattern_of(cell) not in patterns
    )
