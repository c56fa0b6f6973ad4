"""Rounded values and repeated rows, both of which would otherwise look like peaks."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.core.counter_rng import Purpose, uniform_by_row
from senbiki.core.phrases import counted, quoted

_GLANCE = 2048
_FEW_VALUES = 12
_HARMLESS_REPEATS = 0.02


@dataclass(frozen=True, slots=True, eq=False)
class Ties:
    """A column's distinct values, and the stretch that each tied one stands for."""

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
        """Whether the steps could pass for valleys in a piece of this spread and size.

        Where they could not, spreading would only make the verdict depend on the seed.
        """
        tied = self.counts * (self.counts > 1)
        largest = self.width.max()
        step = largest * np.sqrt(np.average(np.square(self.width / largest), weights=tied))
        return bool(step > sd * min(0.6, 5 / np.sqrt(rows)))

    @property
    def point_mass(self) -> float | None:
        """A limit, such as zero, that holds far more rows than any value near it."""
        for end, near in ((0, slice(1, 6)), (-1, slice(-6, -1))):
            heaped = self.counts[end] > max(10 * self.counts[near].mean(), 0.02 * self.counts.sum())
            if heaped and self.values.size > _FEW_VALUES:
                return float(self.values[end])
        return None


def columns_with_ties(values: Floats) -> Ints:
    glance = np.sort(values[:: max(len(values) // _GLANCE, 1)].T)
    return np.flatnonzero((glance[:, 1:] == glance[:, :-1]).any(axis=1))


def find_ties(column: Floats) -> Ties | None:
    """None if the column is constant, or its ties are too fine to matter."""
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
    """The rows that repeat an earlier one, unless they are few or coarse columns explain them."""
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
    if repeats.max() <= 2 and copies.size <= _HARMLESS_REPEATS * count:
        return none
    by_chance = count * count / 2
    for column in values.T:
        if by_chance < copies.size / 2:
            break
        by_chance *= _chance_of_a_tie(column)
    return none if by_chance >= copies.size / 2 else copies


def _chance_of_a_tie(column: Floats) -> float:
    """Zero for a continuous column, whose neighbouring gaps are seldom alike."""
    values, counts = np.unique(column, return_counts=True)
    if values.size > _FEW_VALUES:
        gaps = np.diff(values)
        alike = np.abs(gaps[1:] - gaps[:-1]) <= 0.2 * (gaps[1:] + gaps[:-1])
        if np.average(alike, weights=counts[1:-1]) < 0.4:
            return 0.0
    return float(np.square(counts / column.size).sum())


def tie_notes(copies: int, steps: Mapping[str, Ties]) -> list[str]:
    notes = []
    if copies:
        notes.append(f"The valley test skips {counted(copies, 'exact repeat')} of other rows.")
    if two_valued := [name for name, column in steps.items() if column.values.size == 2]:
        notes.append(f"A yes/no column alone never makes a split: {quoted(two_valued)}.")
    return notes
