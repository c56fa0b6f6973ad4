"""A fit for each of several sets of rows, and one table of them all."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Floats, Ints, runs_of
from senbiki.core.errors import DataError
from senbiki.core.phrases import counted, listed, p_phrase, probability, with_error
from senbiki.core.progress import report
from senbiki.core.results.base import Result
from senbiki.core.results.facts import Fact, Grid
from senbiki.fitting.observations import Observations
from senbiki.fitting.result import Fit

_SHOWN_FITS = 400
_SHOWN_WARNINGS = 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fits(Result, Mapping[Any, Fit]):
    """Maps each key to its `Fit`. `failures` gives the reason for each key that has none.

    With `shared` parameters, `pvalue` tests them against separate fits. With two lines, it is the
    valley test's, and `labels` gives each input row's line.
    """

    by: str
    fits: Mapping[Any, Fit]
    failures: Mapping[Any, str] = field(default_factory=dict)
    residuals: Floats
    shared: tuple[str, ...] = ()
    pvalue: float | None = None
    verdict: str | None = None
    labels: Ints | None = None
    seed: int = 0

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __getitem__(self, key: Any) -> Fit:
        if key in self.failures:
            raise KeyError(f"{key!r} has no fit. {self.failures[key]}")
        return self.fits[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.fits)

    def __len__(self) -> int:
        return len(self.fits)

    def table(self) -> list[dict[str, Any]]:
        """A row for each key, ready for a data frame; a failed key has only its `error`."""
        rows = []
        for key, fit in self.fits.items():
            row = {self.by: key, "rows": fit.inputs.rows}
            figures = [(name, value, fit.stderr[name]) for name, value in fit.params.items()]
            for name, value, error in figures + [
                (e.name, e.value, e.stderr) for e in fit.estimates
            ]:
                row |= {name + "_" * (name in row): value, f"{name}_stderr": error}
            rows.append({**row, "rss": fit.rss, "chi2": fit.chi2, "dof": fit.dof, "error": None})
        blank = dict.fromkeys(rows[0] if rows else ())
        return rows + [blank | {self.by: key, "error": why} for key, why in self.failures.items()]

    def each(self, change: Callable[[Fit], Fit]) -> "Fits":
        return replace(self, fits={key: change(fit) for key, fit in self.fits.items()})

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        found = [f"{key}: {text}" for key, fit in self.fits.items() for text in fit.warnings]
        more = len(found) - _SHOWN_WARNINGS
        rest = [f"And {more:,} more, in each fit's own warnings."] * (more > 0)
        return (*self._warnings, *found[:_SHOWN_WARNINGS], *rest)

    @property
    def headline(self) -> str:
        p = p_phrase(self.pvalue)
        if self.verdict:
            return {
                "separate": f"The rows lie on two lines: a valley runs between them ({p}).",
                "one": f"The rows form one band: they rule out a deep valley within it ({p}).",
                "undecided": f"Undecided: no valley is shown between two lines ({p}).",
            }[self.verdict]
        first = next(iter(self.fits.values()))
        text = f"{first.points.axes[first.width].title} = {first.curve.model.text}"
        text += f", for {counted(len(self), 'value')} of {self.by}"
        text += f"; {len(self.failures):,} more failed." if self.failures else "."
        if self.shared:
            values = listed([f"{name} = {first.shown(name)}" for name in self.shared])
            tested = f" ({p} against separate fits)" * (self.pvalue == self.pvalue)
            text += f" They share {values}{tested}."
        return text

    def _findings(self) -> list[Fact]:
        failed = Grid((self.by, "reason"), [(str(k), why) for k, why in self.failures.items()])
        return [
            Fact("table", self.table(), "", self._grid()),
            Fact("fits", self.fits),
            Fact("failures", self.failures, "Not fitted", failed if self.failures else None),
            Fact("by", self.by),
            Fact("shared", self.shared),
            Fact("verdict", self.verdict, "verdict", self.verdict),
            Fact(
                "pvalue", self.pvalue, "p-value", (self.pvalue and probability(self.pvalue)) or None
            ),
        ]

    def _per_row(self) -> dict[str, NDArray[Any]]:
        return {"residual": self.residuals} | ({} if self.labels is None else {"line": self.labels})

    def _grid(self) -> Grid:
        shown = list(self.fits.items())[:_SHOWN_FITS]
        first = shown[0][1]
        header = [self.by, "rows", *first.params, *(e.name for e in first.estimates)]
        rows = [
            [str(key), f"{fit.inputs.rows:,}", *map(fit.shown, fit.params)]
            + ["; ".join([with_error(e.value, e.stderr), *e.warnings]) for e in fit.estimates]
            for key, fit in shown
        ]
        if len(shown) < len(self):
            rows.append([f"and {len(self) - len(shown):,} more", *[""] * (len(header) - 1)])
        return Grid(header, rows)


def parts_of(rows: Observations) -> dict[Any, Ints]:
    """For each key, its places among the usable rows."""
    assert rows.data.labels is not None
    names = rows.data.labels.names
    return dict(zip(names, runs_of(rows.data.held.whole.labels, len(names)), strict=True))


def fit_each(
    rows: Observations, parts: Mapping[Any, Ints], fit: Callable[[Observations], Fit], by: str
) -> Fits:
    fits: dict[Any, Fit] = {}
    failures: dict[Any, str] = {}
    for key, places in parts.items():
        report("Fitting %d of %d", len(fits) + len(failures) + 1, len(parts))
        try:
            if not places.size:
                raise DataError("Every row has a missing value.")
            fits[key] = fit(rows.among(places))
        except DataError as error:
            failures[key] = str(error)
    if not fits:
        key, why = next(iter(failures.items()))
        raise DataError(f"No value of {by!r} can be fitted. For {key!r}: {why}")
    residuals = joined_residuals(rows, parts, fits)
    return Fits(inputs=rows.data.inputs, by=by, fits=fits, failures=failures, residuals=residuals)


def joined_residuals(
    rows: Observations, parts: Mapping[Any, Ints], fits: Mapping[Any, Fit]
) -> Floats:
    residuals = np.full(len(rows), np.nan)
    for key, fit in fits.items():
        residuals[parts[key]] = fit.residuals
    return rows.data.held.by_input_row(residuals)
