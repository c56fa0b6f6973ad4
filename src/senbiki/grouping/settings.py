"""The options that the verbs share, and the pair test that they choose."""

from typing import NamedTuple

from senbiki.core.results.facts import Fact
from senbiki.grouping.criteria.published import INDICES, IndexTest
from senbiki.grouping.pairtest.projection import ValleyTest
from senbiki.grouping.prepare.prepared import PreparedData

CRITERIA = ("valley", *INDICES, "mixture")
SCORES = ("linear", "quadratic")


class Settings(NamedTuple):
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


def pair_test(prepared: PreparedData, settings: Settings) -> ValleyTest:
    if settings.criterion == "valley":
        return ValleyTest(prepared, settings.external, settings.score)
    return IndexTest(prepared, settings.external, settings.score, criterion=settings.criterion)
