"""How well `cluster` finds groups, beside its peers."""

import numpy as np
from false_splits import draw_hill
from harness import in_processes, run, share, table
from peers import by_bic, hdbscan, isosplit
from power import SIX_SIZES
from problems import HILLS, blobs, leiden
from reference import agreement, labelled_sets

import senbiki as sb


def _senbiki(X):
    return sb.cluster(X).labels


METHODS = {
    "senbiki": _senbiki,
    "HDBSCAN": hdbscan,
    "mixture with BIC": by_bic,
    "isosplit6": isosplit,
    "Leiden": leiden,
}


def _scored(method, X, references):
    return agreement(references, METHODS[method](X))


def _on_sets(kind, sets):
    jobs = [(method, *found) for found in sets.values() for method in METHODS]
    scores = np.reshape(in_processes(_scored, jobs), (len(sets), -1))
    rows = [[name, *(f"{s:.2f}" for s in row)] for name, row in zip(sets, scores, strict=True)]
    table(f"ARI: {kind}", ["set", *METHODS], [*rows, ["mean", *scores.mean(axis=0).round(3)]])


def reference_sets(seed, effort):
    for kind in ("shapes", "real"):
        if sets := labelled_sets(kind):
            _on_sets(kind, sets)


def six_groups(seed, effort):
    drawn = [blobs(np.random.default_rng([seed, s]), SIX_SIZES, 50, 6) for s in range(5)]
    sets = {f"draw {s}": (X, [truth]) for s, (X, truth) in enumerate(drawn, 1)}
    _on_sets("six groups of 2000 to 60 rows, 6 sd apart in 50 columns", sets)


def is_split(hill, seed, most_rows=np.inf):
    rng = np.random.default_rng([seed, list(HILLS).index(hill)])
    return sb.cluster(draw_hill(hill, rng, most_rows)).k > 1


def one_hill(seed, effort):
    seeds = range(1000 * seed, 1000 * seed + max(round(100 * effort), 1))
    split = in_processes(is_split, [(hill, s) for hill in HILLS for s in seeds])
    counts = np.reshape(split, (len(HILLS), -1)).sum(axis=1)
    table(
        f"False splits of one hill, of {len(seeds)} runs",
        ["hill", "split"],
        zip(HILLS, counts, strict=True),
    )
    print(f"\nOverall: {share(split)}.")


if __name__ == "__main__":
    run(__doc__, {"sets": reference_sets, "six": six_groups, "one-hill": one_hill})
