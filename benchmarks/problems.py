"""Seeded data sets and ways of cutting them, shared by the studies and the tests."""

import warnings

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

_WARD_ROWS = 3000


def rotation(rng, width):
    return np.linalg.qr(rng.normal(size=(width, width)))[0]


def _correlated(rng, n, d):
    return rng.normal(size=(n, d)) * np.geomspace(1, 0.05, d) @ rotation(rng, d)


def _log_counts(rng, n, d):
    return np.log1p(rng.poisson(rng.uniform(1, 10, d) * rng.gamma(5, 1 / 5, (n, d))))


def _resampled(rng, n, d):
    return rng.normal(size=(n, d))[rng.integers(n, size=n)]


def _arc(rng, n, d, turn=None):
    angle = rng.uniform(0, turn or rng.choice([0.7, 1, 1.5]) * np.pi, n)
    points = rng.normal(size=(n, max(d, 2))) * rng.choice([0.03, 0.07, 0.15])
    points[:, :2] += np.column_stack([np.cos(angle), np.sin(angle)])
    return points @ rotation(rng, max(d, 2)) if rng.random() < 0.5 else points


def _trajectory(rng, n, d):
    """A random smooth path through 20 columns, walked at an even pace."""
    time = np.linspace(0, 1, 2000)[:, None]
    waves = np.arange(1, 4)
    path = np.cos(np.pi * time * waves) / waves @ rng.normal(size=(3, 20))
    path += np.sin(np.pi * time * waves) / waves @ rng.normal(size=(3, 20))
    walked = np.cumsum(np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1))
    rows = np.searchsorted(walked, rng.uniform(0, walked[-1], n))
    return path[rows] + rng.normal(size=(n, 20)) * rng.choice([0.1, 0.3, 0.6])


def _count_components(rng, n, d):
    """Principal components of log counts from one kind of cell, at uneven sequencing depths."""
    depth = rng.lognormal(0, 0.3, (n, 1))
    counts = rng.poisson(depth * rng.lognormal(0, 1.2, 300) * rng.gamma(4, 1 / 4, (n, 300)))
    logs = np.log1p(counts / counts.sum(axis=1, keepdims=True) * 1000)
    logs -= logs.mean(axis=0)
    return logs @ np.linalg.eigh(logs.T @ logs)[1][:, ::-1][:, : min(d, n // 2)]


HILLS = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated": _correlated,
    "flat": lambda rng, n, d: rng.random((n, d)),
    "exponential": lambda rng, n, d: rng.exponential(size=(n, d)),
    "lognormal": lambda rng, n, d: rng.lognormal(size=(n, d)),
    "t3": lambda rng, n, d: rng.standard_t(3, size=(n, d)),
    "rounded": lambda rng, n, d: np.round(rng.normal(size=(n, d)) * rng.choice([1, 2, 5])),
    "log counts": _log_counts,
    "resampled": _resampled,
    "arc": _arc,
    "ring": lambda rng, n, d: _arc(rng, n, d, 2 * np.pi),
    "trajectory": _trajectory,
    "count components": _count_components,
}


def kmeans(X, k, seed=0):
    with warnings.catch_warnings(action="ignore"):
        return KMeans(k, n_init=1, random_state=seed).fit_predict(X)


def ward(X, k, seed=0):
    """On the first rows; any others take the label of their nearest."""
    head = X[:_WARD_ROWS]
    labels = AgglomerativeClustering(k).fit_predict(head)
    if len(X) <= _WARD_ROWS:
        return labels
    return labels[NearestNeighbors(n_neighbors=1).fit(head).kneighbors(X)[1][:, 0]]


def leiden(X, k=None, seed=0, resolution=1.0):
    """On the 15-neighbour graph. The resolution, not `k`, sets the number of pieces."""
    import random

    import igraph

    random.seed(seed)
    edges = np.column_stack(kneighbors_graph(X, 15).nonzero())
    graph = igraph.Graph(len(X), edges).simplify()
    found = graph.community_leiden("modularity", resolution=resolution, n_iterations=2)
    return np.array(found.membership)


def _mixture(kind):
    def cut(X, k, seed=0):
        model = GaussianMixture(k, covariance_type=kind, random_state=seed, reg_covar=1e-5)
        with warnings.catch_warnings(action="ignore"):
            return model.fit(X[:10_000]).predict(X)

    return cut


CUTS = {
    "k-means": kmeans,
    "Ward": ward,
    "Leiden": leiden,
    "tied mixture": _mixture("tied"),
    "full mixture": _mixture("full"),
}


def best_merging(pieces, truth):
    """Each piece under the true label of most of its rows: about the best that merging can do."""
    return np.array([np.bincount(truth[pieces == p]).argmax() for p in range(pieces.max() + 1)])[
        pieces
    ]


def blobs(rng, sizes, width, apart):
    """Unit normals, each `apart` from every other, turned at random and shuffled."""
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = rotation(rng, width)[: len(sizes)] * apart / np.sqrt(2)
    return rng.normal(size=(labels.size, width)) + centres[labels], labels


def two_groups(rng, rows, share, apart, spread=1.0, width=5):
    """The second has `spread` times the first's sd; `apart` is in their root-mean-square sd."""
    labels = rng.permutation(np.arange(rows) < round(rows * share)).astype(int)
    X = rng.normal(size=(rows, width)) * np.where(labels, spread, 1)[:, None]
    X[:, 0] += labels * apart * np.sqrt((1 + spread**2) / 2)
    return X @ rotation(rng, width), labels


def letters(rng, rows, count, scatter=0.05):
    """Evenly filled capitals side by side, with a share of background scatter labelled −1."""
    font = ImageFont.load_default(100)
    places, labels = [], []
    for i, letter in enumerate(rng.choice(list("ABCDEFGHKLMNOPRSTUVXYZ"), count)):
        image = Image.new("1", (110, 130))
        ImageDraw.Draw(image).text((10, 0), letter, 1, font, stroke_width=3)
        places.append(np.argwhere(np.array(image))[:, ::-1] * [1, -1] + [100 * i, 0])
        labels.append(np.full(len(places[-1]), i))
    chosen = rng.integers(sum(map(len, places)), size=rows)
    X, truth = (
        np.concatenate(places)[chosen] + rng.random((rows, 2)),
        np.concatenate(labels)[chosen],
    )
    stray = rng.random(rows) < scatter
    X[stray], truth[stray] = rng.uniform(X.min(axis=0), X.max(axis=0), (stray.sum(), 2)), -1
    return X, truth


def spirals(rng, rows, arms=2, turns=1.5, noise=0.02):
    truth, along = rng.integers(arms, size=rows), np.sqrt(rng.uniform(0.05, 1, rows))
    angle = 2 * np.pi * (turns * along + truth / arms)
    X = along[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return X + noise * rng.normal(size=X.shape), truth
