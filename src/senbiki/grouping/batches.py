"""Testing a boundary again inside each batch, where a shift between batches cannot make it."""

import math
import operator
from dataclasses import dataclass, replace

import numpy as np

from senbiki.core.arrays import Floats, Ints, runs_of
from senbiki.core.counter_rng import Purpose, uniform_by_row
from senbiki.core.phrases import SMALLEST_P
from senbiki.core.progress import report
from senbiki.core.tails import chi2_tail
from senbiki.grouping.pairtest.evidence import Settings
from senbiki.grouping.pairtest.projection import Judge
from senbiki.grouping.partition.agglomeration import Decision
from senbiki.grouping.prepare.prepared import prepare
from senbiki.grouping.prepare.sample import EVEN_ROWS
from senbiki.modality.valley import FEWEST_ROWS
from senbiki.tables.passes.chunks import Chunk, Chunked, Source

_MOST_TESTED = 20
_MOST_CELLS = 10_000_000
# Rows that stray across a boundary do not make a batch hold both sides.
_STRAYS = 0.05


@dataclass(frozen=True, slots=True)
class Retest:
    """`pvalue` is against a valley in none of the `batches` tested, and None if there are none."""

    batches: int
    pvalue: float | None
    confounded: bool


def retests(
    source: Chunked, pieces: int, decisions: list[Decision], settings: Settings
) -> list[Retest]:
    """The last column of `source` numbers each row's batch."""
    count = int(source.extent(source.width - 1)[1]) + 1
    sizes = source.fold(lambda chunk: _crosstab(chunk, pieces, count), operator.add)
    shared = [
        np.minimum(*(sizes[list(side)].sum(axis=0) for side in (d.first, d.second)))
        for d in decisions
    ]
    chosen = [
        [b for b in np.argsort(-own, kind="stable")[:_MOST_TESTED] if own[b] >= FEWEST_ROWS]
        for own in shared
    ]
    pvalues: list[list[float]] = [[] for _ in decisions]
    wanted = sorted({batch for own in chosen for batch in own})
    for batch, rows in _samples(source, sizes.sum(axis=0), wanted, settings.seed).items():
        report("Testing the boundaries within batches")
        judge = Judge(prepare(rows, pieces, settings.seed), replace(settings, criterion="valley"))
        for decision, own, found in zip(decisions, chosen, pvalues, strict=True):
            if batch in own:
                found.append(judge(decision.first, decision.second, decision.owners).pvalue)
    results = []
    for decision, own, found in zip(decisions, shared, pvalues, strict=True):
        smaller = min(sizes[list(side)].sum() for side in (decision.first, decision.second))
        pvalue = _combined(found) if found else None
        shown = pvalue is not None and pvalue <= decision.level
        results.append(
            Retest(len(found), pvalue, not shown and bool(own.sum() < _STRAYS * smaller))
        )
    return results


def _batch_of(chunk: Chunk) -> Ints:
    return chunk.column(chunk.source.width - 1).astype(np.int64)


def _crosstab(chunk: Chunk, pieces: int, batches: int) -> Ints:
    """Pieces by batches, with noise last."""
    cells = chunk.labels % (pieces + 1) * batches + _batch_of(chunk)
    return np.bincount(cells, minlength=(pieces + 1) * batches).reshape(-1, batches)


def _samples(source: Chunked, sizes: Ints, wanted: list[int], seed: int) -> dict[int, Source]:
    """All the rows of each small batch, and an even sample of each large one."""
    if not wanted:
        return {}
    width, rates = source.width - 1, np.zeros(sizes.size)
    rates[wanted] = min(EVEN_ROWS, max(_MOST_CELLS // (width * len(wanted)), 1000)) / sizes[wanted]

    def pick(chunk: Chunk) -> tuple[Floats, Ints, Ints]:
        batches, keys = _batch_of(chunk), uniform_by_row(chunk.rows, seed, Purpose.SAMPLING)
        picked = np.flatnonzero(keys < rates[batches])
        return chunk.matrix(picked, width), chunk.labels[picked], batches[picked]

    values, labels, batches = map(np.concatenate, zip(*source.map(pick), strict=True))
    rows = runs_of(batches, sizes.size)
    return {b: Source(values[rows[b]], labels[rows[b]]) for b in wanted}


def _combined(pvalues: list[float]) -> float:
    """Bonferroni's finds one clear batch and Fisher's many faint ones; each gets half the level."""
    if len(pvalues) == 1:
        return pvalues[0]
    fisher = chi2_tail(-2 * sum(math.log(max(p, SMALLEST_P)) for p in pvalues), 2 * len(pvalues))
    best = min(pvalues)
    return (
        best if best <= SMALLEST_P else max(min(2 * fisher, 2 * len(pvalues) * best, 1), SMALLEST_P)
    )
