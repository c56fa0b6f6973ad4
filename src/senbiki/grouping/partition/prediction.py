"""The group of a row that was not among those judged."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints
from senbiki.grouping.partition.classifier import Classifier, fit_classifier
from senbiki.grouping.prepare.preprocessing import Preprocessor
from senbiki.tables.new_rows import transform_rows
from senbiki.tables.parse.columns import Axis
from senbiki.tables.passes.chunks import Chunk, Source

_FARTHEST = 1e100


@dataclass(frozen=True, eq=False)
class Predictor:
    """Learns from `points` and their `pieces` when first asked, and answers by `group_of_piece`."""

    axes: tuple[Axis, ...]
    preprocessor: Preprocessor
    points: Floats
    pieces: Ints
    core: Bools | None
    group_of_piece: Ints

    @cached_property
    def _classifier(self) -> Classifier:
        return fit_classifier(self.points, self.pieces, self.core)

    def of_chunk(self) -> Callable[[Chunk], Ints]:
        classify, place, groups = self._classifier, self.preprocessor.transform, self.group_of_piece
        width = len(self.axes)

        def group(chunk: Chunk) -> Ints:
            points = place(chunk.matrix(width=width))
            return groups[classify(np.clip(points, -_FARTHEST, _FARTHEST))]

        return group

    def __call__(self, X: Any) -> Ints:
        columns, _ = transform_rows(X, self.axes, {})
        usable = np.flatnonzero(np.isfinite(columns).all(axis=0))
        if not usable.size:
            return np.full(columns.shape[1], -1)
        return Source(columns.T, usable=usable).per_row(self.of_chunk(), -1).copy()
