"""Which pieces touch, and so have a boundary to test."""

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints, squares_between
from senbiki.grouping.prepare.prepared import PreparedData

# At this many of their own standard deviations, under 1% of rows cross the midpoint.
_OUT_OF_TOUCH = 5.0
_PROBES = 500
_NEIGHBOURS = 6


def squared_distances(centres: Floats, precision: Floats) -> Floats:
    products = centres @ precision @ centres.T
    return np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0)


def adjacent_pieces(prepared: PreparedData) -> Bools:
    """Near pieces with no third between them, and the shortest links that join up all the rest."""
    squares = squared_distances(prepared.means, prepared.precision)
    stretched = prepared.means @ prepared.precision
    spreads = np.empty_like(squares)
    for i, piece in enumerate(prepared.moments):
        towards = stretched - stretched[i]
        spreads[i] = np.einsum("ij,ij->i", towards @ piece.covariance, towards)
    spreads = np.sqrt(np.maximum(spreads / (squares + 1e-300), 1))
    counts = np.array([max(rows.size, 1) for rows in prepared.members])
    noise = len(prepared.precision) * (1 / counts[:, None] + 1 / counts)
    apart = np.sqrt(np.maximum(squares - noise, 0)) / ((spreads + spreads.T) / 2)

    touching = np.zeros(squares.shape, dtype=bool)
    for i, near in enumerate(apart < _OUT_OF_TOUCH):
        # Gabriel's rule: no other centre lies in the ball that has these two at its poles.
        shortest = (squares[i] + squares[near]).min(axis=1, initial=np.inf)
        touching[i, near] = shortest >= squares[i, near] * (1 - 1e-9)
    touching |= _spanning_tree(np.sqrt(squares) / (spreads + spreads.T))
    touching |= touching.T
    np.fill_diagonal(touching, False)
    return touching


def shared_neighbours(prepared: PreparedData) -> Ints:
    """How often a row of one piece is the neighbour of another's; curved pieces touch anywhere."""
    count = len(prepared.members) + 1
    links = np.zeros((count, count), dtype=np.int64)
    if (points := prepared.embedding.points) is not None:
        squares = squares_between(points[:_PROBES], points[: 2 * _PROBES])
        nearest = np.argpartition(squares, _NEIGHBOURS)[:, : _NEIGHBOURS + 1]
        pieces = prepared.sample.pieces
        np.add.at(links, (pieces[: len(squares), None], pieces[nearest]), 1)
    return (links + links.T)[:-1, :-1]


def _spanning_tree(distances: Floats) -> Bools:
    """Prim's algorithm."""
    links = np.zeros(distances.shape, dtype=bool)
    outside = np.arange(len(distances)) > 0
    nearest, gap = np.zeros(len(distances), dtype=int), distances[0].copy()
    while outside.any():
        i = np.flatnonzero(outside)[gap[outside].argmin()]
        links[i, nearest[i]], outside[i] = True, False
        nearest[distances[i] < gap] = i
        gap = np.minimum(gap, distances[i])
    return links
