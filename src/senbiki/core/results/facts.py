"""What a result says, listed once for the terminal, JSON and HTML views."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats


@dataclass(frozen=True, slots=True)
class Grid:
    """A small table of text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True, slots=True, eq=False)
class Histogram:
    """Counts in equal bins, with a row of `counts` for each class, and named `marks`."""

    edges: Floats
    counts: Floats
    marks: tuple[tuple[float, str], ...] = ()

    @property
    def pooled(self) -> Floats:
        return self.counts.sum(axis=0)

    def coarsened(self, most: int) -> "Histogram":
        """Return the filled range in at most `most` bins, and fewer if the rows are few."""
        filled = np.flatnonzero(self.pooled)
        if not filled.size:
            return self
        counts = self.counts[:, filled[0] : filled[-1] + 1]
        bins = min(most, max(12, 2.5 * np.sqrt(counts.sum())))
        step = int(np.ceil(counts.shape[1] / bins))
        joined = np.add.reduceat(counts, np.arange(0, counts.shape[1], step), axis=1)
        width = step * (self.edges[1] - self.edges[0])
        edges = self.edges[filled[0]] + width * np.arange(joined.shape[1] + 1)
        return Histogram(edges, joined, self.marks)


@dataclass(frozen=True, slots=True, eq=False)
class Fact:
    """`key` and `value` go to JSON; `label` and `shown` go to a reader. Either may be absent."""

    key: str | None
    value: Any = None
    label: str = ""
    shown: str | Grid | Histogram | None = None
