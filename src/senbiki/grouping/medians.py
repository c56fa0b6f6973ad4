"""Each group's exact medians, without holding the table.

The sample brackets each median; a pass counts the values below the bracket and keeps those in it.
Where they are too many, it keeps a share of them, which brackets the median more closely.
"""

from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Bools, Floats, Ints
from senbiki.core.counter_rng import Purpose, uniform_by_row
from senbiki.core.kernel import kernel
from senbiki.core.threads import in_threads
from senbiki.grouping.prepare.prepared import Group, PreparedData
from senbiki.tables.passes.chunks import Chunk
from senbiki.tables.passes.scheduler import PassScheduler

_BRACKET_ERRORS = 4.5
_MOST_SORTED = 4000
_FEWEST_THINNED = 400


@dataclass(slots=True)
class _Sifted:
    """A cell is one column of one group. `counts` are as in `_sift`.

    Each chunk leaves a run: its kept values in order of cell, those cells, and where each starts.
    """

    counts: Ints
    runs: list[tuple[Floats, Ints, Ints]]

    def absorb(self, other: "_Sifted") -> "_Sifted":
        self.counts += other.counts
        self.runs += other.runs
        return self

    def kept(self, cells: range) -> list[Floats]:
        """A few cells at a time, so that the kept values are never all copied at once."""
        sizes = self.counts[4].ravel()[cells]
        ends = np.cumsum(sizes)
        inside, places = np.empty(ends[-1]), ends - sizes
        for values, own, starts in self.runs:
            _append(values, own - cells.start, starts, places, inside)
        return [np.sort(values) for values in np.split(inside, ends[:-1])]


def group_medians(
    prepared: PreparedData, groups: list[Group], group_of_piece: Ints, scheduler: PassScheduler
) -> Floats:
    """Groups by columns; NaN while a pass is put off. `group_of_piece` ends with −1, for noise."""
    sizes = np.array([prepared.size(group) for group in groups])
    glances = [prepared.sample.values[prepared.rows_of(group, _MOST_SORTED)] for group in groups]
    if all(len(glance) == size for glance, size in zip(glances, sizes, strict=True)):
        return np.array([np.median(glance, axis=0) for glance in glances])
    low, high, shares = np.array([_first_bracket(g) for g in glances]).swapaxes(0, 1).copy()
    expected = shares * sizes[:, None]
    for turn in count():
        rates = _rates(expected, prepared.source.spare_values)
        sift = partial(_sift_chunk, group_of_piece, low, high, rates, turn)
        if (sifted := scheduler.fold((tuple(groups), turn), sift, _Sifted.absorb)) is None:
            return np.full(low.shape, np.nan)
        low, high, expected = _narrowed(sifted, sizes, low, high)
        if not expected.any():
            break
    return low / 2 + high / 2


def _first_bracket(glance: Floats) -> Floats:
    """For each column: its ends, and the share of the values that lie between them."""
    rows, width = glance.shape
    rank = int(rows / 2 - _BRACKET_ERRORS * np.sqrt(rows) / 2) - 1
    if rank < 0:
        return np.outer([-np.inf, np.inf, 1], np.ones(width))
    low, high = np.sort(glance.T).T[[rank, rows - 1 - rank]]
    return np.array([low, high, np.full(width, 1 - 2 * rank / rows)])


def _rates(expected: Floats, spare: float) -> Floats:
    """The share of each group's rows whose values are kept."""
    if expected.sum() <= spare:
        return np.ones(len(expected))
    quota = max(spare / 4 / expected.size, _FEWEST_THINNED)
    return np.minimum(quota / np.maximum(expected.max(axis=1), 1), 1)


