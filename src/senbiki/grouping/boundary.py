"""The evidence for one boundary, in the user's own labels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from senbiki.core.phrases import counted, listed, number, p_phrase
from senbiki.core.results.facts import Histogram
from senbiki.grouping.batches import retests
from senbiki.grouping.contributions import feature_contributions
from senbiki.grouping.pairtest.projection import Judge
from senbiki.grouping.partition.agglomeration import Decision
from senbiki.grouping.point_mass import point_mass_note
from senbiki.modality.valley import Verdict, growth_needed
from senbiki.modality.windows import EDGES
from senbiki.tables.validate import Data


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Boundary:
    """Between the given labels `first` and `second`; kept if `pvalue` is at most `level`.

    `depth` runs from 0 (no dip) to 1 (an empty valley), at `position` between the groups'
    median scores, 0 and 1. `separation` is the distance between those medians in standard
    deviations. `rows_needed` estimates how many rows the two groups together would need, where the
    verdict is undecided. `columns` names those that carry a kept boundary, each with its share.

    Given batches, `batch_pvalue` is that of the test within the `batches` that hold both sides. The
    boundary is `confounded` if none does, a few strays apart.
    """

    first: tuple[Any, ...]
    second: tuple[Any, ...]
    verdict: Verdict
    pvalue: float
    level: float
    depth: float
    position: float
    separation: float
    sizes: tuple[int, int]
    rows_needed: int | None
    note: str | None
    columns: Mapping[str, float]
    histogram: Histogram = field(repr=False)
    batches: int | None = None
    batch_pvalue: float | None = None
    confounded: bool = False

    @property
    def kept(self) -> bool:
        return self.verdict == "separate"

    @property
    def between(self) -> str:
        return f"{joined(self.first)} | {joined(self.second)}"

    @property
    def carried_by(self) -> str:
        return ", ".join([f"{name} {share:.0%}" for name, share in self.columns.items()][:3])

    @property
    def within_batches(self) -> str | None:
        if self.batches is None or self.confounded:
            return "confounded" if self.confounded else None
        tested = f"{p_phrase(self.batch_pvalue)} in {counted(self.batches, 'batch', 'batches')}"
        return tested if self.batches else "too few rows in each"

    @property
    def batch_note(self) -> str | None:
        """Where the batches cast doubt on the verdict."""
        shown = self.batch_pvalue is not None and self.batch_pvalue <= self.level
        if self.batches is None or shown == self.kept:
            return None
        if shown:
            return "a valley shows within batches, whose differences may hide it"
        if self.confounded:
            return "no batch holds both sides, so the boundary is confounded with the batch"
        return "no valley is shown within batches, so their differences may make it"

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.note, self.batch_note)))

    @property
    def account(self) -> str:
        """The evidence, in a few sentences."""
        sizes = " and ".join(f"{size:,}" for size in self.sizes)
        sentences = [
            f"{self.between}, of {sizes} rows: {self.verdict} ({p_phrase(self.pvalue)}, against a "
            f"level of {number(self.level, 2)}; depth {self.depth:.0%})",
            self.carried_by and f"Carried by {self.carried_by}",
            self.rows_needed and f"About {self.rows_needed:,} rows might settle it",
            self.within_batches and f"Within batches: {self.within_batches}",
            *(f"Note that {note}" for note in self.notes),
        ]
        return " ".join(f"{sentence}." for sentence in sentences if sentence)

    def to_dict(self) -> dict[str, Any]:
        named = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "histogram"}
        return named | {"kept": self.kept}


def joined(labels: tuple[Any, ...], most: int = 4) -> str:
    return listed(labels, most, between="+")


def described(decisions: list[Decision], judge: Judge, data: Data) -> tuple[Boundary, ...]:
    pairs = [_describe(decision, judge, data) for decision in decisions]
    if not data.batched:
        return tuple(pairs)
    found = retests(
        data.source.with_width(data.source.width + 1),
        len(judge.prepared.members),
        decisions,
        judge.settings,
    )
    return tuple(
        replace(pair, batches=one.batches, batch_pvalue=one.pvalue, confounded=one.confounded)
        for pair, one in zip(pairs, found, strict=True)
    )


def _describe(decision: Decision, judge: Judge, data: Data) -> Boundary:
    assert data.labels is not None
    evidence, groups = decision.evidence, (decision.first, decision.second)
    first, second = (tuple(data.labels.names[piece] for piece in group) for group in groups)
    sizes = judge.prepared.size(decision.first), judge.prepared.size(decision.second)
    verdict = evidence.verdict(decision.level)
    note, rows_needed, contributions = evidence.note, None, {}
    if verdict == "separate":
        note = point_mass_note(judge, decision, data.inputs.columns) or note
        contributions = feature_contributions(judge.prepared, *groups, evidence.curved)
    elif verdict == "undecided" and not evidence.misaligned:
        growth: float | None = max(10 / min(sizes), 2)  # to reach a size that can be tested
        if evidence.histograms.any():
            growth = growth_needed(
                evidence.histograms, decision.level, judge.prepared.points.shape[1]
            )
        if growth is not None:
            rows = growth * sum(sizes)
            step = 10 ** max(int(math.log10(rows)) - 1, 0)
            rows_needed = math.ceil(rows / step) * step
    marks = [(0.0, joined(first)), (1.0, joined(second))]
    marks += [(evidence.valley.position, "valley")] * (verdict == "separate")
    return Boundary(
        first=first,
        second=second,
        verdict=verdict,
        pvalue=evidence.pvalue,
        level=decision.level,
        depth=evidence.valley.depth,
        position=evidence.valley.position,
        separation=evidence.separation,
        sizes=sizes,
        rows_needed=rows_needed,
        note=note,
        columns={data.inputs.columns[j]: share for j, share in contributions.items()},
        histogram=Histogram(EDGES, evidence.histograms, tuple(marks)),
    )
