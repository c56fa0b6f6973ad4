"""A quick cut of the studies in benchmarks/, with bounds that allow for its few runs."""

from itertools import product

import cluster
import false_splits
import numpy as np
import power
import pytest
import reference
from problems import CUTS, HILLS, blobs

import senbiki as sb


def test_one_hill_is_seldom_split_by_the_audit():
    runs = [false_splits.is_split(hill, cut, 7, 500) for hill, cut in product(HILLS, CUTS)]
    assert sum(runs) <= 3


def test_one_hill_is_seldom_split_by_cluster():
    assert sum(cluster.is_split(hill, seed, 500) for hill in HILLS for seed in range(5)) <= 3


def test_power_and_the_verdict_one():
    problems = list(product(power.ROWS, power.SHARES, power.DISTANCES, power.SPREADS))
    verdicts = np.array([power.judged(*problem, 7)[0] for problem in problems])
    deep = np.array([power.true_depth(*problem[1:]) >= 0.5 for problem in problems])
    assert np.mean(verdicts == "separate") > 0.45
    assert np.mean(verdicts[deep] == "one") <= 0.05


def test_rare_and_many_groups():
    assert all(map(power.rare_group_is_kept, range(10)))
    assert sum(map(power.ten_groups_survive, range(5))) >= 4
    _, before, after, best = power.six_groups_agreement(1.5, 0)
    assert before < 0.7 and after > best - 0.01


def test_cluster_finds_six_unequal_groups(rng):
    X, truth = blobs(rng, power.SIX_SIZES, 50, 6)
    assert reference.agreement([truth], sb.cluster(X).labels) > 0.97


@pytest.mark.usefixtures("shared")
def test_true_cell_lines_survive():
    sets = [found for name, found in reference.labelled_sets("real").items() if "mixology" in name]
    assert [sb.audit(X, truth).k for X, (truth,) in sets] == [3, 5, 3, 7, 7]
