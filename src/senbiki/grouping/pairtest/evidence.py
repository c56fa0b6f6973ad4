"""What the counts at one boundary show, before any level is chosen."""

from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.results.facts import Fact
from senbiki.modality.valley import Valley, Verdict, find_valley, rules_out_valley
from senbiki.modality.windows import CENTRES

_CLEAR = 0.01


@dataclass(frozen=True, slots=True)
class Settings:
    alpha: float
    external: bool
    criterion: str
    score: str
    seed: int

    def facts(self) -> list[Fact]:
        origin = "external" if self.external else "taken to come from these columns"
        return [
            Fact("alpha", self.alpha, "test", f"α = {self.alpha:g}; labels {origin}"),
            Fact("external", self.external),
            Fact("criterion", self.criterion),
            Fact("score_kind", self.score),
            Fact("seed", self.seed),
        ]


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    """`histograms` bin the scores of each group, and of the other rows in the window.

    `misaligned` marks a valley that runs through the groups rather than between them.
    `override` is a published index's verdict, where one decides. A `curved` valley is a saddle of
    the cluster tree, and its score is only for the picture.
    """

    histograms: Floats
    valley: Valley
    pvalue: float
    separation: float
    misaligned: bool = False
    note: str | None = None
    override: Verdict | None = None
    curved: bool = False

    def keeps(self, level: float) -> bool:
        return self.override == "separate" if self.override else self.pvalue <= level

    def verdict(self, level: float) -> Verdict:
        if self.override or self.keeps(level):
            return self.override or "separate"
        # Other groups' rows may fill a valley that the pair's own rows show.
        own = find_valley(self.histograms[:2].sum(axis=0))
        hidden = self.histograms[2].any() and own.pvalue <= 0.05
        if self.misaligned or hidden or not rules_out_valley(self.histograms.sum(axis=0)):
            return "undecided"
        return "one"


def weigh(histograms: Floats, separation: float, ratio: float = 1.0) -> Evidence:
    valley = find_valley(histograms.sum(axis=0), ratio)
    below = (
        histograms[:2]
        @ (valley.position > CENTRES)
        / np.maximum(histograms[:2].sum(axis=1), 1e-300)
    )
    if below[0] - below[1] >= 0.5:
        return Evidence(histograms, valley, valley.pvalue, separation)
    misaligned = valley.pvalue < _CLEAR
    note = "there is a valley, but the labels do not follow it" if misaligned else None
    return Evidence(histograms, valley, 1.0, separation, misaligned, note)
