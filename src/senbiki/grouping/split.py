"""Two groups: the published figures, and the verdict."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats, frozen
from senbiki.core.errors import DataError
from senbiki.core.phrases import counted, number, numbers, p_phrase, probability, quoted
from senbiki.core.results.facts import Fact, Histogram
from senbiki.core.threads import serial_blas
from senbiki.grouping.boundary import Boundary, describe
from senbiki.grouping.criteria.published import published_score
from senbiki.grouping.explanation import caveats
from senbiki.grouping.partition.agglomeration import Decision
from senbiki.grouping.prepare.prepared import prepare
from senbiki.grouping.settings import Settings, pair_test
from senbiki.modality.summary import PooledSummary, bulk_edges
from senbiki.modality.verdict import Verdict
from senbiki.tables.parse.labels import Labels
from senbiki.tables.passes.deferred import PerRow
from senbiki.tables.table import comma_separated
from senbiki.tables.validate import Data

_OF_BOUNDARY = ("verdict", "pvalue", "depth", "rows_needed", "confounded")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Split(PooledSummary):
    """Whether a valley separates two groups, as `split` returns it.

    Attributes
    ----------
    groups, boundary : tuple, Boundary
        The two labels, and the valley test's evidence, which comes from held-out scores.
    verdict, pvalue, depth, rows_needed, confounded
        Those of `boundary`. The p-value is the valley test's, whichever criterion decides.
    separation : float
        The distance between the groups' means in standard deviations, corrected for overfit.
    score, score_means, histogram : ndarray, tuple, Histogram
        Each input row's published score, positive for the first group; its means and histograms.
    ui1, ui2, ui3 : float
        The score's published indices. Above zero they read two peaks.
    biaverage, biaverage_sd, mixture_equal, mixture_unequal
        Those of the pooled score, as in `Modes`.
    settings, headline, warnings, columns, dropped, inputs
        As in `Audit`.

    Examples
    --------
    >>> import senbiki as sb
    >>> result = sb.split([*range(50), *range(200, 250)], ["a"] * 50 + ["b"] * 50)
    >>> result.groups, result.verdict, result.ui1 > 0
    (('a', 'b'), 'separate', True)
    """

    groups: tuple[Any, Any]
    boundary: Boundary
    verdict: Verdict
    pvalue: float
    depth: float
    rows_needed: int | None
    confounded: bool
    separation: float
    score_means: tuple[float, float]
    histogram: Histogram
    ui1: float
    ui2: float
    ui3: float
    settings: Settings
    _score: PerRow

    @property
    def score(self) -> Floats:
        return np.asarray(self._score)

    @property
    def _answer(self) -> str:
        pair, p = " and ".join(map(str, self.groups)), p_phrase(self.pvalue)
        p += ", but vetoed" * self.boundary.vetoed
        if self.settings.criterion != "valley":
            peaks = "two peaks" if self.verdict == "separate" else "one peak"
            return (
                f"{pair} make {peaks} by the criterion {self.settings.criterion}, which does not "
                f"allow for how the labels were made. The valley test gives {p}."
            )
        needed = f" About {self.rows_needed:,} rows might settle it." if self.rows_needed else ""
        note = "; ".join(self.boundary.notes)
        return {
            "separate": f"{pair} are separate: a valley lies between them ({p}).",
            "one": f"{pair} are one hill: the rows rule out a deep valley between them ({p}).",
            "undecided": f"Undecided: no valley is shown between {pair} ({p}), "
            f"and none is ruled out.{needed}",
        }[self.verdict] + (f" Note that {note}." if note else "")

    def _findings(self) -> list[Fact]:
        boundary, settings = self.boundary, self.settings
        tested = boundary.histogram.pooled.any()
        sizes = zip(self.groups, boundary.sizes, strict=True)
        indices = ", ".join(map(number, (self.ui1, self.ui2, self.ui3)))
        depth = f"{self.depth:.0%} of the lower peak" if tested else None
        gap = self.score_means[0] - self.score_means[1]
        apart = f"{number(self.separation, 3)} sd, corrected for overfit"
        if settings.score == "linear":
            apart += f" (Δ = {number(self.separation**2)}; uncorrected, {number(gap)})"
        return [
            Fact(None, None, "Held-out score, pooled", boundary.histogram if tested else None),
            Fact("groups", self.groups, "groups", ", ".join(f"{g} ({n:,})" for g, n in sizes)),
            Fact("sizes", boundary.sizes),
            Fact("verdict", self.verdict, "verdict", self.verdict),
            Fact("pvalue", self.pvalue, "valley p-value", probability(self.pvalue)),
            Fact("depth", self.depth, "valley depth", depth),
            Fact("rows_needed", self.rows_needed),
            Fact("note", boundary.note),
            Fact("confounded", boundary.confounded),
            Fact("batches", boundary.batches),
            Fact("batch_pvalue", boundary.batch_pvalue, "within batches", boundary._within_batches),
            Fact("carried_by", boundary.columns, "carried by", boundary._carried_by or None),
            Fact("separation", self.separation, "separation", apart),
            Fact("score_means", self.score_means, "mean scores", numbers(self.score_means)),
            Fact("ui1", self.ui1, "UI1, UI2, UI3", f"{indices} (above zero reads two peaks)"),
            Fact("ui2", self.ui2),
            Fact("ui3", self.ui3),
            *self._summary_facts(),
            *settings.facts(),
        ]

    def _per_row(self) -> dict[str, PerRow]:
        return {"score": self._score}


def split_groups(data: Data, groups: Any, settings: Settings) -> Split:
    assert data.labels is not None
    first, second = _two_groups(data.labels, groups)
    owners, pair = np.arange(len(data.labels.names)), ((first,), (second,))
    with serial_blas():
        prepared = prepare(data.source, owners.size, settings.seed)
        test = pair_test(prepared, settings)
        result = test.scheduler.run(lambda: test(*pair, owners))
        (boundary,) = describe([Decision(*pair, result, settings.alpha, owners)], test, data)
        scored = published_score(prepared, *pair, settings.score)
    pooled, side, indices = scored.pooled, scored.second, scored.indices
    warnings = caveats(prepared, data)
    if pooled.size < sum(boundary.sizes):
        warnings.append(f"The biaverage and the mixtures used {pooled.size:,} rows, drawn evenly.")
    if scored.shrunk:
        warnings.append(
            "The rows do not fix every covariance, so the score and its indices use shrunk ones "
            "and may overstate the gap. The verdict and the separation do not depend on them."
        )
    edges = bulk_edges(np.sort(pooled), list(indices["score_means"]))
    counts = np.array([np.histogram(pooled[side == i], edges)[0] for i in (0, 1)], dtype=float)
    return Split(
        inputs=data.inputs,
        _warnings=tuple(warnings),
        _pooled=frozen(pooled),
        groups=(boundary.first[0], boundary.second[0]),
        boundary=boundary,
        settings=settings,
        separation=boundary.separation if scored.separation is None else scored.separation,
        _score=data.source.by_input_row(scored.values),
        histogram=Histogram(edges, counts),
        **indices,
        **{name: getattr(boundary, name) for name in _OF_BOUNDARY},
    )


def _two_groups(labels: Labels, groups: Any) -> tuple[int, int]:
    names = labels.names
    if len(names) < 2:
        raise DataError(
            f"A split needs two groups, but {labels.column!r} holds "
            f"{f'only one, {names[0]!r}' if names else 'none'}. Give labels for two groups, or "
            "use modes to look for peaks in one column."
        )
    if groups is None:
        if len(names) > 2:
            raise DataError(
                f"{labels.column!r} holds {counted(len(names), 'group')}: {quoted(names)}. Choose "
                "two with --groups A,B (in Python, groups=), or use audit to judge them all."
            )
        return 0, 1
    chosen = list(map(labels.find, comma_separated(groups) if isinstance(groups, str) else groups))
    if len(chosen) != 2 or chosen[0] == chosen[1]:
        raise DataError(f"groups is {groups!r}. Give two different labels of {quoted(names)}.")
    return chosen[0], chosen[1]
