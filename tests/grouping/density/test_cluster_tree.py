import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.cluster.hierarchy import linkage

import senbiki as sb
from senbiki.grouping.density.cluster_tree import find_saddles
from senbiki.grouping.density.neighbours import NeighbourGraph
from senbiki.grouping.density.single_linkage import single_linkage, spanning_tree
from senbiki.grouping.prepare import embedding


def test_a_long_valley_counts_as_many_crossings(rng):
    arms, along = np.repeat(np.arange(3), 70), np.tile(np.sqrt(np.linspace(0.08, 1, 70)), 3)
    angle = 2 * np.pi * (1.1 * along + arms / 3)
    X = along[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    assert sb.audit(X + 0.003 * rng.normal(size=X.shape), arms).k == 3


def test_the_corners_of_a_zigzag_are_discounted():
    split = 0
    for rng in map(np.random.default_rng, range(20)):
        along = rng.uniform(0, 6, 1000)
        X = np.column_stack([along / 4, np.abs(along % 2 - 1)]) + rng.normal(0, 0.02, (1000, 2))
        split += any(saddle.pvalue <= 0.05 for saddle in find_saddles(NeighbourGraph(X)))
    assert split <= 4


def test_groups_in_contact_are_spared_the_search(rng, monkeypatch):
    monkeypatch.setattr(embedding, "find_saddles", lambda _: pytest.fail("the tree was searched"))
    X = rng.normal(size=(3000, 2))
    assert sb.audit(X, X[:, 0] > 0).k == 1


@given(seed=st.integers(0, 1000), rows=st.integers(2, 40), width=st.integers(1, 4))
def test_the_tree_is_scipys_single_linkage(seed, rows, width):
    points = np.random.default_rng(seed).normal(size=(rows, width))
    links = spanning_tree(points)
    tree = single_linkage(rows, links, np.linalg.norm(np.subtract(*points[links.T]), axis=1))
    parts = [{i} for i in range(rows)]
    for (a, b, height, _), join, ours in zip(
        linkage(points), tree.joins, tree.heights, strict=True
    ):
        parts.append(parts[int(a)] | parts[int(b)])
        assert ours == approx(height) and set(tree.order[join[0] : join[2]]) == parts[-1]
        assert set(tree.order[join[0] : join[1]]) in (parts[int(a)], parts[int(b)])
