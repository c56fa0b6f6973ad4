"""The labelled rows, made ready for judging: sampled, placed, and summed up piece by piece."""

from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats, Ints, runs_of
from senbiki.core.moments import Moments
from senbiki.grouping.sample import Sample, draw_sample
from senbiki.grouping.space import Space, build_space
from senbiki.grouping.terrain import Terrain
from senbiki.tables.passes.chunks import Chunked, Source

# A piece is the rows with one given label; a group is some pieces.
Group = tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Cloud:
    """`points` are the sample's rows; `tamed` is the same without wild values.

    `precision` inverts the covariance pooled over all pieces, and measures every distance.
    """

    source: Chunked
    sample: Sample
    space: Space
    points: Floats
    tamed: Floats
    members: list[Ints]
    moments: list[Moments]
    means: Floats
    scatter: Floats
    dof: float
    precision: Floats
    terrain: Terrain

    def size(self, group: Group) -> int:
        return int(self.sample.sizes[list(group)].sum())

    def centres(self, owners: Ints) -> Floats:
        """The mean of each group, where `owners` numbers each piece's group."""
        weights = self.sample.sizes[:-1] * [rows.size > 0 for rows in self.members] + 1e-9
        sums = np.zeros((owners.max() + 1, self.means.shape[1]))
        np.add.at(sums, owners, self.means * weights[:, None])
        return sums / np.maximum(np.bincount(owners, weights), 1e-300)[:, None]

    def rows_of(self, group: Group, most: int) -> Ints:
        """Up to `most` of a group's sampled rows, drawn evenly from its pieces."""
        rows = np.sort(np.concatenate([self.members[piece][:most] for piece in group]))[:most]
        return rows[self.sample.tickets[rows] < self.sample.piece_rates[list(group)].min()]


def build_cloud(
    source: Chunked, piece_count: int, seed: int, terrain: Terrain | None = None
) -> Cloud:
    """`terrain`, from an earlier cloud of the same table, saves searching it again."""
    return _cloud_of(source, draw_sample(source, piece_count, seed), seed, terrain)


def recut(cloud: Cloud, rows: Ints, pieces: Ints, terrain: Terrain | None = None) -> Cloud:
    """Some of the sampled rows in new pieces, as a table of their own."""
    sample = cloud.sample.part(rows, pieces)
    return _cloud_of(Source(sample.values, pieces), sample, cloud.space.seed, terrain)


def _cloud_of(source: Chunked, sample: Sample, seed: int, terrain: Terrain | None) -> Cloud:
    members = runs_of(sample.pieces, sample.sizes.size - 1)
    space, points, tamed = build_space(sample, members, seed)
    moments = [Moments.of(tamed[rows]) for rows in members]
    scatter = np.sum([part.scatter for part in moments], axis=0)
    dof = sum(max(rows.size - 1, 0) for rows in members)
    width = len(scatter)
    # Columns are in standard deviations, so this shrinks correlations, as few rows require.
    ridge = (2 * width / max(dof, 1)) ** 2 + 1e-9
    size = np.trace(scatter) / max(dof * width, 1) or 1.0
    pooled = (scatter / max(dof, 1) + ridge * size * np.eye(width)) / (1 + ridge)
    means = np.array([part.mean for part in moments])
    if terrain is None or not terrain.describes(sample):
        terrain = Terrain(sample, space)
    summed = moments, means, scatter, dof, np.linalg.inv(pooled), terrain
    return Cloud(source, sample, space, points, tamed, members, *summed)
