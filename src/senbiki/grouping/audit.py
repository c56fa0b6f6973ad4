"""Any number of labelled groups: which does a valley separate?"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats, Ints, frozen
from senbiki.core.errors import DataError
from senbiki.core.phrases import counted, number, probability
from senbiki.core.results.base import Result
from senbiki.core.results.facts import Fact, Grid
from senbiki.core.threads import serial_blas
from senbiki.grouping.boundary import Boundary, described, joined
from senbiki.grouping.caveats import caveats
from senbiki.grouping.medians import group_medians
from senbiki.grouping.pairtest.evidence import Settings
from senbiki.grouping.pairtest.projection import Judge
from senbiki.grouping.partition.agglomeration import Agglomeration, Decision
from senbiki.grouping.partition.prediction import Predictor
from senbiki.grouping.prepare.embedding import Embedding
from senbiki.grouping.prepare.prepared import Group, PreparedData, prepare
from senbiki.grouping.view import View, flat_view
from senbiki.tables.io.h5ad import representation
from senbiki.tables.passes.deferred import PerRow
from senbiki.tables.passes.scheduler import PassScheduler
from senbiki.tables.validate import Data

_SHOWN_COLUMNS = 6
_SHOWN_BOUNDARIES = 30


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Audit(Result):
    """The groups that valleys separate, made by merging the given labels.

    `labels` has one entry for each input row: 0 .. k−1 by falling size, and −1 for noise or a
    row left out. `members[g]` lists the given labels in group g. `pairs` holds the boundaries
    kept, then those removed in the order of their removal. If the groups were `searched` for, the
    given labels are the groups' own numbers.
    """

    row_labels: PerRow
    members: tuple[tuple[Any, ...], ...]
    pairs: tuple[Boundary, ...]
    sizes: tuple[int, ...]
    medians: Floats
    given: tuple[Any, ...]
    settings: Settings
    view: View
    predictor: Predictor
    searched: bool = False

    @property
    def labels(self) -> Ints:
        return np.asarray(self.row_labels)

    @property
    def confounded(self) -> tuple[Boundary, ...]:
        """The boundaries kept although no batch holds both sides."""
        return tuple(pair for pair in self.pairs if pair.kept and pair.confounded)

    @property
    def k(self) -> int:
        return len(self.members)

    @property
    def undecided(self) -> tuple[Boundary, ...]:
        """The boundaries removed only for lack of rows."""
        return tuple(pair for pair in self.pairs if pair.verdict == "undecided")

    @property
    def weakest_first(self) -> list[Boundary]:
        """Those kept, from the most doubtful; then those removed, from the last."""
        kept = sorted((pair for pair in self.pairs if pair.kept), key=lambda pair: -pair.pvalue)
        return kept + [pair for pair in reversed(self.pairs) if not pair.kept]

    def predict(self, X: Any) -> Ints:
        """The group of each new row, or −1 for a row with a missing value.

        `X` is a frame or a path that has the same columns, an array of them in the same order, or
        an AnnData with the same representation.
        """
        if self.inputs.representation and hasattr(X, "obsm"):
            _, matrix, names, _ = representation(X, self.inputs.representation)
            X = dict(zip(names, matrix.T, strict=True))
        return self.predictor(X)

    def profile(self) -> list[dict[str, Any]]:
        """For each group: its number, size, given labels and the median of each column."""
        return [
            {
                "group": g,
                "size": self.sizes[g],
                "members": self.members[g],
                "medians": dict(zip(self.columns, self.medians[g].tolist(), strict=True)),
            }
            for g in range(self.k)
        ]

    @property
    def headline(self) -> str:
        given, criterion = len(self.given), self.settings.criterion
        if self.searched and self.k == 1:
            return "The rows make 1 group: no valley was found among them."
        if self.searched:
            return f"The rows make {self.k} groups that valleys separate."
        if given == 1:
            return "There is one label, so one group and no boundary to test."
        if criterion != "valley":
            text = (
                f"The {given} labels make {counted(self.k, 'group')} by the criterion {criterion}."
            )
        elif self.k == given:
            text = f"All {given} groups stand: valleys separate them."
        elif self.k == 1:
            text = f"The {given} labels make 1 group: no valley is shown between them."
        else:
            text = f"The {given} labels make {self.k} groups that valleys separate."
        if self.undecided:
            removed = counted(given - self.k, "boundary", "boundaries")
            verb = "was" if len(self.undecided) == 1 else "were"
            text += (
                f" Of {removed} removed, {len(self.undecided)} {verb} undecided for lack of rows."
            )
        unshown = sum(bool(pair.kept and pair.batch_note) for pair in self.pairs) - len(
            self.confounded
        )
        for count, doubt in (
            (len(self.confounded), "confounded with the batch"),
            (unshown, "not shown within batches"),
        ):
            if count:
                text += f" Of the boundaries kept, {count} {'is' if count == 1 else 'are'} {doubt}."
        return text

    def _findings(self) -> list[Fact]:
        kept = [pair for pair in self.pairs if pair.kept]
        closest = max(kept, key=lambda pair: (pair.pvalue, -pair.separation), default=None)
        title = "Held-out score, pooled, at the weakest boundary kept"
        if closest is None and self.pairs:
            closest, title = self.pairs[-1], "Held-out score, pooled, at the last boundary removed"
        picture = closest.histogram if closest and closest.histogram.pooled.any() else None
        noise = self.inputs.rows - sum(self.sizes)
        return [
            Fact("k", self.k),
            Fact("members", self.members),
            Fact("sizes", self.sizes),
            Fact("profile", self.profile(), "Groups, with their medians", self._profile_grid()),
            Fact("pairs", self.pairs, "Boundaries", self._pairs_grid() if self.pairs else None),
            Fact("undecided", self.undecided),
            Fact("confounded", self.confounded),
            Fact(None, None, title, picture),
            *(
                Fact(None, None, "note", f"{pair.between}: {note}")
                for pair in self.pairs[:_SHOWN_BOUNDARIES]
                for note in pair.notes
            ),
            Fact(
                "noise", noise, "noise", f"{counted(noise, 'row')} labelled −1" if noise else None
            ),
            *self.settings.facts(),
        ]

    def _per_row(self) -> dict[str, PerRow]:
        return {"group": self.row_labels}

    def _profile_grid(self) -> Grid:
        more = ["…"] * (len(self.columns) > _SHOWN_COLUMNS)
        rows = [
            [str(g), f"{self.sizes[g]:,}", joined(self.members[g]), *map(number, medians), *more]
            for g, medians in enumerate(self.medians[:, :_SHOWN_COLUMNS])
        ]
        header = ["group", "rows", "labels", *self.columns[:_SHOWN_COLUMNS], *more]
        if self.searched:
            header, *rows = (row[:2] + row[3:] for row in (header, *rows))
        return Grid(header, rows)

    def _pairs_grid(self) -> Grid:
        rows = [
            [
                pair.between,
                f"{'kept' if pair.kept else 'removed'}: {pair.verdict}",
                probability(pair.pvalue),
                number(pair.level, 2),
                f"{pair.depth:.0%}",
                *filter(None, [pair.within_batches]),
                f"needs {pair.rows_needed:,} rows" if pair.rows_needed else pair.carried_by,
            ]
            for pair in self.pairs[:_SHOWN_BOUNDARIES]
        ]
        batches = ["within batches"] * (self.pairs[0].batches is not None)
        header = ["between", "verdict", "p", "level", "depth", *batches, "carried by"]
        if len(rows) < len(self.pairs):
            rows.append([f"and {len(self.pairs) - len(rows):,} more", *[""] * (len(header) - 1)])
        return Grid(header, rows)


def audit_groups(data: Data, settings: Settings, embedding: Embedding | None = None) -> Audit:
    assert data.labels is not None
    names = data.labels.names
    if not names:
        raise DataError(f"Every row of {data.labels.column!r} is noise (−1). Label some groups.")
    with serial_blas():
        prepared = prepare(data.source, len(names), settings.seed, embedding)
        scheduler = PassScheduler(data.source)
        judge = Judge(prepared, settings, scheduler=scheduler)

        def attempt() -> tuple[Ints, list[Decision], list[Decision], Floats]:
            owners, kept, removed = Agglomeration(judge).run()
            return (
                owners,
                kept,
                removed,
                group_medians(prepared, *_groups(prepared, owners), scheduler),
            )

        owners, kept, removed, medians = scheduler.run(attempt)
        pairs = described(kept + removed, judge, data)
        curved = any(decision.evidence.curved for decision in kept)
        view = flat_view(prepared, data.inputs.columns, owners, curved)
    groups, group_of_piece = _groups(prepared, owners)
    pieces = prepared.sample.pieces
    core = pieces >= 0 if curved else None
    offsets = [float(axis.offset) for axis in data.axes]
    return Audit(
        inputs=data.inputs,
        _warnings=tuple(caveats(prepared, data)),
        row_labels=data.source.per_row(
            lambda chunk: group_of_piece[chunk.labels], -1, by_label=True
        ),
        members=tuple(tuple(names[piece] for piece in group) for group in groups),
        pairs=pairs,
        sizes=tuple(map(prepared.size, groups)),
        medians=frozen(medians + offsets),
        given=names,
        settings=settings,
        view=view,
        predictor=Predictor(
            data.axes, prepared.preprocessor, prepared.imputed, pieces, core, group_of_piece
        ),
    )


def _groups(prepared: PreparedData, owners: Ints) -> tuple[list[Group], Ints]:
    """By falling size; and each piece's group, then −1 for noise."""
    groups = [tuple(np.flatnonzero(owners == owner).tolist()) for owner in np.unique(owners)]
    groups.sort(key=prepared.size, reverse=True)
    group_of_piece = np.full(owners.size + 1, -1)
    for g, group in enumerate(groups):
        group_of_piece[list(group)] = g
    return groups, group_of_piece
