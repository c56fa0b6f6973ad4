"""Whether a few rows, far from the rest, decide a correlation or a line by themselves."""

import math
from typing import NamedTuple

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.core.moments import Moments
from senbiki.core.phrases import counted, listed
from senbiki.fitting.observations import Points
from senbiki.tables.passes.chunks import Chunk, Chunked, Source

# In median absolute deviations: about five standard deviations of normal data.
_FAR = 7.5
_FEW_ROWS, _FEW_SHARE = 3, 0.1
_FEWEST_LEFT = 5
_DECISIVE_CHANGE_IN_R = 0.3
_SCREENED_ROWS = 1000


class FarRows(NamedTuple):
    """Some input `rows`, and the `r` and `slope` of all the others; NaN if those do not vary."""

    rows: tuple[int, ...]
    r: float
    slope: float

    def __str__(self) -> str:
        numbers = listed([f"{row + 1:,}" for row in self.rows], 5)
        return f"{counted(len(self.rows), 'row')} far from the rest (data row {numbers})"


def decisive_rows(points: Points, r: float, source: Chunked | None = None) -> FarRows | None:
    """Find the few far rows without which r is quite different, if there are such.

    The `source` is needed only if the `points` are a sample of it.
    """
    sample = points.values[:2, :: -(-points.rows.size // _SCREENED_ROWS)]
    if sample.shape[1] <= _FEWEST_LEFT:
        return None
    centres = np.sort(sample)[:, [sample.shape[1] // 2]]
    # Where most values are equal, the spread is taken from further out.
    deviations = np.sort(np.abs(sample - centres))
    spreads = deviations[:, [int(q * (sample.shape[1] - 1)) for q in (0.5, 0.7, 0.9)]].tolist()
    limits = np.array([[_FAR * next(filter(None, own), 0.0)] for own in spreads])
    units = np.where(limits > 0, limits, 1.0)

    def divided(values: Floats) -> tuple[Moments, Ints]:
        far = (np.abs(values - centres) > limits).any(axis=0)
        return Moments.of(((values[:, ~far] - centres) / units).T), np.flatnonzero(far)

    def of_chunk(chunk: Chunk) -> tuple[Moments, Ints]:
        near, far = divided(chunk.matrix(width=2).T)
        return near, chunk.input_rows(far) if source else points.rows[far]

    sampled = source is not None or sample.shape[1] < points.rows.size
    if not (sampled or (deviations[:, -1:] > limits).any()):
        return None
    if abs(divided(sample)[0].correlation - r) < _DECISIVE_CHANGE_IN_R / 2:
        return None
    parts, places = zip(*(source or Source(points.values[:2].T)).map(of_chunk), strict=True)
    near, rows = Moments.merged(parts), np.concatenate(places)
    without = near.correlation
    # A rare level of a code is far from the rest too, so with nothing left only a handful count.
    few = max(_FEW_ROWS, _FEW_SHARE * (near.weight + rows.size) * (without == without))
    change = abs(r - (without if without == without else 0))
    if (
        not 0 < rows.size <= few
        or near.weight < _FEWEST_LEFT
        or not change >= _DECISIVE_CHANGE_IN_R
    ):
        return None
    (x_squares, cross), (x_unit, y_unit) = near.scatter[0].tolist(), units.ravel().tolist()
    slope = cross / x_squares * y_unit / x_unit if x_squares else math.nan
    return FarRows(tuple(rows.tolist()), without, slope)
