"""From the evidence at one boundary to its verdict: test, veto, decide.

A test returns a `PairResult`, which does not depend on any significance level. `decide` is the only
rule that compares it with one.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from senbiki.core.arrays import Floats, frozen
from senbiki.core.phrases import SMALLEST_P
from senbiki.modality.valley import find_valley, shows_one_hill
from senbiki.modality.windows import bin_scores

Verdict = Literal["separate", "one", "undecided"]

# A p-value above this is not followed up: no veto is sought, and no second test is heeded.
PROMISING = 0.3
# Work budget: a valley this clear needs no second test.
_CLEAR = 1e-4
_NO_ROWS = frozen(bin_scores(np.empty(0)))


class Veto(NamedTuple):
    """Why a dip is no valley, with the `histograms` of any better score that lacks the dip."""

    reason: str
    histograms: Floats = _NO_ROWS


@dataclass(frozen=True, slots=True, eq=False)
class PairResult:
    """What one test found between two groups.

    `tail` bounds the chance of so large a `statistic` on one hill, and `weight` is the test's share
    of the level where it is one of several. `histograms` are those of `bin_scores`. `curved` marks
    a valley from the cluster tree. `override` is a published index's verdict, if one was asked for.
    """

    statistic: float
    tail: float
    position: float
    depth: float
    histograms: Floats
    separation: float = np.nan
    vetoes: tuple[Veto, ...] = ()
    weight: float = 1.0
    note: str | None = None
    curved: bool = False
    override: Verdict | None = None

    @property
    def pvalue(self) -> float:
        """The tail over the weight (weighted Bonferroni), whatever the vetoes say."""
        return min(max(self.tail / self.weight, SMALLEST_P), 1.0)

    @property
    def clear(self) -> bool:
        return self.pvalue <= _CLEAR and not self.vetoes


def valley_result(histograms: Floats, separation: float = np.nan, ratio: float = 1.0) -> PairResult:
    """Run `find_valley` on the pooled `histograms`."""
    return PairResult(*find_valley(histograms.sum(axis=0), ratio), histograms, separation)


def untested(cause: str) -> PairResult:
    return PairResult(np.nan, 1.0, 0.5, 0.0, _NO_ROWS, note=cause)


def combine(main: PairResult, other: PairResult | None, weights: tuple[float, float]) -> PairResult:
    """Share the level between two tests, and return the stronger result that has no veto."""
    main = replace(main, weight=main.weight * weights[0])
    if other is None or other.vetoes:
        return main
    other = replace(other, weight=other.weight * weights[1])
    stronger = other.pvalue <= PROMISING and (main.vetoes or other.pvalue < main.pvalue)
    return other if stronger else main


def decide(result: PairResult, level: float) -> Verdict:
    """Return the verdict at this significance level."""
    if result.override:
        return result.override
    if result.pvalue <= level and not result.vetoes:
        return "separate"
    scores = result.histograms, *(veto.histograms for veto in result.vetoes)
    return "one" if any(map(shows_one_hill, scores)) else "undecided"
