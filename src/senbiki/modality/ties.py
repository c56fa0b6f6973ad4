"""Tied values and duplicate rows, both of which would otherwise look like peaks.

Ties are jittered over the interval that they stand for, and duplicates are counted once.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.core.counter_rng import Purpose, uniform_by_row
from senbiki.core.phrases import counted, quoted

_FEW_VALUES = 12
# Duplicates, or rows at a limit, do no harm up to this share of the rows.
_NEGLIGIBLE = 0.02


@dataclass(frozen=True, slots=True, eq=False)
class Ties:
    """A column's distinct values, and the interval that each tied one stands for."""

    values: Floats
    counts: Ints
    low: Floats
    width: Floats

    def jitter(self, column: Floats, rows: Ints, seed: int, stream: int) -> Floats:
        step = np.minimum(np.searchsorted(self.values, column), self.values.size - 1)
        tied = (self.values[step] == column) & (self.counts[step] > 1)
        uniform = uniform_by_row(rows, seed, Purpose.JITTER, stream)
        return np.where(tied, self.low[step] + self.width[step] * uniform, column)

    def could_show(self, sd: float, rows: int) -> bool:
        """Whether the ties could pass for valleys in a piece of this spread and size.

        Where they could not, jitter would only make the verdict depend on the seed.
        """
        tied = self.counts * (self.counts > 1)
        largest = self.width.max()
        step = largest * np.sqrt(np.average(np.square(self.width / largest), weights=tied))
        return bool(step > sd * min(0.6, 5 / np.sqrt(rows)))

    @property
    def point_mass(self) -> float | None:
        """The limit, such as zero, that holds far more rows than any value near it."""
        for values, counts in ((self.values[::way], self.counts[::way]) for way in (1, -1)):
            heaped = counts[0] > max(10 * counts[1:6].mean(), _NEGLIGIBLE * counts.sum())
            if heaped and values.size > _FEW_VALUES:
                return float(values[0])
        return None


def find_ties(column: Floats) -> Ties | None:
    """Describe a column's ties, or return None if it is constant or they are too few to matter."""
    values, counts = np.unique(column, return_counts=True)
    coarse = values.size < column.size / 2 or counts.max() >= max(3, 0.01 * column.size)
    if values.size < 2 or not coarse:
        return None
    gaps = np.diff(values)
    # Steps that widen towards an end, as those of log counts do, go on widening beyond it.
    ends = gaps[[0, -1]]
    if gaps.size > 1:
        ends = ends * np.clip(ends / gaps[[1, -2]], 1, 2)
    gaps = np.r_[ends[0], gaps, ends[1]]
    return Ties(values, counts, values - gaps[:-1] / 2, (gaps[:-1] + gaps[1:]) / 2)


def copied_rows(values: Floats) -> Ints:
    """Return the rows that repeat an earlier one, unless they are few or due to chance."""
    count, width = values.shape
    none = np.empty(0, dtype=np.int64)
    suspects = np.arange(count)
    for j in range(min(width, 2)):  # a column or two clear most rows at little cost
        _, index, counts = np.unique(values[suspects, j], return_inverse=True, return_counts=True)
        suspects = suspects[counts[index] > 1]
    if not suspects.size:
        return none
    whole_rows = np.ascontiguousarray(values[suspects] + 0.0).view(f"V{8 * width}")[:, 0]
    _, firsts, repeats = np.unique(whole_rows, return_index=True, return_counts=True)
    copies = np.delete(suspects, firsts)
    if repeats.max() <= 2 and copies.size <= _NEGLIGIBLE * count:
        return none
    by_chance = count * count / 2
    for column in values.T:
        if by_chance < copies.size / 2:
            break
        by_chance *= _chance_of_a_tie(column)
    return none if by_chance >= copies.size / 2 else copies


def _chance_of_a_tie(column: Floats) -> float:
    """Return the chance that two rows tie: zero unless the values are few or evenly spaced."""
    values, counts = np.unique(column, return_counts=True)
    if values.size > _FEW_VALUES:
        gaps = np.diff(values)
        alike = np.abs(gaps[1:] - gaps[:-1]) <= 0.2 * (gaps[1:] + gaps[:-1])
        if np.average(alike, weights=counts[1:-1]) < 0.4:
            return 0.0
    return float(np.square(counts / column.size).sum())


def tie_notes(copies: int, ties: Mapping[str, Ties]) -> list[str]:
    notes = []
    if copies:
        notes.append(f"The valley test skips {counted(copies, 'exact repeat')} of other rows.")
    if two_valued := [name for name, column in ties.items() if column.values.size == 2]:
        notes.append(f"A yes/no column alone never makes a split: {quoted(two_valued)}.")
    return notes
