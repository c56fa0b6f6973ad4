"""Ways to cut some rows into pieces. Each finds groups that the others miss.

They are k-means++ (Arthur & Vassilvitskii 2007), and cuts across columns, principal axes and axes
of extreme kurtosis (Cardoso 1989; Peña & Prieto 2001).
"""

import warnings
from collections.abc import Iterator

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints, squares_between
from senbiki.grouping.density.neighbours import NEIGHBOURS
from senbiki.grouping.prepare.preprocessing import principal_axes
from senbiki.modality.robust import AMPLE_ROWS, FEWEST_ROWS
from senbiki.modality.windows import bin_between, saddle_strengths

_PRINCIPAL_AXES = 4
_KMEANS_AXES = 8
_KMEANS_STEPS = 15
_LEAST_STATISTIC = 1.0
_BEST_CUTS = 2
_MOST_COLUMNS = 60
_MOST_PIECES = 12
# Units this alike give k-means the same pieces as standardised columns do.
_ALIKE = 1.5


def proposals(values: Floats, seed: int, fine: bool) -> Iterator[tuple[Ints, float]]:
    """Yield labellings of the rows, each with its share of α. Every column must vary."""
    natural = values - values.mean(axis=0)
    sds = natural.std(axis=0)
    metrics = [natural / sds, natural][: 1 + int(sds.max() > _ALIKE * sds.min())]
    views = list(map(_components, metrics))
    noisy = sds.size > _KMEANS_AXES and len(values) < min(20 * sds.size, AMPLE_ROWS)
    pieces = min(round(np.sqrt(len(values)) / (2 if fine else 4)), _MOST_PIECES)
    for points, view in zip(metrics[::-1], views[::-1], strict=True) if pieces > 2 else ():
        yield _kmeans(_components(_smoothed(points)) if noisy else view, pieces, seed), 0.5
    yield _kmeans(views[0], 2, seed), 0.8
    # These are chosen for their valleys, and held-out scores do not make up for that.
    lines = [metrics[0], *(view[:, :_PRINCIPAL_AXES] for view in views), _kurtosis_axes(metrics[0])]
    for side in _straight_cuts(np.hstack(lines if sds.size > 1 else metrics).T.copy()):
        yield side.astype(np.int64), 0.3 / sds.size


def _components(centred: Floats) -> Floats:
    return centred @ principal_axes(centred, _KMEANS_AXES)


def _smoothed(points: Floats) -> Floats:
    """Average rows with their neighbours, so that k-means spends no piece on one far row."""
    count = min(NEIGHBOURS, len(points) // NEIGHBOURS)
    near = np.argpartition(squares_between(points, points), count)[:, : count + 1]
    return points[near].mean(axis=1)[near].mean(axis=1)


def _kmeans(points: Floats, k: int, seed: int) -> Ints:
    from scipy.cluster.vq import kmeans2

    with warnings.catch_warnings(action="ignore"):  # of pieces left empty
        rng = np.random.default_rng(seed)
        return kmeans2(points, k, _KMEANS_STEPS, minit="++", check_finite=False, seed=rng)[1]


def _straight_cuts(lines: Floats) -> list[Bools]:
    """Cut by 2-means those of the `lines` (a score for each row) that show the deepest valleys."""
    ascending, count = np.sort(lines), lines.shape[1]
    left = np.arange(FEWEST_ROWS, count - FEWEST_ROWS + 1)
    sums = np.cumsum(ascending - ascending.mean(axis=1, keepdims=True), axis=1)[:, left - 1]
    cuts = left[(np.square(sums) / (left * (count - left))).argmax(axis=1)]
    counts = [
        bin_between(line, line[[cut // 2]], line[[(cut + count) // 2]])
        for line, cut in zip(ascending, cuts, strict=True)
    ]
    statistics = saddle_strengths(np.vstack(counts)).max(axis=1)
    sides: list[Bools] = []
    for i in np.argsort(-statistics)[: np.count_nonzero(statistics >= _LEAST_STATISTIC)]:
        side = lines[i] >= ascending[i, cuts[i]]
        if len(sides) < _BEST_CUTS and not any(_alike(side, other) for other in sides):
            sides.append(side)
    return sides


def _kurtosis_axes(standard: Floats) -> Floats:
    """Return scores on the axes of least and greatest kurtosis, which no shear can hide.

    Two like groups make a flat axis, and a rare one makes a heavy-tailed axis.
    """
    white = standard @ principal_axes(standard, min(len(standard) // 10 + 1, _MOST_COLUMNS))
    white /= white.std(axis=0)
    fourth = (white * np.einsum("ij,ij->i", white, white)[:, None]).T @ white
    return white @ np.linalg.eigh(fourth)[1][:, [0, -1]]


def _alike(a: Bools, b: Bools) -> bool:
    differ = np.count_nonzero(a != b)
    return bool(min(differ, a.size - differ) <= 0.25 * min(a.sum(), a.size - a.sum()))
