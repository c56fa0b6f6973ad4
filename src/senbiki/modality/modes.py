"""How many peaks one column has, and where."""

from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats, Ints, frozen
from senbiki.core.errors import DataError
from senbiki.core.phrases import counted, number, numbers, p_phrase, probability
from senbiki.core.results.facts import Fact, Histogram
from senbiki.modality.averages import standardised
from senbiki.modality.peaks import peak_of, search_gaps, valley_cuts
from senbiki.modality.summary import PooledSummary, bulk_edges
from senbiki.modality.ties import Ties, copied_rows, find_ties, tie_notes
from senbiki.tables.parse.columns import Axis
from senbiki.tables.validate import Data

_LARGE_PILE = 0.1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Modes(PooledSummary):
    """The peaks of one column that significant valleys separate, as `modes` returns them.

    Attributes
    ----------
    k, locations, cuts : int, ndarray, ndarray
        The number of peaks, their places, and those of the valleys between them, ascending.
    labels : ndarray of int
        Each input row's peak, counted from the left; −1 for a row left out.
    pvalue, alpha, seed : float, float, int
        The p-value against one hill of any shape, allowing for the search; and two arguments.
    biaverage, biaverage_sd : ndarray of shape (2,), float
        The column's biaverage, and the fourth root of its variance.
    mixture_equal, mixture_unequal : Mixture
        Two normals fitted to the column, with equal and with unequal variances.
    headline, warnings, columns, dropped, inputs
        As in every result.

    Examples
    --------
    >>> import senbiki as sb
    >>> found = sb.modes([*range(50), *range(200, 250)])
    >>> found.k, found.labels[[0, -1]].tolist()
    (2, [0, 1])
    """

    locations: Floats
    cuts: Floats
    pvalue: float
    alpha: float
    seed: int
    labels: Ints
    _axis: Axis
    _pile: str
    _histogram: Histogram

    @property
    def k(self) -> int:
        return self.locations.size

    @property
    def _answer(self) -> str:
        name, places, p = self._axis.title, numbers(self.locations, 3), p_phrase(self.pvalue)
        text = f"{name} has {self.k} peaks, near {places} ({p} against one hill)."
        if self.k == 1:
            text = f"{name} shows one peak, near {places}: no valley is significant ({p})."
        return text + self._pile

    def _findings(self) -> list[Fact]:
        sizes = np.bincount(self.labels[self.labels >= 0], minlength=self.k)
        return [
            Fact(None, shown=self._histogram),
            Fact("k", self.k),
            Fact("locations", self.locations, "peaks", numbers(self.locations)),
            Fact("cuts", self.cuts, "valleys", numbers(self.cuts) if self.k > 1 else None),
            Fact("sizes", sizes, "rows in each", ", ".join(f"{size:,}" for size in sizes)),
            Fact("pvalue", self.pvalue, "p-value", probability(self.pvalue)),
            Fact("alpha", self.alpha),
            Fact("seed", self.seed),
            *self._summary_facts(),
        ]

    def _per_row(self) -> dict[str, Ints]:
        return {"peak": self.labels}


def _pile_note(x: Floats, cuts: Floats, copies: int, ties: Ties | None, axis: Axis) -> str:
    """Tell of one value that makes a peak by itself, or whose many repeats the test skipped."""
    if copies >= _LARGE_PILE * x.size:
        values, counts = np.unique(x, return_counts=True)
        if counts.max() >= _LARGE_PILE * x.size:
            pile = f"only the pile of values at {number(values[counts.argmax()] + axis.offset)}"
            return f" {counts.max() / x.size:.0%} of the rows are {pile}, which counts as no peak."
    if ties is None or (limit := ties.point_mass) is None or not cuts.size:
        return ""
    own_peak = x[x <= cuts[0] if limit <= cuts[0] else x > cuts[-1]]
    note = f" One is only the pile of values at {number(limit + axis.offset)}."
    return note if np.mean(own_peak == limit) > 0.5 else ""


def find_modes(data: Data, alpha: float, seed: int) -> Modes:
    axis, x = data.axes[0], data.held.whole.column(0)
    if x.size < 3:
        raise DataError(f"{axis.name!r} has only {counted(x.size, 'value')}. Give at least three.")
    untied, copies, ties = np.sort(x), 0, None
    if (untied[1:] == untied[:-1]).any():
        rows = np.delete(np.arange(x.size), copied_rows(x[:, None]))
        copies, ties = x.size - rows.size, find_ties(x[rows])
        untied = np.sort(x[rows] if ties is None else ties.jitter(x[rows], rows, seed, 0))
    z, centre, unit = standardised(untied)

    gaps = search_gaps(z)
    cuts = valley_cuts(gaps, alpha)
    peaks = np.array([peak_of(hill) for hill in np.split(z, np.searchsorted(z, cuts))])
    cuts, peaks = centre + unit * cuts, np.clip(centre + unit * peaks, x.min(), x.max())
    labels = data.held.by_input_row(sum((x > cut for cut in cuts), np.zeros(x.size, int)), -1)

    warnings = tie_notes(copies, {} if ties is None else {axis.name: ties})
    pile = _pile_note(x, cuts, copies, ties, axis)
    edges = bulk_edges(untied, peaks.tolist())
    counts = np.diff(np.searchsorted(untied, edges))[None] * 1.0
    x, cuts, peaks, edges = (frozen(part + float(axis.offset)) for part in (x, cuts, peaks, edges))
    marks = tuple(zip(peaks.tolist(), numbers(peaks, 3).split(", "), strict=True))
    return Modes(
        inputs=data.inputs,
        _warnings=tuple(warnings),
        _pooled=x,
        _pile=pile,
        locations=peaks,
        cuts=cuts,
        pvalue=min((gap.pvalue for gap in gaps), default=1.0),
        alpha=alpha,
        seed=seed,
        labels=labels,
        _axis=axis,
        _histogram=Histogram(edges, counts, marks),
    )
