"""The coordinates of the tests: ties jittered, units removed, and at most 200 dimensions."""

from dataclasses import dataclass, replace

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.grouping.prepare.sample import Sample
from senbiki.modality.robust import AMPLE_ROWS, FEWEST_ROWS, QUARTILES, fences
from senbiki.modality.ties import Ties, find_ties

MOST_DIMENSIONS = 200

_OUTLIER_IQRS = 8
_QUARTILE_ROWS = 200


@dataclass(frozen=True, slots=True, eq=False)
class Preprocessor:
    """Centres and scales the `columns`, then projects them on `basis` if there are too many.

    `ties` describes every column with many ties, and `coarse` those that are jittered.
    """

    ties: dict[int, Ties]
    coarse: dict[int, Ties]
    seed: int
    columns: Ints
    centre: Floats
    scale: Floats
    basis: Floats | None = None

    def jitter(self, values: Floats, rows: Ints) -> Floats:
        jittered = values.copy() if self.coarse else values
        for j, column in self.coarse.items():
            jittered[:, j] = column.jitter(values[:, j], rows, self.seed, j)
        return jittered

    def transform(self, values: Floats) -> Floats:
        if self.columns.size < values.shape[1]:
            values = values.take(self.columns, axis=1)
        points = values - self.centre
        points /= self.scale
        return points if self.basis is None else points @ self.basis

    def half_spaces(self, normals: Floats, limits: Floats, width: int) -> tuple[Floats, Floats]:
        """Return the same half-spaces in the table's own columns."""
        by_column = (normals if self.basis is None else normals @ self.basis.T) / self.scale
        wide = np.zeros((len(normals), width))
        wide[:, self.columns] = by_column
        return wide, limits + by_column @ self.centre


def fit_preprocessor(sample: Sample, members: list[Ints]) -> tuple[Preprocessor, Floats, Floats]:
    """Return the preprocessor, the sample's points, and the same with outliers imputed."""
    values = sample.values
    screened = np.sort(values[:: max(len(values) // AMPLE_ROWS, 1)].T)
    tied = np.flatnonzero((screened[:, 1:] == screened[:, :-1]).any(axis=1)).tolist()
    ties = {j: found for j in tied if (found := find_ties(values[:, j])) is not None}
    useless = [j for j in tied if j not in ties and (values[:, j] == values[0, j]).all()]
    useless += _redundant(values, list(ties))
    ties = {j: found for j, found in ties.items() if j not in useless}
    columns = np.delete(np.arange(values.shape[1]), useless)

    imputed = _outliers_imputed(values, members)
    scale, largest = _scale(imputed, members), int(sample.sizes.max())
    coarse = {j: found for j, found in ties.items() if found.could_show(scale[j], largest)}
    centre = np.median(imputed[:FEWEST_ROWS], axis=0)[columns]
    fitted = Preprocessor(ties, coarse, sample.seed, columns, centre, scale[columns])
    jittered = fitted.jitter(values, sample.rows)
    if coarse:
        imputed = jittered if imputed is values else np.where(imputed == values, jittered, imputed)
        fitted = replace(fitted, scale=_scale(imputed, members)[columns])
    if columns.size > MOST_DIMENSIONS:
        fitted = replace(fitted, basis=principal_axes(fitted.transform(imputed[:AMPLE_ROWS])))
    points = fitted.transform(jittered)
    return fitted, points, points if imputed is jittered else fitted.transform(imputed)


def principal_axes(points: Floats, most: int = MOST_DIMENSIONS) -> Floats:
    """Return the leading principal axes as columns. No label leaks into them."""
    centred = points - points.mean(axis=0)
    wide = centred.shape[1] > len(centred)
    if not centred.any():
        return np.zeros((points.shape[1], 0))
    variances, axes = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = np.flatnonzero(variances > 1e-12 * variances[-1])[::-1][:most]
    return centred.T @ (axes[:, kept] / np.sqrt(variances[kept])) if wide else axes[:, kept]


def _redundant(values: Floats, tied: list[int]) -> list[int]:
    """Return the tied columns that earlier ones fix. Jittered, copies would make a lattice."""
    if not 1 < len(tied) < min(len(values) / 2, MOST_DIMENSIONS):
        return []
    block = values[:, tied] - values[0, tied]
    block /= np.abs(block).max(axis=0)
    block -= block.mean(axis=0)
    left = block.T @ block
    whole, redundant = left.diagonal().copy(), []
    for i, j in enumerate(tied):
        if left[i, i] < 1e-10 * whole[i]:
            redundant.append(j)
        else:
            left -= np.outer(left[i], left[i] / left[i, i])
    return redundant


def _outliers_imputed(values: Floats, members: list[Ints]) -> Floats:
    """Replace each value far outside its piece's range, such as a code 999, by the median."""
    members = [rows for rows in members if rows.size >= FEWEST_ROWS]
    if not members:
        return values
    heads = (np.sort(values[rows[:_QUARTILE_ROWS]].T).T for rows in members)
    picks = [head[(QUARTILES * len(head)).astype(int) - [0, 0, 1]] for head in heads]
    lower, middles, upper = np.stack(picks, axis=1)
    ranges = np.maximum(upper - lower, np.median(upper - lower, axis=0))
    lows, highs = fences(middles, middles, _OUTLIER_IQRS, ranges)
    imputed = values
    for piece, rows in enumerate(members):
        block = values[rows]
        outlying = (block < lows[piece]) | (block > highs[piece])
        if outlying.any():
            imputed = values.copy() if imputed is values else imputed
            imputed[rows] = np.where(outlying, middles[piece], block)
    return imputed


def _scale(imputed: Floats, members: list[Ints]) -> Floats:
    """Return the standard deviation within pieces, or a thousandth of the range if it is zero."""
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
