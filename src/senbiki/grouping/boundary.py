"""The evidence for one boundary, in the user's own labels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from senbiki.core.phrases import counted, listed, number, p_phrase
from senbiki.core.results.facts import Histogram
from senbiki.grouping.batches import retests
from senbiki.grouping.explanation import feature_contributions, point_mass
from senbiki.grouping.pairtest.projection import ValleyTest
from senbiki.grouping.partition.agglomeration import Decision
from senbiki.modality.robust import FEWEST_ROWS
from senbiki.modality.valley import growth_needed
from senbiki.modality.verdict import Verdict, decide
from senbiki.modality.windows import EDGES
from senbiki.tables.validate import Data


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Boundary:
    """The evidence for the boundary between two groups.

    Attributes
    ----------
    first, second, sizes : tuple
        The given labels on each side, and the two sides' numbers of rows.
    verdict, kept : str, bool
        "separate", "one" or "undecided"; and whether it is "separate".
    pvalue, level, vetoed : float, float, bool
        The valley test's p-value, what it had to reach, and whether it did so but was vetoed.
    depth, position, separation : float
        The valley's depth, from 0 (no dip) to 1 (empty), and its place on a score that has the
        groups' medians at 0 and 1; the distance between those medians in standard deviations.
    histogram : Histogram
        That score's `counts` between `edges`: of `first`, of `second` and of other rows.
    rows_needed : int or None
        If undecided, about how many rows the two groups together would need.
    columns : mapping
        The columns that carry a kept boundary, each with its share.
    batches, batch_pvalue, confounded : int or None, float or None, bool
        How many batches hold both sides, the p-value within them, and whether none does.
    note, batch_note, notes : str or None, str or None, tuple
        A veto or other remark on the test; any doubt that the batches raise; and both.
    between, account : str
        The two sides as text, and all the evidence in a few sentences.

    Examples
    --------
    >>> import senbiki as sb
    >>> (pair,) = sb.audit([*range(50), *range(200, 250)], ["a"] * 50 + ["b"] * 50).pairs
    >>> pair.between, pair.kept, pair.depth
    ('a | b', True, 1.0)
    """

    first: tuple[Any, ...]
    second: tuple[Any, ...]
    verdict: Verdict
    pvalue: float
    level: float
    vetoed: bool
    depth: float
    position: float
    separation: float
    sizes: tuple[int, int]
    rows_needed: int | None
    note: str | None
    columns: Mapping[str, float]
    histogram: Histogram = field(repr=False)
    _pile: str | None = field(repr=False)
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
    def _carried_by(self) -> str:
        return ", ".join([f"{name} {share:.0%}" for name, share in self.columns.items()][:3])

    @property
    def _within_batches(self) -> str | None:
        if self.batches is None or self.confounded:
            return "confounded" if self.confounded else None
        tested = f"{p_phrase(self.batch_pvalue)} in {counted(self.batches, 'batch', 'batches')}"
        return tested if self.batches else "too few rows in each"

    @property
    def batch_note(self) -> str | None:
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
        sizes = " and ".join(f"{size:,}" for size in self.sizes)
        sentences = [
            f"{self.between}, of {sizes} rows: {self.verdict} ({p_phrase(self.pvalue)}, against a "
            f"level of {number(self.level, 2)}; depth {self.depth:.0%})",
            self._carried_by and f"Carried by {self._carried_by}",
            self.rows_needed and f"About {self.rows_needed:,} rows might settle it",
            self._within_batches and f"Within batches: {self._within_batches}",
            *(f"Note that {note}" for note in self.notes),
        ]
        return " ".join(f"{sentence}." for sentence in sentences if sentence)

    def to_dict(self) -> dict[str, Any]:
        named = {f.name: getattr(self, f.name) for f in fields(self) if f.repr}
        return named | {"kept": self.kept}


def joined(labels: tuple[Any, ...], most: int = 4) -> str:
    return listed(labels, most, between="+")


def describe(decisions: list[Decision], test: ValleyTest, data: Data) -> tuple[Boundary, ...]:
    batches = retests(test, decisions) if data.batched else [{}] * len(decisions)
    return tuple(_describe(d, test, data, **b) for d, b in zip(decisions, batches, strict=True))


def _describe(decision: Decision, test: ValleyTest, data: Data, **batches: Any) -> Boundary:
    assert data.labels is not None
    groups, result, level = decision[:2], decision.result, decision.level
    first, second = (tuple(data.labels.names[piece] for piece in group) for group in groups)
    sizes = test.prepared.size(decision.first), test.prepared.size(decision.second)
    verdict = decide(result, level)
    veto = result.vetoes[0] if result.vetoes and result.pvalue <= level else None
    note, growth, shares, pile = veto.reason if veto else result.note, None, {}, None
    marks = [(0.0, joined(first)), (1.0, joined(second))]
    if verdict == "separate":
        pile = point_mass(test, decision, data.inputs.columns)
        note = f"the boundary is only {pile}" if pile else note
        shares = feature_contributions(test.prepared, decision)
        marks.append((result.position, "valley"))
    elif verdict == "undecided" and result.histograms.any():
        growth = growth_needed((veto or result).histograms, level, test.prepared.points.shape[1])
    elif verdict == "undecided":
        growth = 2 * max(FEWEST_ROWS / min(sizes), 1)  # to reach a size that can be tested
    return Boundary(
        first=first,
        second=second,
        verdict=verdict,
        pvalue=result.pvalue,
        level=level,
        vetoed=bool(veto),
        depth=result.depth,
        position=result.position,
        separation=result.separation,
        sizes=sizes,
        rows_needed=_rounded_up(growth * sum(sizes)) if growth else None,
        note=note,
        _pile=pile,
        columns={data.inputs.columns[j]: share for j, share in shares.items()},
        histogram=Histogram(EDGES, result.histograms, tuple(marks)),
        **batches,
    )


def _rounded_up(rows: float) -> int:
    step = 10 ** max(int(math.log10(rows)) - 1, 0)
    return math.ceil(rows / step) * step
