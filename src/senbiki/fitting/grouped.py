"""A fit for each of several sets of rows, and one table of them all."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Floats, Ints, runs_of
from senbiki.core.errors import DataError
from senbiki.core.phrases import counted, listed, p_phrase, probability, with_error
from senbiki.core.progress import report
from senbiki.core.results.base import Result
from senbiki.core.results.facts import Fact, Grid
from senbiki.fitting.assemble import fit_problem
from senbiki.fitting.observations import Observations
from senbiki.fitting.problem import Problem
from senbiki.fitting.result import Fit
from senbiki.fitting.solvers.multistart import StartCache

T = TypeVar("T")

_SHOWN_FITS = 400
_SHOWN_WARNINGS = 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fits(Result, Mapping[Any, Fit]):
    """A read-only dict from each key to its `Fit`, as `by` and ``lines=2`` return it.

    Attributes
    ----------
    by : str
        The column that holds the keys.
    failures : dict
        The reason for each key that has no fit.
    residuals : ndarray
        For each input row, from its own curve.
    shared : tuple of str
        The parameters that the curves have in common.
    pvalue : float or None
        Of the shared parameters against separate fits; or of the valley between two lines.
    verdict : {"separate", "one", "undecided"} or None
        Whether two lines are really two.
    labels : ndarray or None
        Each input row's line, 0 or 1.

    Examples
    --------
    >>> import senbiki as sb
    >>> x, y = [0, 1, 2, 0, 1, 2], [0.1, 0.9, 2.1, 5.0, 6.1, 6.9]
    >>> fits = sb.fit(x, y, by=["a", "a", "a", "b", "b", "b"], shared="slope")
    >>> fits["b"].headline
    'y = (0.975 ± 0.061) × x + (5.025 ± 0.093)'
    """

    by: str
    _fits: Mapping[Any, Fit]
    failures: Mapping[Any, str]
    residuals: Floats
    shared: tuple[str, ...] = ()
    pvalue: float | None = None
    verdict: str | None = None
    labels: Ints | None = None

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __getitem__(self, key: Any) -> Fit:
        if key in self.failures:
            raise KeyError(f"{key!r} has no fit. {self.failures[key]}")
        return self._fits[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

    def table(self) -> list[dict[str, Any]]:
        """Give the figures of all the fits, ready for a data frame.

        Returns
        -------
        list of dict
            A row for each key. That of a failed key has only its `error`.
        """
        rows = []
        for key, fit in self._fits.items():
            row = {self.by: key, "rows": fit.inputs.rows}
            figures = [(name, value, fit.stderr[name]) for name, value in fit.params.items()]
            figures += [(e.name, e.value, e.stderr) for e in fit._estimates]
            for name, value, error in figures:
                row |= {name + "_" * (name in row): value, f"{name}_stderr": error}
            rows.append({**row, "rss": fit.rss, "chi2": fit.chi2, "dof": fit.dof, "error": None})
        blank = dict.fromkeys(rows[0] if rows else ())
        return rows + [blank | {self.by: key, "error": why} for key, why in self.failures.items()]

    def _with_estimates(self, expressions: list[str], readings: list[float]) -> "Fits":
        fits = {key: fit._with_estimates(expressions, readings) for key, fit in self.items()}
        return replace(self, _fits=fits)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        found = [f"{key}: {text}" for key, fit in self._fits.items() for text in fit.warnings]
        more = len(found) - _SHOWN_WARNINGS
        rest = [f"And {more:,} more, in each fit's own warnings."] * (more > 0)
        return (*self._warnings, *found[:_SHOWN_WARNINGS], *rest)

    @property
    def _answer(self) -> str:
        p = p_phrase(self.pvalue)
        if self.verdict:
            return {
                "separate": f"The rows lie on two lines: a valley runs between them ({p}).",
                "one": f"The rows form one band: they rule out a deep valley within it ({p}).",
                "undecided": f"Undecided: no valley is shown between two lines ({p}).",
            }[self.verdict]
        first = next(iter(self._fits.values()))
        text = f"{first._fitted.points.y_axis.title} = {first._fitted.problem.model.text}"
        text += f", for {counted(len(self), 'value')} of {self.by}"
        text += f"; {len(self.failures):,} more failed." if self.failures else "."
        if self.shared:
            values = listed([f"{name} = {first._shown(name)}" for name in self.shared])
            tested = f" ({p} against separate fits)" * (self.pvalue == self.pvalue)
            text += f" They share {values}{tested}."
        return text

    def _findings(self) -> list[Fact]:
        failed = Grid((self.by, "reason"), [(str(k), why) for k, why in self.failures.items()])
        return [
            Fact("table", self.table(), "", self._grid()),
            Fact("fits", self._fits),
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
        shown = list(self._fits.items())[:_SHOWN_FITS]
        first = shown[0][1]
        header = [self.by, "rows", *first.params, *(e.name for e in first._estimates)]
        rows = [
            [str(key), f"{fit.inputs.rows:,}", *map(fit._shown, fit.params)]
            + ["; ".join([with_error(e.value, e.stderr), *e.warnings]) for e in fit._estimates]
            for key, fit in shown
        ]
        if len(shown) < len(self):
            rows.append([f"and {len(self) - len(shown):,} more", *[""] * (len(header) - 1)])
        return Grid(header, rows)


def parts_of(rows: Observations, keys: tuple[Any, ...]) -> dict[Any, Ints]:
    """Return each key's positions among the usable rows, of which it may have none."""
    assert rows.data.labels is not None
    names, parts = rows.data.labels.names, dict.fromkeys(keys, np.empty(0, dtype=np.int64))
    return parts | dict(zip(names, runs_of(rows.data.held.whole.labels, len(names)), strict=True))


def fit_each(problem: Problem, rows: Observations, parts: Mapping[Any, Ints], by: str) -> Fits:
    cache = StartCache()
    fits, failures = each_part(rows, parts, lambda part: fit_problem(problem, part, cache))
    require_some(fits, failures, by)
    return gather_fits(rows, parts, fits, failures, by)


def each_part(
    rows: Observations, parts: Mapping[Any, Ints], method: Callable[[Observations], T]
) -> tuple[dict[Any, T], dict[Any, str]]:
    """Return what `method` gives for each part, and the reason for each on which it fails."""
    found, failures = {}, {}
    for done, (key, positions) in enumerate(parts.items()):
        report("Fitting %d of %d", done + 1, len(parts))
        try:
            if not positions.size:
                raise DataError("Every row has a missing value.")
            found[key] = method(rows.among(positions))
        except DataError as error:
            failures[key] = str(error)
    return found, failures


def require_some(found: Mapping[Any, Any], failures: Mapping[Any, str], by: str) -> None:
    if not found:
        key, why = next(iter(failures.items()))
        raise DataError(f"No value of {by!r} can be fitted. For {key!r}: {why}")


def gather_fits(
    rows: Observations,
    parts: Mapping[Any, Ints],
    fits: Mapping[Any, Fit],
    failures: Mapping[Any, str],
    by: str,
) -> Fits:
    residuals = np.full(len(rows), np.nan)
    for key, fit in fits.items():
        residuals[parts[key]] = fit.residuals
    residuals = rows.data.held.by_input_row(residuals)
    return Fits(inputs=rows.data.inputs, by=by, _fits=fits, failures=failures, residuals=residuals)
