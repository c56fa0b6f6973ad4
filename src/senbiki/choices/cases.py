"""Sorting rows into cases, each with exactly one chosen candidate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints
from senbiki.core.errors import DataError
from senbiki.core.phrases import counted
from senbiki.tables.spellings import NO_LABEL
from senbiki.tables.table import Cells


def key_codes(cells: Cells) -> Ints:
    """Return integer codes that are equal for equal cells, and −1 for a missing one."""
    if not isinstance(cells, np.ndarray):
        text = cells.str.strip_chars()
        text = text.set(text.str.to_lowercase().is_in(NO_LABEL).fill_null(False), None)
        return text.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
    values = np.ma.getdata(cells)
    if (values[1:] >= values[:-1]).all():
        numbers = np.r_[0, np.cumsum(values[1:] != values[:-1])][: values.size]
    else:
        numbers = np.unique(values, return_inverse=True)[1]
    return np.where(np.ma.getmaskarray(cells) | (values != values), -1, numbers)


def runs(numbers: Ints) -> tuple[Ints, Ints]:
    """Return the order that brings equal numbers together, and the boundaries of their runs."""
    order = np.argsort(numbers, kind="stable")
    return order, np.r_[0, np.flatnonzero(np.diff(numbers[order])) + 1, numbers.size]


@dataclass(frozen=True, slots=True, eq=False)
class Cases:
    """Case c offers the input `rows[ends[c]:ends[c + 1]]`, of which the first was chosen."""

    rows: Ints
    ends: Ints
    subjects: Ints | None
    dropped: Ints
    missing: dict[str, int]


def sort_cases(
    case: Ints,
    chosen: Floats,
    offered: Bools,
    subject: Ints | None,
    masks: Mapping[str, Bools],
    describe: Callable[[int], str],
) -> Cases:
    """Group the rows by case, and drop each case that has a missing value.

    `masks` marks each column's missing values, and `describe` names the case of a row.
    """
    if subject is not None:
        highest = np.full(case.max() + 1, -1)
        np.maximum.at(highest, case, subject)
        if ((subject >= 0) & (subject != highest[case])).any():  # subjects reuse case numbers
            case = np.unique(case * (subject.max() + 2) + subject + 1, return_inverse=True)[1]
    if (wrong := np.flatnonzero((chosen == 1) & ~offered)).size:
        raise DataError(
            f"In {describe(wrong[0])} the chosen row was not available. Correct one of them."
        )
    masks = {name: mask & offered for name, mask in masks.items() if (mask & offered).any()}
    incomplete = np.zeros(case.max() + 1, dtype=bool)
    for mask in masks.values():
        incomplete[case[mask]] = True
    dropped = incomplete[case]
    counts = np.bincount(case, chosen == 1)[case]
    if (wrong := np.flatnonzero((counts != 1) & ~dropped)).size:
        count = int(counts[wrong[0]])
        found = counted(count, "chosen row") if count else "no chosen row"
        others = np.unique(case[wrong]).size - 1
        raise DataError(
            f"There {'are' if count else 'is'} {found} in {describe(wrong[0])}"
            f"{f', and the wrong number in {others:,} more' * bool(others)}. Mark exactly one in "
            "each case, or leave the case out."
        )
    rows = np.flatnonzero(offered & ~dropped)
    if not rows.size:
        raise DataError(
            "Every case has a missing value. Leave out the columns that are mostly empty."
        )
    order, ends = runs(case[rows])
    rows = rows[order]
    places = np.flatnonzero(chosen[rows] == 1)
    rows[places], rows[ends[:-1]] = rows[ends[:-1]], rows[places]
    subjects = None if subject is None else key_codes(subject[rows[ends[:-1]]])
    missing = {name: int(mask.sum()) for name, mask in masks.items()}
    return Cases(rows, ends, subjects, np.flatnonzero(dropped), missing)
