"""The rows that directions are fitted on: all of a small table, a seeded part of a large one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.core.counter_rng import Purpose, uniform_by_row
from senbiki.modality.robust import AMPLE_ROWS
from senbiki.modality.ties import copied_rows
from senbiki.tables.passes.chunks import Chunk, Chunked

EVEN_ROWS = 20_000
MOST_VALUES = 10_000_000


class Rows(NamedTuple):
    """Some rows: their values, numbers in the table, pieces, and uniform sampling keys."""

    values: Floats
    rows: Ints
    pieces: Ints
    keys: Floats

    def take(self, at: Ints) -> "Rows":
        return Rows(self.values[at], self.rows[at], self.pieces[at], self.keys[at])


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """Distinct rows in order of their keys. A piece's rows are those with keys below its rate.

    The first `even` rows are an even sample of the table, at `rate`; the rest top up small
    pieces. `sizes` counts each piece's rows in the table, `copies` are the duplicates that were
    set aside, and `repeats` estimates how many times a typical row occurs in the table.
    """

    values: Floats
    rows: Ints
    pieces: Ints
    keys: Floats
    even: int
    rate: float
    piece_rates: Floats
    sizes: Ints
    copies: Rows
    repeats: float
    seed: int

    def part(self, rows: Ints, pieces: Ints) -> "Sample":
        """Return these ascending rows in new pieces, as if they were a whole table."""
        sizes, none = np.r_[np.bincount(pieces), 0], self.copies.take(rows[:0])
        own = self.values[rows], self.rows[rows], pieces, self.keys[rows]
        return Sample(*own, rows.size, 1.0, np.ones(sizes.size), sizes, none, 1.0, self.seed)

    def medians(self, pieces: list[int]) -> Floats:
        """Return each column's median in these pieces: exact if all their rates are 1."""
        rates = np.zeros(self.sizes.size)
        rates[pieces] = self.piece_rates[pieces].min()
        own = [part.values[part.keys < rates[part.pieces]] for part in (self, self.copies)]
        ascending = np.sort(np.concatenate(own).T).T
        return ascending[(len(ascending) - 1) // 2] / 2 + ascending[len(ascending) // 2] / 2


def draw_rows(source: Chunked, seed: int, rates: Callable[[Chunk], Floats]) -> Rows:
    """Draw each row with the chance that `rates` gives it, in one pass."""

    def pick(chunk: Chunk) -> Rows:
        keys = uniform_by_row(chunk.rows, seed, Purpose.SAMPLING)
        picked = np.flatnonzero(keys < rates(chunk))
        return Rows(chunk.matrix(picked), chunk.rows[picked], chunk.labels[picked], keys[picked])

    return Rows(*map(np.concatenate, zip(*source.map(pick), strict=True)))


def draw_sample(source: Chunked, piece_count: int, seed: int) -> Sample:
    # Noise has the label −1, so it takes the last place in arrays indexed by piece.
    sizes = np.roll(source.label_counts(piece_count), -1)
    most = max(MOST_VALUES // source.width, AMPLE_ROWS)
    rate = min(min(EVEN_ROWS, most) / len(source), 1.0)
    quota = min(max(500, 10 * source.width), max(most // piece_count, 50))
    piece_rates = np.clip(quota / np.maximum(sizes, 1), rate, 1.0)
    drawn = draw_rows(source, seed, lambda chunk: piece_rates[chunk.labels])
    copied, order = copied_rows(drawn.values), np.argsort(drawn.keys)
    kept, copies = drawn.take(order[~np.isin(order, copied, kind="table")]), drawn.take(copied)
    repeats = 1 + 2 * np.count_nonzero(copies.keys < rate) / (rate * rate * len(source))
    even = int(np.searchsorted(kept.keys, rate))
    return Sample(*kept, even, rate, piece_rates, sizes, copies, repeats, seed)
