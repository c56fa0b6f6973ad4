"""Which pieces touch, and so have a boundary to test: a Gabriel graph (Gabriel & Sokal 1969)."""

import numpy as np

from senbiki.core.arrays import Bools, Floats
from senbiki.grouping.prepare.prepared import PreparedData

# At this many standard deviations, under 1% of rows cross the midpoint.
_OUT_OF_TOUCH = 5.0
_PROBES = 1000


def squared_distances(prepared: PreparedData) -> Floats:
    """Return the squared Mahalanobis distances between the pieces' means."""
    products = prepared.means @ prepared.precision @ prepared.means.T
    return np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0)


def adjacent_pieces(prepared: PreparedData, squares: Floats) -> Bools:
    """Link near pieces with no third between them, and join up the rest by a spanning tree."""
    from scipy.sparse import csgraph, csr_array

    counts = np.array([max(rows.size, 1) for rows in prepared.members])
    noise = len(prepared.precision) * (1 / counts[:, None] + 1 / counts)
    # SciPy reads a length of zero as no link.
    touching = csgraph.minimum_spanning_tree(csr_array(1 + squares)).toarray() > 0
    for i, near in enumerate(squares - noise < _OUT_OF_TOUCH**2):
        # Gabriel's rule: no other centre lies in the ball that has these two at its poles.
        shortest = (squares[i] + squares[near]).min(axis=1, initial=np.inf)
        touching[i, near] |= shortest >= squares[i, near] * (1 - 1e-9)
    return (touching | touching.T) & ~np.eye(len(squares), dtype=bool)


def linked_pieces(prepared: PreparedData) -> Bools:
    """Return which pieces the neighbour graph links. Curved pieces can touch anywhere."""
    linked = np.zeros((len(prepared.members) + 1,) * 2, dtype=bool)
    if graph := prepared.embedding.graph:
        pieces = prepared.sample.pieces[graph.nearest(slice(_PROBES))[1]]
        linked[pieces[:, :1], pieces] = True
    return (linked | linked.T)[:-1, :-1]
