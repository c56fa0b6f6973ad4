"""Single linkage, from the minimum spanning tree (Prim 1957; Kruskal 1956; Gower & Ross 1969)."""

from typing import NamedTuple

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.core.kernel import kernel


class Dendrogram(NamedTuple):
    """At each height, a join (start, middle, end) unites two adjacent stretches of `order`."""

    order: Ints
    joins: Ints
    heights: Floats


def spanning_tree(points: Floats) -> Ints:
    """Return the minimum spanning tree of a few columns, as pairs of rows."""
    count = len(points)
    links = np.empty((count - 1, 2), dtype=np.int64)
    scratch = np.arange(count), np.zeros(count, dtype=np.int64), np.full(count, np.inf)
    _prim(points.T.copy(), *scratch, np.empty(count), links)
    return links


def single_linkage(count: int, links: Ints, lengths: Floats) -> Dendrogram:
    """Join the parts in order of length. `links` must connect all `count` points."""
    ascending = np.argsort(lengths)
    joins, following = np.empty((count - 1, 4), dtype=np.int64), np.arange(count)
    scratch = np.arange(count), np.arange(count), np.ones(count, dtype=np.int64), following
    order = np.empty(count, dtype=np.int64)
    _kruskal(links[ascending], *scratch, joins, order)
    starts = np.argsort(order)[joins[:, 0]]
    bounds = np.column_stack([starts, starts + joins[:, 1], starts + joins[:, 2]])
    return Dendrogram(order, bounds, lengths[ascending[joins[:, 3]]])


@kernel
def _prim(
    columns: Floats, rows: Ints, nearest: Ints, least: Floats, squares: Floats, links: Ints
) -> None:
    """Fill in `links`. The points not yet linked are kept at the front of every array."""
    here = 0
    for left in range(rows.size - 1, 0, -1):
        row = rows[here]
        rows[here], nearest[here], least[here] = rows[left], nearest[left], least[left]
        for i in range(left):
            squares[i] = 0.0
        for j in range(columns.shape[0]):
            value, columns[j, here] = columns[j, here], columns[j, left]
            for i in range(left):
                squares[i] += (columns[j, i] - value) ** 2
        shortest = np.inf
        for i in range(left):
            if squares[i] < least[i]:
                least[i], nearest[i] = squares[i], row
            if least[i] < shortest:
                here, shortest = i, least[i]
        links[left - 1, 0], links[left - 1, 1] = rows[here], nearest[here]


@kernel
def _kruskal(
    links: Ints, parent: Ints, last: Ints, sizes: Ints, following: Ints, joins: Ints, order: Ints
) -> None:
    """Each part is a chain from its root. A join is (root, its size, the new size, the link)."""
    made = here = 0
    for link in range(links.shape[0]):
        a, b = links[link, 0], links[link, 1]
        while parent[a] != a or parent[b] != b:  # union by size keeps these paths short
            a, b = parent[a], parent[b]
        if a != b:
            a, b = (a, b) if sizes[a] >= sizes[b] else (b, a)
            joins[made, 0], joins[made, 1], joins[made, 3] = a, sizes[a], link
            parent[b], following[last[a]], last[a] = a, b, last[b]
            sizes[a] += sizes[b]
            joins[made, 2], made, here = sizes[a], made + 1, a
    for i in range(order.size):
        order[i], here = here, following[here]
