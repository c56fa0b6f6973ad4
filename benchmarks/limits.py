"""Time and memory at a usual size and at ten times it, one dimension at a time."""

import tracemalloc

import numpy as np
from harness import duration, run, seconds, table
from scipy import sparse

import senbiki as sb


def _fit(rng, rows=100_000, columns=20, **options):
    X = rng.normal(size=(rows, columns))
    y = X[:, 0] + rng.normal(size=rows)
    return lambda: sb.fit(X, y, **options)


def _waves(rng, terms):
    x, y = rng.normal(size=(2, 10_000))
    model = " + ".join(f"a{k}*sin({10 * k}*x)" for k in range(1, terms + 1))
    return lambda: sb.fit(x, y, model=model)


def _plate(rng, wells):
    x, y = rng.normal(size=(2, 12 * wells))
    return lambda: sb.fit(x, y, by=np.arange(x.size) // 12)


def _groups(rng, verb, rows=200_000, columns=30, groups=12):
    labels = rng.integers(groups, size=rows)
    X = rng.normal(size=(rows, columns)) + 1.5 * rng.normal(size=(groups, columns))[labels]
    return lambda: sb.audit(X, labels) if verb == "audit" else sb.cluster(X)


def _peaks(rng, rows):
    x = rng.normal(size=rows)
    return lambda: sb.modes(x)


def _sparse_choices(rng, weights):
    """As many candidates, with 50 entries each. Some features are far more common than others."""
    entries = 50 * weights
    columns = (rng.random(entries, np.float32) ** 2 * (weights - 1)).astype(np.int32)
    starts = np.arange(0, entries + 1, 50, dtype=np.int32)
    X = sparse.csr_array((np.ones(entries), columns, starts), (weights, weights))
    utility = (X @ rng.normal(0, 0.2, weights) + rng.gumbel(size=weights)).reshape(-1, 10)
    chosen = (utility == utility.max(axis=1, keepdims=True)).ravel()
    return lambda: sb.learn(X, np.arange(weights) // 10, chosen, penalty="ridge")


WORK = [
    ("fit of 20 columns: rows", 100_000, lambda rng, n: _fit(rng, rows=n)),
    ("fit of 100,000 rows: columns", 20, lambda rng, n: _fit(rng, columns=n)),
    ("fit of 100,000 rows: degree", 3, lambda rng, n: _fit(rng, columns=1, degree=n)),
    ("fit of 10,000 rows: terms of a formula", 10, _waves),
    ("Theil–Sen: rows", 100_000, lambda rng, n: _fit(rng, n, 1, loss="theil-sen")),
    ("lines of 12 points: values of `by`", 384, _plate),
    ("audit of 30 columns: rows", 200_000, lambda rng, n: _groups(rng, "audit", rows=n)),
    ("audit of 200,000 rows: columns", 30, lambda rng, n: _groups(rng, "audit", columns=n)),
    ("audit of 200,000×30: groups", 12, lambda rng, n: _groups(rng, "audit", groups=n)),
    ("cluster of 30 columns: rows", 200_000, lambda rng, n: _groups(rng, "cluster", rows=n)),
    ("cluster of 20,000 rows: columns", 30, lambda rng, n: _groups(rng, "cluster", 20_000, n)),
    ("cluster of 20,000×30: groups", 12, lambda rng, n: _groups(rng, "cluster", 20_000, 30, n)),
    ("modes: rows", 1_000_000, _peaks),
    ("learn, sparse, with a ridge: weights", 100_000, _sparse_choices),
]


def _cost(work, effort):
    """The memory is what the call takes beyond its input."""
    work()
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{duration(seconds(work, effort / 2))}, {peak / 1e6:,.0f} MB"


def tenfold(seed, effort):
    rng = np.random.default_rng(seed)
    rows = [
        [name, f"{usual:,}", *(_cost(make(rng, size), effort) for size in (usual, 10 * usual))]
        for name, usual, make in WORK
    ]
    table("Ten times the size", ["what grows", "from", "at that size", "at ten times it"], rows)


if __name__ == "__main__":
    run(__doc__, {"tenfold": tenfold})
