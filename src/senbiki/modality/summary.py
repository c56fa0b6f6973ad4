"""What the published procedure reports of a pooled column: its biaverage and two mixtures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from senbiki.core.arrays import Floats, frozen
from senbiki.core.phrases import number, numbers
from senbiki.core.results.base import Result
from senbiki.core.results.facts import Fact
from senbiki.modality.averages import biaverage
from senbiki.modality.mixtures import Mixture, fit_mixtures
from senbiki.modality.robust import fences


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PooledSummary(Result):
    """A result that keeps its own copy of a column, and summarises it when first asked."""

    _pooled: Floats

    @cached_property
    def _biaverage(self) -> tuple[Floats, float]:
        pair, sd = biaverage(self._pooled)
        return frozen(pair), sd

    @property
    def biaverage(self) -> Floats:
        return self._biaverage[0]

    @property
    def biaverage_sd(self) -> float:
        return self._biaverage[1]

    @cached_property
    def _mixtures(self) -> tuple[Mixture, Mixture]:
        return fit_mixtures(self._pooled)

    @property
    def mixture_equal(self) -> Mixture:
        return self._mixtures[0]

    @property
    def mixture_unequal(self) -> Mixture:
        return self._mixtures[1]

    def _summary_facts(self) -> list[Fact]:
        ends = f"{numbers(self.biaverage)} (sd {number(self.biaverage_sd)})"
        equal, unequal = self._mixtures
        return [
            Fact("biaverage", self.biaverage, "biaverage", ends),
            Fact("biaverage_sd", self.biaverage_sd),
            Fact("mixture_equal", equal, "mixture, equal sds", str(equal)),
            Fact("mixture_unequal", unequal, "mixture, unequal sds", str(unequal)),
        ]


def bulk_edges(ascending: Floats, marks: list[float], bins: int = 600) -> Floats:
    """Return equal bins over the values, less outliers that would crowd the rest into one bin."""
    outside = round(0.02 * (ascending.size - 1))
    low, high = min([ascending[outside], *marks]), max([ascending[-1 - outside], *marks])
    span = (high - low) or max(abs(low), 1.0)
    lower, upper = fences(low, high, 1, span)
    low = ascending[ascending.searchsorted(lower)]
    high = ascending[ascending.searchsorted(upper, "right") - 1]
    margin = max(span / bins, bins * np.spacing(max(abs(low), abs(high))))
    return np.linspace(low - margin, high + margin, bins + 1)
