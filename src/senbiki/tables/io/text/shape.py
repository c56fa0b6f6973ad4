"""What a table's rows look like: how many fields they have, and which of those hold values."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from senbiki.tables.spellings import DATE_OR_TIME, NO_NUMBER, PLURAL, QUANTITY, SAME_CHARACTERS
from senbiki.tables.table import require_few_columns

Row = list[str]

# A cell's form is one of these, or else the unit of the number in it.
MISSING, PLAIN, DATE, WORD = "(missing)", "(plain)", "(date)", "(word)"

_QUANTITY, _DATE = re.compile(QUANTITY), re.compile(DATE_OR_TIME)
_SAME_CHARACTERS = str.maketrans(SAME_CHARACTERS)
_SAMPLED_ROWS, _SAMPLED_CELLS = 40, 40_000


@lru_cache(maxsize=4096)
def form_of(cell: str) -> str:
    cell = (cell if cell.isascii() else cell.translate(_SAME_CHARACTERS)).strip()
    if cell.lower() in NO_NUMBER:
        return MISSING
    if _DATE.match(cell):
        return DATE
    if len(cell) > 400 or not (found := _QUANTITY.match(cell)):
        return WORD
    return re.sub(PLURAL, r"\1", (found["currency"] + found["unit"]).strip()) or PLAIN


def is_value(cell: str) -> bool:
    """Say whether a cell is a date or a number with no unit, which a name can hardly be."""
    return form_of(cell) in (PLAIN, DATE)


def cell_at(row: Row, j: int) -> str:
    return row[j] if j < len(row) else ""


def typical_rows(rows: list[Row]) -> list[Row]:
    """Return some of the later rows, which titles and headers are not among."""
    rows = [row for row in rows if any(row)]
    most = min(_SAMPLED_ROWS, max(_SAMPLED_CELLS // len(rows[-1]), 3)) if rows else 0
    return rows[len(rows) // 2 :][-most:]


@dataclass(frozen=True, slots=True)
class Shape:
    """`forms` has the form of each column that holds values, by its position."""

    width: int
    forms: Mapping[int, str]

    @classmethod
    def of(cls, body: list[Row]) -> "Shape":
        width = Counter(map(len, body)).most_common(1)[0][0] if body else 0
        require_few_columns(width)
        forms = {}
        for j in range(width):
            counts = Counter(form_of(cell_at(row, j)) for row in body)
            words, _ = counts.pop(WORD, 0), counts.pop(MISSING, 0)
            form, count = counts.most_common(1)[0] if counts else (WORD, 0)
            if count >= max(words + counts.total() - count - counts[PLAIN] * (form != PLAIN), 1):
                forms[j] = form
        return cls(width, forms)

    def values(self, row: Row) -> Row:
        """Return the cells that are values, in the columns that hold values."""
        return [cell for cell, form, own in self._cells(row) if form in (own, PLAIN, DATE)]

    def words(self, row: Row) -> Row:
        """Return the cells that are neither values nor missing, in those same columns."""
        cells = self._cells(row)
        return [cell for cell, form, own in cells if form not in (own, PLAIN, DATE, MISSING)]

    def fits(self, row: Row) -> bool:
        """Say whether a line, read by itself, looks like a whole row."""
        has_values = bool(self.values(row)) or not self.forms
        return len(row) >= self.width and has_values and not self.words(row)

    def _cells(self, row: Row) -> list[tuple[str, str, str]]:
        return [(row[j], form_of(row[j]), own) for j, own in self.forms.items() if j < len(row)]