def _sift_chunk(
    group_of_piece: Ints, low: Floats, high: Floats, rates: Floats, turn: int, chunk: Chunk
) -> _Sifted:
    block, groups = chunk.matrix(), group_of_piece[chunk.labels]
    keeps = uniform_by_row(chunk.rows, 0, Purpose.SAMPLING, 1 + turn) < rates[groups]
    counts = np.zeros((5, *low.shape), dtype=np.int64)
    values, cells = np.empty(block.size + 1), np.empty(block.size + 1, dtype=np.int32)
    by_cell = np.empty(_sift(block, groups, keeps, low, high, counts, values, cells))
    sizes = np.bincount(cells[: by_cell.size], minlength=low.size)
    counts[4], starts = sizes.reshape(low.shape), np.cumsum(sizes) - sizes
    own = np.flatnonzero(sizes)
    run = by_cell, own, np.r_[starts[own], by_cell.size]
    _deal(values[: by_cell.size], cells, starts, by_cell)
    return _Sifted(counts, [run])


def _narrowed(sifted: _Sifted, sizes: Ints, low: Floats, high: Floats) -> Floats:
    """For each cell: a new bracket, and about how many values lie in it.

    Where that is none, the bracket's ends are the two middle values.
    """
    counts = sifted.counts.reshape(5, -1)

    def narrow(cells: range) -> list[tuple[float, float, float]]:
        return [
            _bracket(kept, counts[:4, c], sizes[c // low.shape[1]], low.flat[c], high.flat[c])
            for c, kept in zip(cells, sifted.kept(cells), strict=True)
        ]

    step = -(-low.size // 16)
    blocks = [range(low.size)[start : start + step] for start in range(0, low.size, step)]
    return np.concatenate(list(in_threads(narrow, blocks))).T.reshape(3, *low.shape).copy()


def _bracket(
    kept: Floats, counts: Ints, size: int, low: float, high: float
) -> tuple[float, float, float]:
    below, to_low, to_high, between = counts.tolist()
    ranks = np.array([(size - 1) // 2, size // 2])
    if ranks[0] < below or ranks[1] >= to_high:
        return -np.inf, np.inf, size
    places, ladder, left = ranks - to_low, np.r_[low, kept, high], 0.0
    if kept.size < between:
        if places[1] < 0 or places[0] >= between:
            return (low, low, 0) if places[1] < 0 else (high, high, 0)
        reach = _BRACKET_ERRORS * np.sqrt(kept.size) / 2 + 1
        places = (places * kept.size / between + [-reach, reach]).astype(np.int64)
        left = between * min(2 * reach / (kept.size + 1), 1)
    first, second = ladder[np.clip(places + 1, 0, kept.size + 1)]
    return first, second, left


@kernel
def _sift(
    block: Floats,
    groups: Ints,
    keeps: Bools,
    low: Floats,
    high: Floats,
    counts: Ints,
    values: Floats,
    cells: NDArray[np.int32],
) -> int:
    """Count values < low, ≤ low, ≤ high and strictly between; list the last where a row `keeps`
    them; say how many.
    """
    width, kept = block.shape[1], 0
    for i in range(groups.size):
        g = groups[i]
        if g < 0:
            continue
        for j in range(width):
            value = block[i, j]
            counts[0, g, j] += value < low[g, j]
            counts[1, g, j] += value <= low[g, j]
            counts[2, g, j] += value <= high[g, j]
            counts[3, g, j] += (low[g, j] < value) & (value < high[g, j])
        for j in range(width * keeps[i]):
            value = block[i, j]
            values[kept], cells[kept] = value, g * width + j
            kept += (low[g, j] < value) & (value < high[g, j])
    return kept


@kernel
def _deal(values: Floats, cells: NDArray[np.int32], places: Ints, out: Floats) -> None:
    """Put each value at its cell's next place in `out`."""
    for i in range(values.size):
        out[places[cells[i]]] = values[i]
        places[cells[i]] += 1


@kernel
def _append(values: Floats, cells: Ints, starts: Ints, places: Ints, out: Floats) -> None:
    """Copy the `values` of each cell that has a place, which `starts` bound, to there in `out`."""
    for k in range(cells.size):
        if 0 <= cells[k] < places.size:
            shift = places[cells[k]] - starts[k]
            for i in range(starts[k], starts[k + 1]):
                out[i + shift] = values[i]
            places[cells[k]] = starts[k + 1] + shift
