"""The rows that directions are fitted on: all of a small table, a seeded part of a large one."""

from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.core.counter_rng import Purpose, uniform_by_row
from senbiki.modality.ties import copied_rows
from senbiki.tables.passes.chunks import Chunk, Chunked

EVEN_ROWS = 20_000
_MOST_CELLS = 10_000_000


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """Rows in order of `keys`, which are uniform; a piece's rows are those below its rate.

    The first `even` rows are an even sample of the table, at `rate`; the rest top up small
    pieces. `sizes` counts each piece's rows in the table, and `repeats` estimates how many times
    a typical row occurs there.
    """

    values: Floats
    rows: Ints
    pieces: Ints
    keys: Floats
    even: int
    rate: float
    piece_rates: Floats
    sizes: Ints
    copies: int
    repeats: float

    def part(self, rows: Ints, pieces: Ints) -> "Sample":
        """These ascending rows in new pieces, as if they were a whole table."""
        sizes = np.r_[np.bincount(pieces), 0]
        own = self.values[rows], self.rows[rows], pieces, self.keys[rows]
        return Sample(*own, rows.size, 1.0, np.ones(sizes.size), sizes, 0, 1.0)


def draw_sample(source: Chunked, piece_count: int, seed: int) -> Sample:
    # Noise has the label −1, so it takes the last place in arrays indexed by piece.
    sizes = np.roll(source.label_counts(piece_count), -1)
    most = max(_MOST_CELLS // source.width, 2000)
    rate = min(min(EVEN_ROWS, most) / len(source), 1.0)
    quota = min(max(500, 10 * source.width), max(most // piece_count, 50))
    piece_rates = np.clip(quota / np.maximum(sizes, 1), rate, 1.0)

    def pick(chunk: Chunk) -> tuple[Floats, Ints, Ints, Floats]:
        rows, labels = chunk.rows, chunk.labels
        keys = uniform_by_row(rows, seed, Purpose.SAMPLING)
        picked = np.flatnonzero(keys < piece_rates[labels])
        return chunk.matrix(picked), rows[picked], labels[picked], keys[picked]

    values, rows, pieces, keys = map(np.concatenate, zip(*source.map(pick), strict=True))
    copies = copied_rows(values)
    repeats = 1 + 2 * np.count_nonzero(keys[copies] < rate) / (rate * rate * len(source))
    kept = np.delete(np.arange(rows.size), copies)
    kept = kept[np.argsort(keys[kept])]
    even = int(np.searchsorted(keys[kept], rate))
    parts = values[kept], rows[kept], pieces[kept], keys[kept]
    return Sample(*parts, even, rate, piece_rates, sizes, copies.size, repeats)
