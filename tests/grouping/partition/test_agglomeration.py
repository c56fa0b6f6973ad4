import numpy as np
import pytest
from problems import blobs, kmeans
from pytest import approx
from sklearn.datasets import make_circles

import senbiki as sb


def test_simes_levels_keep_a_finely_cut_hill_whole():
    hills = [np.random.default_rng(seed).random((1000, 1)) for seed in range(20)]
    audits = [sb.audit(X, kmeans(X, 20)) for X in hills]
    assert sum(audit.k > 1 for audit in audits) <= 1
    assert [pair.level for pair in audits[0].pairs] == approx(0.05 * np.arange(19, 0, -1) / 19)


def chain(seed):
    """Three normals that make one hill, and a fourth beyond a valley."""
    truth = np.repeat(np.arange(4), [600, 600, 600, 150])
    X = np.random.default_rng(seed).normal(size=(truth.size, 6))
    X[:, :2] += np.array([[0, 0], [2, 2], [4, 0], [8.2, 0]])[truth]
    return X, truth


def test_a_merged_group_is_also_tested_where_it_meets_its_neighbour():
    assert sum((3,) in sb.audit(*chain(seed)).members for seed in range(12)) >= 9


@pytest.mark.parametrize("seed", range(4))
def test_p_values_do_not_depend_on_alpha(rng, seed):
    X = blobs(rng, [300, 200, 100], 3, 4)[0]
    for problem in chain(seed), (X, kmeans(X, 8, seed)):
        loose, strict = (sb.audit(*problem, alpha=alpha).pairs for alpha in (0.05, 0.001))
        pvalues = {pair.between: pair.pvalue for pair in loose}
        both = [pair for pair in strict if pair.between in pvalues and not pair.kept][:3]
        assert both and all(pair.pvalue == pvalues[pair.between] for pair in both)


def test_pieces_of_a_ring_are_linked_by_their_neighbours(rng):
    """It also takes the vetoes' look at the pair's own rows: a window misses a ring's far side."""
    X, truth = make_circles(900, noise=0.05, factor=0.5, random_state=0)
    X, truth = np.r_[X, rng.normal([3, 0], 0.1, (200, 2))], np.r_[truth, [2] * 200]
    assert sb.audit(X, 20 * truth + kmeans(X, 8)).k == 3
