"""Factorising a column of group labels into integer codes."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Ints
from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted
from senbiki.tables.spellings import NO_LABEL
from senbiki.tables.table import Cells, Table, folded

NOISE = -1
MISSING = -2
MOST_GROUPS = 1000
MOST_KEYS = 100_000

_WHOLE = re.compile(r"^-?(?:0|[1-9][0-9]{0,14})(?:[.,]0+)?$|^-?[0-9]\.[0-9]{6,}e\+[0-9]+$")


@dataclass(frozen=True, slots=True, eq=False)
class Labels:
    """Each code is NOISE, MISSING or an index into `names`, in order of first appearance."""

    column: str
    names: tuple[Any, ...]
    codes: Ints

    def find(self, wanted: object) -> int:
        for spelling in (lambda label: label, str, lambda label: folded(str(label))):
            found = [i for i, name in enumerate(self.names) if spelling(name) == spelling(wanted)]
            if len(found) == 1:
                return found[0]
        raise DataError(
            f"There is no group {wanted!r} in {self.column!r}. Its groups are {quoted(self.names)}."
        )

    def take(self, rows: Ints) -> "Labels":
        return Labels(self.column, self.names, self.codes[rows])

    def among(self, rows: Ints) -> "Labels":
        """Drop the groups that have none of these rows."""
        present = np.bincount(self.codes[rows] + 2, minlength=len(self.names) + 2)[2:] > 0
        recode = np.r_[MISSING, NOISE, np.where(present, np.cumsum(present) - 1, MISSING)]
        names = tuple(name for name, here in zip(self.names, present, strict=True) if here)
        return Labels(self.column, names, recode[self.codes + 2])

    def lookalikes(self) -> list[list[Any]]:
        """Return the sets of labels that differ only in letter case or spacing."""
        alike: dict[str, list[Any]] = {}
        for name in self.names:
            alike.setdefault(folded(str(name)), []).append(name)
        return [names for names in alike.values() if len(names) > 1]


def as_keys(cells: Cells, column: str) -> Labels:
    """Return labels among which −1 does not mean noise, and which may be many."""
    return as_labels(cells, column, noise=False, most=MOST_KEYS)


def as_labels(cells: Cells, column: str, noise: bool = True, most: int = MOST_GROUPS) -> Labels:
    spellings, index = distinct_cells(cells, column, most)
    return labels_of(spellings, column, noise, most).take(index)


def distinct_cells(cells: Cells, column: str, most: int = MOST_GROUPS) -> tuple[list[Any], Ints]:
    """Return the distinct values as they first appear (None if missing), and each row's index."""
    if isinstance(cells, np.ndarray):
        values, index = _of_array(cells)
    else:
        import polars as pl

        distinct = (text := cells.fill_null("")).unique()
        require_few(len(distinct) // 2, column, most)
        values = distinct.to_list()
        index = text.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int64)
    first = np.full(len(values), index.size)
    np.minimum.at(first, index, np.arange(index.size))
    seen = np.argsort(first)[: np.count_nonzero(first < index.size)]
    require_few((len(seen) - 2) // 2, column, most)
    place: dict[Any, int] = {}
    recode = np.zeros(len(values), dtype=np.int64)
    for i in seen:
        recode[i] = place.setdefault(values[i] if values[i] == values[i] else None, len(place))
    return list(place), recode[index]


def labels_of(
    spellings: Sequence[Any], column: str, noise: bool = True, most: int = MOST_GROUPS
) -> Labels:
    """Return labels with one code for each of a column's distinct values."""
    names: dict[Any, int] = {}
    codes = []
    for value in _normalised(spellings) if str in map(type, spellings) else spellings:
        if value is None or (noise and value in (NOISE, "-1")):
            codes.append(MISSING if value is None else NOISE)
        else:
            whole = isinstance(value, float) and value.is_integer()
            codes.append(names.setdefault(int(value) if whole else value, len(names)))
    require_few(len(names), column, most)
    return Labels(column, tuple(names), np.array(codes, dtype=np.int64))


@dataclass(frozen=True, slots=True, eq=False)
class Codebook:
    """Maps every value of a whole column to its code, so that all blocks are coded alike."""

    column: str
    codes: Mapping[Any, int]

    def __call__(self, block: Table) -> Ints:
        spellings, index = distinct_cells(block.columns[self.column], self.column, MOST_KEYS)
        return np.array([self.codes.get(value, MISSING) for value in spellings])[index]


def require_few(count: int, column: str, most: int = MOST_GROUPS) -> None:
    if count > most:
        raise DataError(
            f"{column!r} holds more than {most:,} different labels, which is the limit. "
            "Name the column that holds each row's group."
        )


def _of_array(cells: NDArray[Any]) -> tuple[list[Any], Ints]:
    """Return a list that includes every value, and each row's index in it."""
    if np.ma.isMaskedArray(cells):
        values, index = _of_array(np.ma.getdata(cells))
        return [*values, None], np.where(np.ma.getmaskarray(cells), len(values), index)
    if cells.dtype.kind == "i" and cells.size:
        least, most = int(cells.min()), int(cells.max())
        if most - least <= 10 * MOST_GROUPS:  # no sort needed
            return list(range(least, most + 1)), cells.astype(np.int64) - least
    distinct, index = np.unique(cells, return_inverse=True)
    if cells.dtype.kind in "Mm":
        return [None if np.isnat(time) else str(time) for time in distinct], index
    return distinct.tolist(), index


def _normalised(spellings: Sequence[Any]) -> list[Any]:
    words = ["" if v is None else unicodedata.normalize("NFC", str(v)).strip() for v in spellings]
    known = [None if word.lower() in NO_LABEL else word for word in words]
    # 3 and 3.0 are one label; 03, 3.1 and 3.10 are names.
    if all(_WHOLE.search(word) for word in filter(None, known)):
        return [word and float(word.replace(",", ".")) for word in known]
    return known
