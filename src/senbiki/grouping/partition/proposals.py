"""Ways to cut some rows into pieces. Each finds groups that the others miss."""

import warnings
from collections.abc import Iterator

import numpy as np

from senbiki.core.arrays import Floats, Ints, squares_between
from senbiki.grouping.prepare.preprocessing import principal_axes
from senbiki.modality.valley import FEWEST_ROWS
from senbiki.modality.windows import bin_between, saddle_strengths

_PRINCIPAL_AXES = 4
_KMEANS_AXES = 8
_NEIGHBOURS = 8
_MOST_SMOOTHED = 2000
_KMEANS_STEPS = 15
_PROMISING = 1.0
_BEST_CUTS = 2
_MOST_COLUMNS = 60
_MOST_PIECES = 12
# Units this alike give k-means the same pieces as standardised columns do.
_ALIKE = 1.5


def proposals(values: Floats, seed: int, fine: bool) -> Iterator[tuple[Ints, float]]:
    """Labellings of the rows, each with the share of α that it may use. Every column must vary."""
    natural = values - values.mean(axis=0)
    sds = natural.std(axis=0)
    metrics = [natural / sds, natural][: 1 + int(sds.max() > _ALIKE * sds.min())]
    views = list(map(_components, metrics))
    noisy = sds.size > _KMEANS_AXES and len(values) < min(20 * sds.size, _MOST_SMOOTHED)
    pieces = min(round(np.sqrt(len(values)) / (2 if fine else 4)), _MOST_PIECES)
    for points, view in zip(metrics[::-1], views[::-1], strict=True) if pieces > 2 else ():
        yield _kmeans(_components(_smoothed(points)) if noisy else view, pieces, seed), 0.5
    yield _kmeans(views[0], 2, seed), 0.8
    # These are chosen for their valleys, and held-out scores do not make up for that.
    lines = [metrics[0], *(view[:, :_PRINCIPAL_AXES] for view in views), _kurtosis_axes(metrics[0])]
    for side in _straight_cuts(np.hstack(lines if sds.size > 1 else metrics).T.copy()):
        yield side, 0.3 / sds.size


def _components(centred: Floats) -> Floats:
    return centred @ principal_axes(centred, _KMEANS_AXES)


def _smoothed(points: Floats) -> Floats:
    """Each row as the mean of its neighbours. With few rows in many columns, k-means would
    otherwise spend its pieces on single far rows."""
    count = min(_NEIGHBOURS, len(points) // 8)
    near = np.argpartition(squares_between(points, points), count)[:, : count + 1]
    return points[near].mean(axis=1)[near].mean(axis=1)


def _kmeans(points: Floats, k: int, seed: int) -> Ints:
    from scipy.cluster.vq import kmeans2

    with warnings.catch_warnings(action="ignore"):  # of pieces left empty
        return kmeans2(points, k, _KMEANS_STEPS, minit="++", seed=np.random.default_rng(seed))[1]


def _straight_cuts(lines: Floats) -> Iterator[Ints]:
    """Across those of the `lines` (a score for each row) that show the deepest valleys."""
    ascending = np.sort(lines)
    likely = enumerate(_likely_cuts(ascending).tolist())
    cuts = [(cut, i) for i, own in likely for cut in set(own)]
    statistics = saddle_strengths(np.vstack([_counts(ascending[i], cut) for cut, i in cuts]))
    found = [(best, *cut) for best, cut in zip(statistics.max(axis=1), cuts, strict=True)]
    tried: list[Ints] = []
    for statistic, cut, i in sorted(found, reverse=True)[: 5 * _BEST_CUTS]:
        if statistic < _PROMISING:
            return
        side = (lines[i] >= ascending[i, cut]).astype(np.int64)
        if len(tried) < _BEST_CUTS and not any(_alike(side, other) for other in tried):
            tried.append(side)
            yield side


def _kurtosis_axes(standard: Floats) -> Floats:
    """Scores on the axes of least and greatest kurtosis, which no shear of the rows can hide.

    Two like groups make a flat axis, and a rare one makes a heavy-tailed axis.
    """
    white = standard @ principal_axes(standard, min(len(standard) // 10 + 1, _MOST_COLUMNS))
    white /= white.std(axis=0)
    fourth = (white * np.einsum("ij,ij->i", white, white)[:, None]).T @ white
    return white @ np.linalg.eigh(fourth)[1][:, [0, -1]]


def _likely_cuts(ascending: Floats) -> Ints:
    """For each sorted line: the cut of 2-means, and the likeliest for two groups of any sizes."""
    count = ascending.shape[1]
    left = np.arange(FEWEST_ROWS, count - FEWEST_ROWS + 1)
    share = left / count
    centred = ascending - ascending.mean(axis=1, keepdims=True)
    between = np.square(np.cumsum(centred, axis=1)[:, left - 1]) / (left * (1 - share))
    within = np.maximum(np.square(centred).sum(axis=1, keepdims=True) - between, 1e-300)
    merit = share * np.log(share) + (1 - share) * np.log(1 - share) - np.log(within) / 2
    return left[np.column_stack([between.argmax(axis=1), merit.argmax(axis=1)])]


def _counts(ascending: Floats, cut: int) -> Floats:
    """The line in bins, with the two sides' medians at 0 and 1."""
    return bin_between(ascending, ascending[[cut // 2]], ascending[[(cut + ascending.size) // 2]])


def _alike(a: Ints, b: Ints) -> bool:
    differ = np.count_nonzero(a != b)
    return bool(min(differ, a.size - differ) <= 0.25 * min(a.sum(), a.size - a.sum()))
