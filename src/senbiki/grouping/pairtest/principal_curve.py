"""Scoring two groups that bend along their principal curve (Hastie & Stuetzle 1989).

An evenly filled arc, projected on its chord, heaps up at both ends. Along the arc it is flat.
"""

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints, squares_between
from senbiki.core.kernel import kernel
from senbiki.grouping.prepare.preprocessing import principal_axes

_SLICES = 12
_FEWEST_IN_SLICE = 8
_LEAST_BEND = 0.25
# A geodesic bends a little even through a round blob.
_LEAST_GEODESIC_BEND = 0.7
_REFITS = 2
_CURVE_DIMENSIONS = 4
_GEODESIC_ROWS = 400


def along_curve(points: Floats, second: Bools, score: Floats, depth: float) -> list[Floats]:
    """Return arc length in two metrics, with the groups' medians at 0 and 1.

    Return none if the groups lie too straight for their bend to explain a valley of this `depth`.
    """
    count = min(_SLICES, len(points) // _FEWEST_IN_SLICE)
    if count < 4 or points.shape[1] < 2:
        return []
    step = -(-len(points) // _GEODESIC_ROWS)
    subset = points[::step] - points[::step].mean(axis=0)
    straight = _slices(score[::step], count)
    weights = _relevance(subset, straight)
    view = weights[:, None] * principal_axes(subset * weights, _CURVE_DIMENSIONS)
    if view.shape[1] < 2:
        return []
    points = points - points.mean(axis=0)
    subset = points[::step] @ view
    slices = _slices(_geodesic(subset, second[::step]), count)
    # Judged before any refit, because a refitted curve would wind through a round blob too.
    if _bend(subset, slices) < _LEAST_GEODESIC_BEND + depth:
        slices = straight
        if _bend(subset, slices) < _LEAST_BEND + 0.7 * depth:
            return []
    viewed = points @ view
    first = _refitted(viewed, _arc_length(viewed, _knots(subset, slices)), count)
    # Those weights stretch some parts of the curve; the columns' noise gives a second metric.
    noise = np.diff(points[np.argsort(first)], axis=0).std(axis=0)
    points /= np.maximum(noise, 1e-9 * noise.max())
    viewed = points @ principal_axes(_knots(points, _slices(first, count)), _CURVE_DIMENSIONS)
    arcs = []
    for arc in (first, _refitted(viewed, first, count)):
        zero, one = np.median(arc[~second]), np.median(arc[second])
        arcs += [(arc - zero) / (one - zero)] if one != zero else []
    return arcs


def _slices(order: Floats, count: int) -> list[Ints]:
    return np.array_split(np.argsort(order), count)


def _refitted(points: Floats, arc: Floats, count: int) -> Floats:
    for _ in range(_REFITS):
        arc = _arc_length(points, _knots(points, _slices(arc, count)))
    return arc


def _relevance(centred: Floats, slices: list[Ints]) -> Floats:
    """Weight each column by how far its mean or spread follows the score, whatever its units."""
    both = np.hstack([centred, np.abs(centred)])
    both -= both.mean(axis=0)
    squares = np.einsum("ij,ij->j", both, both) + 1e-300
    between = np.array([rows.size for rows in slices]) @ np.square(_knots(both, slices))
    explained = 1 - (1 - between / squares) * (len(both) - 1) / (len(both) - len(slices))
    return np.sqrt(explained.reshape(2, -1).max(axis=0).clip(0) / squares[: centred.shape[1]])


def _geodesic(points: Floats, second: Bools) -> Floats:
    """Return each row's geodesic distance from where the groups touch, negative in the first.

    Starting from one point of contact orders an arc, and opens a ring at its other contact.
    """
    hops = squares_between(points, points)
    across = np.where(second[:, None] != second, hops, np.inf)
    few = min(3, second.sum(), (~second).sum())
    start = int(np.partition(across, few - 1, axis=1)[:, few - 1].argmin())
    distance, parent = np.full(len(points), np.inf), np.arange(len(points))
    _shortest_paths(hops, start, distance, parent, np.zeros(len(points), dtype=bool))
    # A label may recur farther along, so far rows take the side that their path set out on.
    near = distance <= np.quantile(distance, 0.3)
    parent[near] = np.flatnonzero(near)
    for _ in range(len(points).bit_length()):
        parent = parent[parent]
    return np.where(second[parent], distance, -distance)


@kernel
def _shortest_paths(hops: Floats, start: int, distance: Floats, parent: Ints, done: Bools) -> None:
    """Run Dijkstra's algorithm on a complete graph; `distance` starts infinite and `done` false."""
    here, distance[start] = start, 0.0
    for _ in range(done.size):
        done[here], following, least = True, here, np.inf
        for i in range(done.size):
            if not done[i]:
                if distance[here] + hops[here, i] < distance[i]:
                    distance[i], parent[i] = distance[here] + hops[here, i], here
                if distance[i] < least:
                    following, least = i, distance[i]
        here = following


def _arc_length(points: Floats, knots: Floats) -> Floats:
    """Project each point on the line through `knots`, whose ends run on a little."""
    steps = np.diff(knots, axis=0)
    lengths = np.linalg.norm(steps, axis=1) + 1e-300
    steps /= lengths[:, None]
    along = points @ steps.T - np.einsum("ij,ij->i", knots[:-1], steps)
    least, most = np.zeros(lengths.size), lengths.copy()
    least[0], most[-1] = -lengths[0] / 2, 1.5 * lengths[-1]
    foot = np.clip(along, least, most)
    from_knots = np.square(knots[:-1]).sum(axis=1) - 2 * points @ knots[:-1].T
    nearest = (from_knots - foot * (2 * along - foot)).argmin(axis=1)
    return (np.cumsum(lengths) - lengths)[nearest] + along[np.arange(len(points)), nearest]


def _knots(points: Floats, slices: list[Ints]) -> Floats:
    """Return the mean of each slice."""
    sizes = np.array([rows.size for rows in slices])
    return np.add.reduceat(points[np.concatenate(slices)], sizes.cumsum() - sizes) / sizes[:, None]


def _bend(points: Floats, slices: list[Ints]) -> float:
    """Return how far the slices stray from a straight line, in units of their own spread.

    Half the rows choose the direction and the other half measure it, so noise counts for nothing.
    """
    halves = [rows[::2] for rows in slices], [rows[1::2] for rows in slices]
    between = within = 0.0
    for choosing, measuring in (halves, halves[::-1]):
        knots = _knots(points, choosing)
        knots -= knots.mean(axis=0)
        sideways = np.linalg.svd(knots, full_matrices=False)[2][1]
        offsets = points @ sideways
        means, squares = _knots(np.column_stack([offsets, offsets**2]), measuring).T
        between += np.mean((knots @ sideways) * means)
        within += np.mean(squares - means**2) / (1 - 1 / measuring[-1].size)
    return float(np.sqrt(max(between, 0) / max(within, 1e-300)))
