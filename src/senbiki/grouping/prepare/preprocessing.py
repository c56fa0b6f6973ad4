"""The coordinates that boundaries are judged in: ties spread, units removed, not too many."""

from dataclasses import dataclass, replace

import numpy as np

from senbiki.core.arrays import Floats, Ints, frozen
from senbiki.grouping.prepare.sample import Sample
from senbiki.modality.ties import Ties, columns_with_ties, find_ties
from senbiki.modality.valley import FEWEST_ROWS

MOST_DIMENSIONS = 200

_OUTLIER_IQRS = 8
_GLANCE = 200
_AXIS_ROWS = 2000


@dataclass(frozen=True, slots=True, eq=False)
class Preprocessor:
    """`columns` are centred and scaled, then turned onto `basis` if there are too many.

    `steps` describes every column with many ties, and `coarse` those whose ties are spread.
    """

    steps: dict[int, Ties]
    coarse: dict[int, Ties]
    seed: int
    columns: Ints
    centre: Floats
    scale: Floats
    basis: Floats | None = None

    def jitter(self, values: Floats, rows: Ints) -> Floats:
        return _jitter(values, rows, self.coarse, self.seed)

    def jitter_all(self, values: Floats, rows: Ints) -> Floats:
        """Even the steps too fine to show on a score: a small ball would see them."""
        return _jitter(values, rows, self.steps, self.seed)

    def transform(self, spread: Floats) -> Floats:
        """The coordinates of rows whose ties are already spread."""
        if self.columns.size < spread.shape[1]:
            spread = spread.take(self.columns, axis=1)
        points = spread - self.centre
        points /= self.scale
        return points if self.basis is None else points @ self.basis

    def unprojected(self) -> "Preprocessor":
        return replace(self, basis=None)

    def half_spaces(self, normals: Floats, limits: Floats, width: int) -> tuple[Floats, Floats]:
        """The same half-spaces, for rows that are spread but not yet placed."""
        by_column = (normals if self.basis is None else normals @ self.basis.T) / self.scale
        wide = np.zeros((len(normals), width))
        wide[:, self.columns] = by_column
        return wide, limits + by_column @ self.centre


def fit_preprocessor(
    sample: Sample, members: list[Ints], seed: int
) -> tuple[Preprocessor, Floats, Floats]:
    """The space, the sample's points in it, and the same with wild values tamed for fitting."""
    values = sample.values
    tied = columns_with_ties(values)
    steps = {int(j): found for j in tied if (found := find_ties(values[:, j])) is not None}
    useless = [j for j in tied if j not in steps and (values[:, j] == values[0, j]).all()]
    useless += _redundant(values, list(steps))
    steps = {j: found for j, found in steps.items() if j not in useless}
    columns = np.delete(np.arange(values.shape[1]), useless)

    imputed = _outliers_imputed(values, members)
    scale, largest = _scale(imputed, members), int(sample.sizes.max())
    coarse = {j: found for j, found in steps.items() if found.could_show(scale[j], largest)}
    spread = _jitter(values, sample.rows, coarse, seed)
    if coarse:
        imputed = spread if imputed is values else np.where(imputed == values, spread, imputed)
        scale = _scale(imputed, members)
    centre = np.median(imputed[:9], axis=0)
    preprocessor = Preprocessor(steps, coarse, seed, columns, centre[columns], scale[columns])
    if columns.size > MOST_DIMENSIONS:
        preprocessor = replace(
            preprocessor, basis=principal_axes(preprocessor.transform(imputed[:_AXIS_ROWS]))
        )
    points = preprocessor.transform(spread)
    return preprocessor, points, points if imputed is spread else preprocessor.transform(imputed)


def principal_axes(points: Floats, most: int = MOST_DIMENSIONS) -> Floats:
    """Found without the labels, so that no label leaks into a held-out score."""
    centred = points - points.mean(axis=0)
    wide = centred.shape[1] > len(centred)
    if not centred.any():
        return np.zeros((points.shape[1], 0))
    variances, axes = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = np.flatnonzero(variances > 1e-12 * variances[-1])[::-1][:most]
    return centred.T @ (axes[:, kept] / np.sqrt(variances[kept])) if wide else axes[:, kept]


def winsorised(values: Floats) -> Floats:
    """With far values pulled in, where they are too few to be a group."""
    if len(values) < 4 * FEWEST_ROWS:
        return values
    ranks = [FEWEST_ROWS - 1, len(values) - FEWEST_ROWS]
    low, high = np.partition(values.T, ranks)[:, ranks].T
    reach = np.where(high > low, (high - low) / 2, np.inf)
    return np.clip(values, low - reach, high + reach)


def _jitter(values: Floats, rows: Ints, steps: dict[int, Ties], seed: int) -> Floats:
    if not steps:
        return values
    spread = values.copy()
    for j, column in steps.items():
        spread[:, j] = column.jitter(values[:, j], rows, seed, j)
    return frozen(spread)


def _redundant(values: Floats, stepped: list[int]) -> list[int]:
    """Stepped columns that earlier ones fix: spread apart, a copy would show the steps again."""
    if not 1 < len(stepped) < min(len(values) / 2, MOST_DIMENSIONS):
        return []
    block = values[:, stepped] - values[0, stepped]
    block /= np.abs(block).max(axis=0)
    block -= block.mean(axis=0)
    left = block.T @ block
    whole, redundant = left.diagonal().copy(), []
    for i, j in enumerate(stepped):
        if left[i, i] < 1e-10 * whole[i]:
            redundant.append(j)
        else:
            left -= np.outer(left[i], left[i] / left[i, i])
    return redundant


def _outliers_imputed(values: Floats, members: list[Ints]) -> Floats:
    """With each value far outside its piece's range, such as a code 999, set to the median."""
    members = [rows for rows in members if rows.size >= 4]
    if not members:
        return values
    glances = (np.sort(values[rows[:_GLANCE]].T) for rows in members)
    quartiles = np.array([g[:, np.arange(1, 4) * g.shape[1] // 4 - [0, 0, 1]] for g in glances])
    ranges = quartiles[:, :, 2] - quartiles[:, :, 0]
    reaches = _OUTLIER_IQRS * np.maximum(ranges, np.median(ranges, axis=0))
    reaches[reaches == 0] = np.inf  # in a column that is mostly one value, the rest is the signal
    imputed = values
    for rows, medians, reach in zip(members, quartiles[:, :, 1], reaches, strict=True):
        outlying = np.abs(values[rows] - medians) > reach
        if outlying.any():
            imputed = values.copy() if imputed is values else imputed
            imputed[rows] = np.where(outlying, medians, values[rows])
    return imputed


def _scale(imputed: Floats, members: list[Ints]) -> Floats:
    """The standard deviation within pieces, or a sliver of the range where that is nothing."""
    extent = np.ptp(imputed, axis=0)
    extent[extent == 0] = 1.0
    squares, count = np.zeros(extent.size), 0
    for rows in members:
        if rows.size > 1:
            block = imputed[rows]
            block -= block[0].copy()
            block /= extent  # so that no square overflows
            block -= block.mean(axis=0)
            squares += np.einsum("ij,ij->j", block, block)
            count += rows.size - 1
    within = np.sqrt(squares / max(count, 1))
    return extent * np.where(within > 0, within, 1e-3)
