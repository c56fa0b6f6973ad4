"""The convex window around two groups' axis, in which every row is counted.

Two neighbouring k-means pieces of one cloud have a valley between them. A log-concave cloud stays
log-concave in a convex window and under projection (Prékopa 1973), and so has none.
"""

from typing import NamedTuple

import numpy as np

from senbiki.core.arrays import Floats, Ints, frozen
from senbiki.core.kernel import kernel, row_dot
from senbiki.grouping.prepare.prepared import PreparedData
from senbiki.modality.robust import FEWEST_ROWS

# A group nearer the axis than this, in standard deviations, cannot be shut out.
_ON_AXIS = 1.5


class ConvexWindow(NamedTuple):
    """The half-spaces normals·x ≤ limits. `facing` names the one that faces each piece, or −1."""

    normals: Floats
    limits: Floats
    facing: Ints

    def inside(self, points: Floats, pieces: Ints) -> Ints:
        found = np.empty(len(points), dtype=np.int64)
        return found[: _inside(frozen(points), frozen(pieces), *self, found)]


def convex_window(prepared: PreparedData, owners: Ints, a: int, b: int) -> ConvexWindow:
    """Shut out each other group by a half-space parallel to the axis of groups `a` and `b`."""
    centres, precision = prepared.centres(owners), prepared.precision
    axis = centres[b] - centres[a]
    length = np.sqrt(max(axis @ precision @ axis, 1e-300))
    along = (centres - centres[a]) @ (precision @ axis) / length
    offsets = centres - centres[a] - np.outer(along, axis / length)
    normals = offsets @ precision
    distances = np.sqrt(np.maximum(np.einsum("ij,ij->i", offsets, normals), 0))
    sizes = np.bincount(owners, prepared.sample.sizes[:-1])
    sizes[[a, b]] = 0
    others = np.flatnonzero((distances > _ON_AXIS) & (sizes >= FEWEST_ROWS))
    others = others[np.argsort(distances[others])]
    distance, along = distances[others], along[others]
    # Halfway would let a third group into the saddle; the three groups' Voronoi cells meet nearer.
    meeting = (distance**2 + along * (along - length)) / (2 * distance)
    margin = np.clip(meeting, _ON_AXIS / 2, distance / 2)
    normals, facing = normals[others] / distance[:, None], np.full(len(centres), -1)
    facing[others] = np.arange(others.size)
    return ConvexWindow(normals, normals @ centres[a] + margin, np.append(facing[owners], -1))


@kernel
def _inside(
    points: Floats, pieces: Ints, normals: Floats, limits: Floats, facing: Ints, found: Ints
) -> int:
    """Write the rows inside every half-space to `found`; return how many there are."""
    count = 0
    for i in range(pieces.size):
        # Most rows are shut out by the half-space that faces their own group: try that one first.
        own = facing[pieces[i]]
        if own >= 0 and row_dot(points, i, normals, own) > limits[own]:
            continue
        face = 0
        while face < limits.size and row_dot(points, i, normals, face) <= limits[face]:
            face += 1
        found[count] = i
        count += face == limits.size
    return count
