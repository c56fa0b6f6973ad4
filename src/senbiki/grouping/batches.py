"""Testing each boundary again inside each batch, where a shift between batches cannot make it.

The batches' p-values are combined by both Bonferroni's method and Fisher's (1932).
"""

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from senbiki.core.arrays import Ints, runs_of
from senbiki.core.phrases import SMALLEST_P
from senbiki.core.progress import report
from senbiki.core.tails import chi2_tail
from senbiki.grouping.pairtest.projection import ValleyTest
from senbiki.grouping.partition.agglomeration import Decision
from senbiki.grouping.prepare.sample import EVEN_ROWS, MOST_VALUES, draw_rows
from senbiki.modality.robust import FEWEST_ROWS
from senbiki.modality.verdict import PairResult
from senbiki.tables.passes.chunks import Chunk, Chunked, Source

_MOST_TESTED = 20
# This share of the rows may be mislabelled without making a batch hold both sides.
_MISLABELLED = 0.05


def retests(test: ValleyTest, decisions: list[Decision]) -> Iterator[dict[str, Any]]:
    """Yield each `Boundary`'s batch figures. The column after the features numbers the batches."""
    source = test.prepared.source.with_width(test.prepared.source.width + 1)
    pieces, count = len(test.prepared.members), int(source.extent(source.width - 1)[1]) + 1

    def crosstab(chunk: Chunk) -> Ints:
        cells = chunk.labels % (pieces + 1) * count + _batch_of(chunk)
        return np.bincount(cells, minlength=(pieces + 1) * count).reshape(-1, count)

    sizes = source.fold(crosstab, operator.add)
    sides = [np.array([sizes[list(g)].sum(axis=0) for g in (d.first, d.second)]) for d in decisions]
    chosen = [
        [b for b in np.argsort(-both, kind="stable")[:_MOST_TESTED] if both[b] >= FEWEST_ROWS]
        for both in (own.min(axis=0) for own in sides)
    ]
    results: list[list[PairResult]] = [[] for _ in decisions]
    wanted = sorted({batch for own in chosen for batch in own})
    samples = _samples(source, sizes.sum(axis=0), wanted, test.prepared.sample.seed)
    for batch, rows in samples.items():
        report("Testing the boundaries within batches")
        within = test.on(rows, pieces)
        for decision, own, found in zip(decisions, chosen, results, strict=True):
            if batch in own:
                found.append(within(decision.first, decision.second, decision.owners))
    for decision, held, found in zip(decisions, sides, results, strict=True):
        pvalue = _combined(found) if found else None
        apart = held.min(axis=0).sum() < _MISLABELLED * held.sum(axis=1).min()
        confounded = bool(apart) and (pvalue is None or pvalue > decision.level)
        yield {"batches": len(found), "batch_pvalue": pvalue, "confounded": confounded}


def _batch_of(chunk: Chunk) -> Ints:
    return chunk.column(chunk.source.width - 1).astype(np.int64)


def _samples(source: Chunked, sizes: Ints, wanted: list[int], seed: int) -> dict[int, Source]:
    """Return all the rows of each small batch that is `wanted`, and a sample of each large one."""
    if not wanted:
        return {}
    width, rates = source.width - 1, np.zeros(sizes.size)
    rates[wanted] = min(EVEN_ROWS, max(MOST_VALUES // (width * len(wanted)), 1000)) / sizes[wanted]
    values, _, labels, _ = draw_rows(source, seed, lambda chunk: rates[_batch_of(chunk)])
    rows = runs_of(values[:, -1].astype(np.int64), sizes.size)
    return {b: Source(values[rows[b], :-1], labels[rows[b]]) for b in wanted}


def _combined(results: list[PairResult]) -> float:
    """Bonferroni finds one clear batch and Fisher many faint ones; each gets half of the level.

    A batch whose dip is vetoed counts as a test, and adds no evidence.
    """
    count, pvalues = len(results), [result.pvalue for result in results if not result.vetoes]
    best = min(pvalues, default=1.0)
    if count == 1 or best <= SMALLEST_P:
        return best
    fisher = chi2_tail(-2 * sum(map(math.log, pvalues)), 2 * count)
    return max(min(2 * fisher, 2 * count * best, 1), SMALLEST_P)
