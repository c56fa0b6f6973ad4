"""The convex corridor around two groups' axis, in which every row is counted.

Two neighbouring cells of one cloud have a valley between them; a convex window on it has none.
"""

from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats, Ints, frozen
from senbiki.core.kernel import kernel, row_dot

# A group nearer the axis than this, in standard deviations, cannot be walled off.
_ON_AXIS = 1.5
_PEAK_REACH = 2.0


@dataclass(frozen=True, slots=True, eq=False)
class ConvexWindow:
    """The points x with normals·x ≤ limits. `own_face` names the wall facing each piece, or −1."""

    normals: Floats
    limits: Floats
    own_face: Ints

    def inside(self, points: Floats, pieces: Ints) -> Ints:
        found = np.empty(len(points), dtype=np.int64)
        walls = self.normals, self.limits, self.own_face
        return found[: _inside(frozen(points), frozen(pieces), *walls, found)]


def convex_window(
    ends: Floats, others: Floats, other_of_piece: Ints, precision: Floats
) -> ConvexWindow:
    """A wall, parallel to the axis between `ends`, towards each of the `others` that lies off it.

    `other_of_piece` gives each piece's place in `others`, or −1.
    """
    axis = ends[1] - ends[0]
    length = np.sqrt(max(axis @ precision @ axis, 1e-300))
    along = (others - ends[0]) @ (precision @ axis) / length
    offsets = others - ends[0] - np.outer(along, axis / length)
    normals = offsets @ precision
    distances = np.sqrt(np.maximum(np.einsum("ij,ij->i", offsets, normals), 0))
    walled = np.flatnonzero(distances > _ON_AXIS)
    walled = walled[np.argsort(distances[walled])]
    distance, along = distances[walled], along[walled]
    # Halfway would let a third group into the saddle; the three groups' cells meet nearer.
    meeting = (distance**2 + along * (along - length)) / (2 * distance)
    reach = np.clip(meeting, np.maximum(distance / 3, _ON_AXIS / 2), distance / 2)
    # A group that lies far beyond either end threatens less, and its wall can stand farther out.
    beyond = np.maximum(np.maximum(-along, along - length) - _PEAK_REACH, 0)
    reach += beyond**2 / (2 * distance)
    normals = normals[walled] / distance[:, None]
    wall_of_other = np.full(len(others) + 1, -1)
    wall_of_other[walled] = np.arange(walled.size)
    return ConvexWindow(normals, normals @ ends[0] + reach, wall_of_other[other_of_piece])


@kernel
def _inside(
    points: Floats, pieces: Ints, normals: Floats, limits: Floats, own_face: Ints, found: Ints
) -> int:
    """Write the rows inside every wall to `found`; return how many there are."""
    count = 0
    for i in range(pieces.size):
        # Most rows are stopped by the wall that faces their own group, so try that one first.
        own = own_face[pieces[i]]
        if own >= 0 and row_dot(points, i, normals, own) > limits[own]:
            continue
        wall = 0
        while wall < limits.size and row_dot(points, i, normals, wall) <= limits[wall]:
            wall += 1
        if wall == limits.size:
            found[count] = i
            count += 1
    return count
