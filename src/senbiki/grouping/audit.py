"""Any number of labelled groups: which does a valley separate?"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats, Ints, frozen
from senbiki.core.errors import DataError
from senbiki.core.phrases import counted, listed, number, probability
from senbiki.core.results.base import Result
from senbiki.core.results.facts import Fact, Grid
from senbiki.core.threads import serial_blas
from senbiki.grouping.boundary import Boundary, describe, joined
from senbiki.grouping.explanation import caveats
from senbiki.grouping.partition.agglomeration import Agglomeration
from senbiki.grouping.partition.classifier import Predictor
from senbiki.grouping.prepare.embedding import Embedding
from senbiki.grouping.prepare.prepared import prepare
from senbiki.grouping.settings import Settings, pair_test
from senbiki.grouping.view import View, flat_view
from senbiki.tables.io.h5ad import representation
from senbiki.tables.passes.deferred import PerRow
from senbiki.tables.validate import Data

_SHOWN_COLUMNS = 6
_SHOWN_BOUNDARIES = 30


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Audit(Result):
    """The groups that valleys separate, as `audit` and `cluster` return them.

    Attributes
    ----------
    k, sizes : int, tuple
        The number of groups, and the rows in each.
    labels : ndarray of int
        Each input row's group, 0 to k − 1 by falling size; −1 for noise or a row left out.
    given, members, searched : tuple, tuple of tuples, bool
        The given labels, those in each group, and whether `cluster` made them.
    pairs, weakest_first : sequences of Boundary
        The boundaries kept, then those removed; and the same from the most doubtful one kept.
    undecided, confounded : tuples of Boundary
        Those removed without a verdict, and those kept although no batch holds both sides.
    medians, medians_sampled : ndarray of shape (k, columns), bool
        Each group's median of each column, and whether any come from a sample of its rows.
    settings, headline, warnings, columns, dropped, inputs
        The call's `alpha`, `external`, `criterion`, `score` and `seed`; then as in every result.

    Examples
    --------
    >>> import senbiki as sb
    >>> groups = sb.audit([*range(60), *range(200, 240)], ["a"] * 30 + ["b"] * 30 + ["c"] * 40)
    >>> groups.members, groups.predict([[10], [230]]).tolist()
    ((('a', 'b'), ('c',)), [0, 1])
    """

    members: tuple[tuple[Any, ...], ...]
    pairs: tuple[Boundary, ...]
    sizes: tuple[int, ...]
    medians: Floats
    medians_sampled: bool
    given: tuple[Any, ...]
    settings: Settings
    searched: bool = False
    _labels: PerRow
    _view: View
    _predictor: Predictor

    @property
    def labels(self) -> Ints:
        return np.asarray(self._labels)

    @property
    def k(self) -> int:
        return len(self.members)

    @property
    def confounded(self) -> tuple[Boundary, ...]:
        return tuple(pair for pair in self.pairs if pair.kept and pair.confounded)

    @property
    def undecided(self) -> tuple[Boundary, ...]:
        return tuple(pair for pair in self.pairs if pair.verdict == "undecided")

    @property
    def weakest_first(self) -> list[Boundary]:
        kept = sorted((pair for pair in self.pairs if pair.kept), key=lambda pair: -pair.pvalue)
        return kept + [pair for pair in reversed(self.pairs) if not pair.kept]

    def predict(self, X: Any) -> Ints:
        """Return the group of each new row, or −1 for a row with a missing value.

        Parameters
        ----------
        X : array, frame, path or AnnData
            Rows with the same columns: by name, or in an array by position.
        """
        if self.inputs.representation and hasattr(X, "obsm"):
            _, matrix, names, _ = representation(X, self.inputs.representation)
            X = dict(zip(names, matrix.T, strict=True))
        return self._predictor(X)

    def profile(self) -> list[dict[str, Any]]:
        """Return each group's number, size, given labels and the median of each column."""
        medians = [dict(zip(self.columns, own, strict=True)) for own in self.medians.tolist()]
        return [
            {"group": g, "size": self.sizes[g], "members": self.members[g], "medians": medians[g]}
            for g in range(self.k)
        ]

    @property
    def _answer(self) -> str:
        if not (piles := [pair._pile for pair in self.pairs if pair._pile]):
            return self._count_of_groups
        some = "The boundary is" if self.k == 2 else "Some boundaries are"
        some = "One boundary is" if self.k > 2 and len(piles) == 1 else some
        return f"{self._count_of_groups} {some} only {listed(dict.fromkeys(piles), 3, ' or ')}."

    @property
    def _count_of_groups(self) -> str:
        given, groups = len(self.given), counted(self.k, "group")
        if self.searched and self.k == 1:
            return "The rows make 1 group: no valley was found among them."
        if self.searched:
            return f"The rows make {groups} that valleys separate."
        if given == 1:
            return "There is one label, so one group and no boundary to test."
        if (criterion := self.settings.criterion) != "valley":
            text = f"The {given} labels make {groups} by the criterion {criterion}."
        elif self.k == given:
            text = f"All {given} groups stand: valleys separate them."
        elif self.k == 1:
            text = f"The {given} labels make 1 group: no valley is shown between them."
        else:
            text = f"The {given} labels make {groups} that valleys separate."
        if count := len(self.undecided):
            removed = counted(given - self.k, "boundary", "boundaries")
            verb = "was" if count == 1 else "were"
            why = "" if any(pair.vetoed for pair in self.undecided) else " for lack of rows"
            text += f" Of {removed} removed, {count} {verb} undecided{why}."
        doubted = [pair.confounded for pair in self.pairs if pair.kept and pair.batch_note]
        for flag, doubt in (True, "confounded with the batch"), (False, "not shown within batches"):
            if count := doubted.count(flag):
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
        noise_rows = f"{counted(noise, 'row')} labelled −1" if noise else None
        groups = "Groups, with their medians" + " in a sample of the rows" * self.medians_sampled
        return [
            Fact("k", self.k),
            Fact("members", self.members),
            Fact("sizes", self.sizes),
            Fact("profile", self.profile(), groups, self._profile_grid()),
            Fact("medians_sampled", self.medians_sampled),
            Fact("pairs", self.pairs, "Boundaries", self._pairs_grid() if self.pairs else None),
            Fact("undecided", self.undecided),
            Fact("confounded", self.confounded),
            Fact(None, None, title, picture),
            *(
                Fact(None, None, "note", f"{pair.between}: {note}")
                for pair in self.pairs[:_SHOWN_BOUNDARIES]
                for note in pair.notes
            ),
            Fact("noise", noise, "noise", noise_rows),
            *self.settings.facts(),
        ]

    def _per_row(self) -> dict[str, PerRow]:
        return {"group": self._labels}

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
                f"{'kept' if pair.kept else 'removed'}: {pair.verdict}" + ", vetoed" * pair.vetoed,
                probability(pair.pvalue),
                number(pair.level, 2),
                f"{pair.depth:.0%}",
                *filter(None, [pair._within_batches]),
                f"needs {pair.rows_needed:,} rows" if pair.rows_needed else pair._carried_by,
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
        test = pair_test(prepared, settings)
        owners, decisions = test.scheduler.run(lambda: Agglomeration(test, settings.alpha).run())
        pairs = describe(decisions, test, data)
        curved = any(p.kept and d.result.curved for p, d in zip(pairs, decisions, strict=True))
        view = flat_view(prepared, data.inputs.columns, owners, curved)
    groups = [tuple(np.flatnonzero(owners == owner).tolist()) for owner in np.unique(owners)]
    groups.sort(key=prepared.size, reverse=True)
    sample, numbers = prepared.sample, np.full(owners.size + 1, -1)  # by piece, with noise last
    for g, group in enumerate(groups):
        numbers[list(group)] = g
    medians = np.array([sample.medians(list(group)) for group in groups])
    training = prepared.imputed, sample.pieces, sample.pieces >= 0 if curved else None
    return Audit(
        inputs=data.inputs,
        _warnings=tuple(caveats(prepared, data)),
        members=tuple(tuple(names[piece] for piece in group) for group in groups),
        pairs=pairs,
        sizes=tuple(map(prepared.size, groups)),
        medians=frozen(medians + [float(axis.offset) for axis in data.axes]),
        medians_sampled=bool(sample.piece_rates[:-1].min() < 1),
        given=names,
        settings=settings,
        _labels=data.source.per_row(lambda chunk: numbers[chunk.labels], -1, by_label=True),
        _view=view,
        _predictor=Predictor(data.axes, prepared.preprocessor, *training, numbers),
    )
