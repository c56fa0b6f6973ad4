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
    """`layers` bin the scores of the first group, the second, and the corridor's other rows.

    `astray` marks a valley that runs through the groups rather than between them, and `ruling`
    is a published index's verdict, where one decides. A `curved` valley is a pass between
    neighbours' balls, and its score is only for the picture.
    """

    layers: Floats
    valley: Valley
    pvalue: float
    separation: float
    astray: bool = False
    note: str | None = None
    ruling: Verdict | None = None
    curved: bool = False

    def keeps(self, level: float) -> bool:
        return self.ruling == "separate" if self.ruling else self.pvalue <= level

    def verdict(self, level: float) -> Verdict:
        if self.ruling or self.keeps(level):
            return self.ruling or "separate"
        # Other groups' rows may fill a valley that the pair's own rows show.
        own = find_valley(self.layers[:2].sum(axis=0))
        hidden = self.layers[2].any() and own.pvalue <= 0.05
        if self.astray or hidden or not rules_out_valley(self.layers.sum(axis=0)):
            return "undecided"
        return "one"


def weigh(layers: Floats, separation: float, ratio: float = 1.0) -> Evidence:
    valley = find_valley(layers.sum(axis=0), ratio)
    below = layers[:2] @ (valley.position > CENTRES) / np.maximum(layers[:2].sum(axis=1), 1e-300)
    if below[0] - below[1] >= 0.5:
        return Evidence(layers, valley, valley.pvalue, separation)
    astray = valley.pvalue < _CLEAR
    note = "there is a valley, but the labels do not follow it" if astray else None
    return Evidence(layers, valley, 1.0, separation, astray, note)
