"""Named columns as the user gave them, from a file, a frame or bare arrays."""

import csv
import difflib
import unicodedata
from collections import UserDict
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import NDArray

from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted

if TYPE_CHECKING:
    import polars as pl

MOST_COLUMNS = 20_000

# Text stays a polars series until a verb says whether it wants numbers or labels.
Cells: TypeAlias = "NDArray[Any] | pl.Series"


class LazyColumns(UserDict[str, Any]):
    """Columns by name. One that is given as a `partial` is computed on first access."""

    def __getitem__(self, name: str) -> Cells:
        if isinstance(cells := self.data[name], partial):
            cells = self.data[name] = cells()
        return cells


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of equal length, not yet parsed.

    `decimal` and `dates` are the user's options for text that reads two ways. `lines` holds each
    row's line in the file, and `original` its untouched cells, for writing them back. A block of a
    longer table has the position of its first row as `start`, and the whole table's
    `inferred_mark`. `cells` is the AnnData whose annotations these are, if any.
    """

    columns: dict[str, Cells] | LazyColumns = field(repr=False)
    source: str = "the data"
    notes: tuple[str, ...] = ()
    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None
    lines: NDArray[Any] | None = field(default=None, repr=False)
    original: Any = field(default=None, repr=False)
    start: int = 0
    inferred_mark: str | None = None
    from_text: bool = False
    encoding: str = "utf-8"
    cells: Any = field(default=None, repr=False)
    aside: dict[str, str] = field(default_factory=dict)  # used only when named, and why
    aliases: dict[str, str] = field(default_factory=dict)  # columns by their other, folded names

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def height(self) -> int:
        """The number of rows in all, including any that are not in memory."""
        return len(self)

    def fields(self) -> dict[str, Any]:
        """Return the fields that every kind of table has."""
        return {own.name: getattr(self, own.name) for own in fields(Table)}

    def unused(self, name: str) -> str:
        while name in self.columns:
            name += "_"
        return name

    def find(self, wanted: object) -> str:
        """Return the column that a user means, whatever its letter case."""
        name = str(wanted)
        if name in self.columns:
            return name
        alike = [column for column in self.columns if folded(column) == folded(name)]
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise DataError(f"{name!r} could be any of {quoted(alike)}. Give its exact name.")
        if folded(name) in self.aliases:
            return self.aliases[folded(name)]
        names = {folded(column): column for column in self.columns}
        near = difflib.get_close_matches(folded(name), names, n=1, cutoff=0.5)
        near += [column for column in names if column.startswith(folded(name))]
        hint = f" Did you mean {names[near[0]]!r}?" if near else ""
        raise DataError(
            f"There is no column {name!r} in {self.source}.{hint} "
            f"The columns are {quoted(self.columns)}."
        )

    def locate(self, row: int) -> str:
        """Describe a row as its owner would look it up, for an error message."""
        if self.lines is None or row >= len(self):
            return f"row {self.start + row} (counting from 0)"
        if self.start:
            return f"line {self.lines[row]} of {self.source}"
        return f"data row {row + 1} (line {self.lines[row]} of {self.source})"

    @cached_property
    def decimal_mark(self) -> str | None:
        """The mark that the user named or that the table's own cells prove, if any."""
        from senbiki.tables.decimal_mark import infer_mark

        return self.decimal or self.inferred_mark or infer_mark(self.columns.values())

    @property
    def likely_mark(self) -> str | None:
        """The `decimal_mark`, or else the comma that usually goes with semicolons."""
        return self.decimal_mark or ("," if self.separator == ";" else None)


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def distinct_names(names: list[str]) -> list[str]:
    """Blank names become `column3`, and a repeated `a` becomes `a_2`."""
    taken = set(names)
    result: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = stem = given or f"column{position}"
        copy = 1
        while name in result or (name != given and name in taken):
            copy += 1
            name = f"{stem}_{copy}"
        result[name] = None
    return list(result)


def numbered_names(count: int) -> list[str]:
    return [f"x{j + 1}" for j in range(count)]


def require_rows(count: int, source: str) -> None:
    if not count:
        raise DataError(f"There are no rows in {source}. Give some data.")


def require_few_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise DataError(
            f"The table has {count:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Keep the columns that matter, or their principal components."
        )


def comma_separated(names: str) -> list[str]:
    """Split "A,B" into names; one that holds a comma goes in double quotes."""
    return next(csv.reader([" ".join(names.splitlines())], skipinitialspace=True), [])
