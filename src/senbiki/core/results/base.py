"""The base of every result: where its rows came from, and its three views."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from senbiki.core.phrases import counted, listed, quoted
from senbiki.core.results.facts import Fact

# Why a column of numbers is left out unless it is asked for.
EMPTY, IDENTIFIER, CODE = "mostly empty", "an identifier", "a code"
# From this share of the rows up, their loss is stated in the headline.
_LARGE_LOSS = 0.2


@dataclass(frozen=True, slots=True, eq=False)
class Inputs:
    """Which of the user's columns and rows a method was given.

    `unlisted` counts the rows that were left out after `dropped` had grown too long.
    `representation` is the key of an AnnData's coordinates.
    """

    columns: tuple[str, ...]
    rows: int
    dropped: tuple[int, ...] = ()
    missing: Mapping[str, int] = field(default_factory=dict)
    left_out: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    unlisted: int = 0
    representation: str | None = None

    @property
    def dropped_count(self) -> int:
        return len(self.dropped) + self.unlisted


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """What every result has.

    Attributes
    ----------
    headline, warnings : str, tuple of str
        The answer in plain words, and any doubts about it.
    columns, dropped : tuple
        The columns used, and the rows left out for a missing value, counted from 0.
    inputs : Inputs
        Those two, with the count of `rows`, the columns `left_out` and the `notes`.
    """

    inputs: Inputs
    _warnings: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        answer, lost = self._answer, self.inputs.dropped_count
        if not lost or lost / (given := lost + self.inputs.rows) < _LARGE_LOSS:
            return answer
        worst = sorted(self.inputs.missing, key=self.inputs.missing.__getitem__, reverse=True)
        return (
            f"{answer.removesuffix('.')}. This rests on {self.inputs.rows:,} of {given:,} rows: "
            f"{lost / given:.0%} are left out for a missing value in {quoted(worst, 3)}."
        )

    @property
    @abstractmethod
    def _answer(self) -> str:
        """The answer, in plain words."""

    @abstractmethod
    def _findings(self) -> list[Fact]:
        """Return the facts that are particular to this kind of result."""

    def _per_row(self) -> Mapping[str, ArrayLike]:
        """Return the arrays that hold one value for each input row."""
        return {}

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._warnings

    @property
    def columns(self) -> tuple[str, ...]:
        return self.inputs.columns

    @property
    def dropped(self) -> tuple[int, ...]:
        """The rows left out for a missing value, counted from 0."""
        return self.inputs.dropped

    def _facts(self) -> list[Fact]:
        inputs = self.inputs
        rows = f"{inputs.rows:,} used"
        if inputs.dropped:
            blamed = [f"{name!r} ({count:,})" for name, count in inputs.missing.items()]
            rows += f"; {counted(inputs.dropped_count, 'row')} left out"
            rows += f" for a missing value in {listed(blamed)}"
        left_out = listed([f"{name} ({why})" for name, why in inputs.left_out.items()])
        if {EMPTY, IDENTIFIER, CODE}.intersection(inputs.left_out.values()):
            left_out += ". To use one, name it with the others in columns"
        return [
            *self._findings(),
            Fact("rows", inputs.rows, "rows", rows),
            Fact("dropped", inputs.dropped),
            Fact("missing", inputs.missing),
            Fact("columns", inputs.columns, "columns used", listed(inputs.columns)),
            *[Fact("use_rep", inputs.representation)] * bool(inputs.representation),
            Fact("left_out", inputs.left_out, "columns left out", left_out or None),
            Fact("notes", inputs.notes),
            *(Fact(None, label="note", shown=note) for note in inputs.notes),
            Fact("warnings", self.warnings),
            *(Fact(None, label="warning", shown=warning) for warning in self.warnings),
        ]

    def to_dict(self, per_row: bool = False) -> dict[str, Any]:
        """Return strict JSON data, with None for NaN; with `per_row`, each row's results too."""
        facts = {fact.key: fact.value for fact in self._facts() if fact.key}
        return _plain(
            {"headline": self.headline} | facts | dict(self._per_row() if per_row else {})
        )

    def __repr__(self) -> str:
        from senbiki.core.results.text import as_text

        return as_text(self.headline, self._facts())

    def _repr_html_(self) -> str:
        from senbiki.core.results.html import render

        return render("notebook.html", headline=self.headline, facts=self._facts())


def _plain(value: Any) -> Any:
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if hasattr(value, "to_dict"):
        return _plain(value.to_dict())
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
