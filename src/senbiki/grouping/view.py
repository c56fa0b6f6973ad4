"""A flat view of the rows, kept for the audit's picture."""

from typing import NamedTuple

import numpy as np

from senbiki.core.arrays import Floats, Ints, squares_between
from senbiki.grouping.prepare.prepared import PreparedData
from senbiki.grouping.prepare.preprocessing import principal_axes

_MOST_POINTS = 4000
_FEWEST_OF_A_PIECE = 30
_TURNS = 12
_MOST_TURNED = 50
_COMPONENTS = "principal component 1", "principal component 2"


class View(NamedTuple):
    """Two coordinates for each of some rows, and each row's piece (−1 for noise)."""

    points: Floats
    pieces: Ints
    axes: tuple[str, str]


def flat_view(prepared: PreparedData, names: tuple[str, ...], owners: Ints, curved: bool) -> View:
    """Show the groups that were kept. A plane fitted to the given labels would draw false gaps."""
    sample = prepared.sample
    rows = np.arange(min(sample.even, _MOST_POINTS))
    if curved and len(names) > 2 and (graph := prepared.embedding.graph):
        points = graph.points[rows] @ principal_axes(graph.points[rows], 2)
        return View(points, sample.pieces[rows], _COMPONENTS)
    rows = np.union1d(rows, np.concatenate([m[:_FEWEST_OF_A_PIECE] for m in prepared.members]))
    if len(names) == 2:
        return View(sample.values[rows], sample.pieces[rows], (names[0], names[1]))
    if len(names) == 1 or prepared.points.shape[1] < 2:
        j = int(prepared.preprocessor.columns[0]) if prepared.preprocessor.columns.size else 0
        points = np.column_stack([sample.values[rows, j], sample.rows[rows]])
        return View(points, sample.pieces[rows], (names[j], "row"))

    axes, titles = _discriminants(prepared, owners), ("discriminant 1", "discriminant 2")
    centred = prepared.imputed[rows] - prepared.imputed[rows].mean(axis=0)
    if axes.shape[1] == 0:
        axes, titles = principal_axes(centred, 2), _COMPONENTS
    elif axes.shape[1] == 1:
        rest = np.eye(len(axes)) - axes @ np.linalg.lstsq(centred @ axes, centred)[0]
        axes = np.hstack([axes, rest @ principal_axes(centred @ rest, 1)])
        titles = titles[0], "the widest direction that is left"
    points = np.zeros((rows.size, 2))
    points[:, : axes.shape[1]] = prepared.points[rows] @ axes
    return View(points, sample.pieces[rows], titles)


def _discriminants(prepared: PreparedData, owners: Ints) -> Floats:
    """Return up to two directions that spread the groups' centres, above all the closest."""
    factor = np.linalg.cholesky(prepared.precision)
    centres = prepared.centres(owners)[np.unique(owners)] @ factor
    centres -= centres.mean(axis=0)
    plane = principal_axes(centres, 2)
    for turn in range(_TURNS if 3 < len(centres) <= _MOST_TURNED else 0):
        flat = centres @ plane
        repulsion = (1 + squares_between(flat, flat)) ** -2.0
        push = centres.T @ (repulsion.sum(axis=1)[:, None] * flat - repulsion @ flat)
        push -= plane @ (plane.T @ push)
        if (size := np.linalg.norm(push)) > 1e-9:
            plane = np.linalg.qr(plane + push / (size * (2 + turn)))[0]
    return factor @ plane
