"""The prepared data: labelled rows, sampled, transformed and summed up piece by piece."""

from dataclasses import dataclass, replace

import numpy as np

from senbiki.core.arrays import Floats, Ints, runs_of
from senbiki.core.moments import Moments
from senbiki.grouping.prepare.embedding import Embedding
from senbiki.grouping.prepare.preprocessing import Preprocessor, fit_preprocessor
from senbiki.grouping.prepare.sample import Sample, draw_sample
from senbiki.tables.passes.chunks import Chunked, Source

# A piece is the rows with one given label; a group is some pieces.
Group = tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class PreparedData:
    """`points` are the sample's rows; `imputed` is the same with outliers imputed.

    `precision` inverts the covariance pooled over all pieces, and measures every distance.
    """

    source: Chunked
    sample: Sample
    preprocessor: Preprocessor
    points: Floats
    imputed: Floats
    members: list[Ints]
    moments: list[Moments]
    means: Floats
    scatter: Floats
    dof: float
    precision: Floats
    embedding: Embedding

    def size(self, group: Group) -> int:
        return int(self.sample.sizes[list(group)].sum())

    def classes(self, first: Group, second: Group) -> Ints:
        """Return each piece's class, then noise's: 0 in `first`, 1 in `second`, and else 2."""
        classes = np.full(len(self.members) + 1, 2)
        classes[list(first)], classes[list(second)] = 0, 1
        return classes

    def centres(self, owners: Ints) -> Floats:
        """Return the mean of each group, where `owners` numbers each piece's group."""
        weights = self.sample.sizes[:-1] * [rows.size > 0 for rows in self.members] + 1e-9
        sums = np.zeros((owners.max() + 1, self.means.shape[1]))
        np.add.at(sums, owners, self.means * weights[:, None])
        return sums / np.maximum(np.bincount(owners, weights), 1e-300)[:, None]

    def rows_of(self, group: Group, most: int) -> Ints:
        """Return up to `most` of a group's sampled rows, drawn evenly from its pieces."""
        rows = np.sort(np.concatenate([self.members[piece][:most] for piece in group]))[:most]
        return rows[self.sample.keys[rows] < self.sample.piece_rates[list(group)].min()]


def prepare(source: Chunked, pieces: int, seed: int, old: Embedding | None = None) -> PreparedData:
    """Sample and prepare a table. An `old` embedding of the same rows is used again."""
    return replace(prepare_sample(draw_sample(source, pieces, seed), old), source=source)


def prepare_sample(sample: Sample, old: Embedding | None = None) -> PreparedData:
    """Prepare a sample as a table of its own."""
    source = Source(sample.values, sample.pieces)
    members = runs_of(sample.pieces, sample.sizes.size - 1)
    preprocessor, points, imputed = fit_preprocessor(sample, members)
    moments = [Moments.of(imputed[rows]) for rows in members]
    scatter = np.sum([part.scatter for part in moments], axis=0)
    dof = sum(max(rows.size - 1, 0) for rows in members)
    width = len(scatter)
    # Columns are in standard deviations, so this shrinks correlations, as few rows require.
    ridge = (2 * width / max(dof, 1)) ** 2 + 1e-9
    size = np.trace(scatter) / max(dof * width, 1) or 1.0
    pooled = (scatter / max(dof, 1) + ridge * size * np.eye(width)) / (1 + ridge)
    means = np.array([part.mean for part in moments])
    embedding = old if old and old.describes(sample) else Embedding(sample, preprocessor)
    summed = moments, means, scatter, dof, np.linalg.inv(pooled), embedding
    return PreparedData(source, sample, preprocessor, points, imputed, members, *summed)
