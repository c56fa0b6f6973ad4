import numpy as np
from problems import blobs, rotation, two_groups
from sklearn.datasets import load_wine

import senbiki as sb
from senbiki.grouping.pairtest.projection import ValleyTest
from senbiki.grouping.partition.search import Search


def test_kurtosis_axes_find_a_gap_along_the_thinnest_direction(rng):
    X = rng.normal(size=(600, 10))
    X[::2, 0] += 7
    assert sb.cluster(X * np.geomspace(1, 100, 10) @ rotation(rng, 10)).sizes == (300, 300)


def test_smoothing_finds_groups_of_few_rows_in_many_columns():
    X = load_wine().data
    assert sb.cluster(X / X.std(axis=0)).k == 3


def test_two_means_finds_a_faint_pair():
    assert sb.cluster(two_groups(np.random.default_rng(0), 150, 0.5, 4.5, width=15)[0]).k == 2


def counted_calls(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(1) or method(*given))
    return calls


def test_the_pretest_spares_full_tests(rng, monkeypatch):
    asked, made = (counted_calls(monkeypatch, ValleyTest, n) for n in ("__call__", "_cross_fit"))
    assert sb.cluster(rng.normal(size=(2000, 2))).k == 1
    assert len(made) < len(asked) / 2


def test_a_group_is_searched_once(rng, monkeypatch):
    searches = counted_calls(monkeypatch, Search, "_parts")
    assert sb.cluster(blobs(rng, [300] * 3, 6, 10)[0]).k == 3
    assert len(searches) == 1 + 3
