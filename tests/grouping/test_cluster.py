import logging
import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from problems import blobs, kmeans, letters, spirals, two_groups
from pytest import approx
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from test_audit import CLOUDS, SPOILS

import senbiki as sb


def cigars(rng):
    truth = rng.integers(3, size=900)
    X = rng.normal(size=(900, 2)) * [20, 1] + np.outer(truth, [0, 7])
    return X @ [[0.8, 0.6], [-0.6, 0.8]], truth


def linked_rings(rng):
    truth, angle = rng.integers(2, size=1000), rng.uniform(0, 2 * np.pi, 1000)
    X = np.column_stack([np.cos(angle) + truth, np.sin(angle) * truth, np.sin(angle) * (1 - truth)])
    return X + 0.07 * rng.normal(size=X.shape), truth


def moons_among_quiet_columns(rng):
    X, truth = make_moons(1000, noise=0.06, random_state=0)
    return np.hstack([X, 0.03 * rng.normal(size=(1000, 8))]), truth


SHAPES = {
    "blobs": lambda rng: blobs(rng, [400, 200, 100, 40], 10, 8),
    "one column": lambda rng: two_groups(rng, 300, 0.3, 7, width=1),
    "parallel cigars": cigars,
    "rings": lambda rng: make_circles(800, noise=0.05, factor=0.5, random_state=0),
    "moons": lambda rng: make_moons(600, noise=0.06, random_state=0),
    "moons among quiet columns": moons_among_quiet_columns,
    "spirals": lambda rng: spirals(rng, 2000),
    "linked rings": linked_rings,
    "letters": lambda rng: letters(rng, 3000, 3, scatter=0),
    "more columns than rows": lambda rng: blobs(rng, [40, 40], 300, 20),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_are_found_and_stand_their_own_audit(rng, shape):
    X, truth = SHAPES[shape](rng)
    found = sb.cluster(X)
    assert found.k == truth.max() + 1 and adjusted_rand_score(truth, found.labels) > 0.97
    assert found.members == tuple((g,) for g in range(found.k))
    assert len(found.pairs) >= found.k - 1 and all(pair.kept for pair in found.pairs)
    assert (found.predict(X) == found.labels).all()
    again = sb.audit(X, found.labels)
    assert (again.labels == found.labels).all()
    assert [pair.pvalue for pair in again.pairs] == [pair.pvalue for pair in found.pairs]


@pytest.mark.parametrize("shape", ["rings", "spirals", "linked rings"])
def test_the_audit_keeps_curved_boundaries_in_any_units(rng, shape):
    X, truth = SHAPES[shape](rng)
    X[:, 0] *= 1000
    audit = sb.audit(X, truth)
    assert audit.k == 2 and sb.split(X, truth).verdict == "separate"
    assert np.mean(audit.predict(X) == audit.labels) > 0.98


@pytest.mark.parametrize("shape", ["rings", "moons", "linked rings"])
def test_the_audit_joins_the_pieces_of_curved_groups(rng, shape):
    X, truth = SHAPES[shape](rng)
    pieces = 4 * truth + kmeans(X, 4)
    assert adjusted_rand_score(truth, sb.audit(X, pieces).labels) == 1


def test_a_ring_drawn_on_a_flat_cloud_is_no_boundary(rng):
    X = rng.uniform(-1, 1, (3000, 2))
    ring = np.hypot(*X.T)
    assert sb.audit(X, ring < 0.6).k == 1
    assert sb.audit(X, np.where(np.abs(ring - 0.6) < 0.1, -1, ring < 0.6)).k == 1


@pytest.mark.parametrize("spoil", [name for name in SPOILS if name != "999 as a code"])
def test_two_clear_groups_are_found(rng, spoil):
    X, truth = two_groups(rng, 400, 0.5, 7)
    found = sb.cluster(SPOILS[spoil](X, rng))
    assert found.k == 2 and adjusted_rand_score(truth[50:], found.labels[50:]) > 0.95


@pytest.mark.parametrize("cloud", CLOUDS)
def test_awkward_clouds_are_one_group(rng, cloud):
    found = sb.cluster(CLOUDS[cloud](rng))
    assert (found.k, found.pairs) == (1, ()) and "no valley" in found.headline


def test_ten_groups_in_mostly_empty_columns(rng):
    X, truth = blobs(rng, [150] * 10, 20, 9)
    rare = rng.random((1500, 40)) < np.geomspace(1e-3, 0.05, 40)
    found = sb.cluster(np.hstack([X, rare * rng.exponential(5, rare.shape)]))
    assert found.k == 10 and adjusted_rand_score(truth, found.labels) > 0.95


def test_a_far_outlier_is_no_group(rng):
    assert sb.cluster(np.r_[rng.normal(size=(300, 3)), [[50, 50, 50]]]).k == 1


def test_order_and_units_do_not_matter(rng):
    X, _ = blobs(rng, [400, 300, 200], 5, 9)
    order = rng.permutation(900)
    changed = sb.cluster((X * [1e-6, 1, 1e3, 1, -5] + 40)[order])
    assert changed.k == 3 and (changed.labels == sb.cluster(X).labels[order]).all()


def test_a_table_larger_than_the_sample(rng, caplog):
    X, truth = blobs(rng, [40_000, 19_700, 300], 6, 9)
    with caplog.at_level(logging.INFO, "senbiki"):
        found = sb.cluster(X)
    assert adjusted_rand_score(truth, found.labels) > 0.999 and found.k == 3
    assert "Assigning 60,000 rows" in caplog.messages


def test_new_rows_and_carrying_columns(rng):
    frame = pd.DataFrame(rng.normal(size=(400, 3)), columns=["a", "b", "c"])
    frame.loc[:99, "b"] += 9
    frame.loc[5, "a"] = np.nan
    found = pickle.loads(pickle.dumps(sb.cluster(frame.assign(id=range(400), note="x"))))
    assert found.dropped == (5,) and found.labels[4:7].tolist() == [1, -1, 1]
    assert found.pairs[0].columns["b"] > 0.95
    new = {"C": [0, 0, 0], "b": [10, -1, None], "a": [0, 0, 0], "other": ["x", "y", "z"]}
    assert found.predict(new).tolist() == [1, 0, -1]
    assert found.predict([0, 9, 0]).tolist() == [1]
    with pytest.raises(sb.DataError, match="have 2 columns"):
        found.predict([[0, 9]])
    with pytest.raises(sb.DataError, match="no column 'c'"):
        found.predict(frame[["a", "b"]])


def test_the_command(cli):
    faithful = EXAMPLES / "faithful.csv"
    found = cli("cluster", faithful, "--json", "--out", "o.csv", "--plot", "o.png").json
    assert found["k"] == 2 and pd.read_csv("o.csv")["group"].sum() == found["sizes"][1]
    assert found["sizes"] == approx([175, 97], abs=2)
    both = cli("cluster", faithful, "--compare", "--most", 3, "--json", "--plot", "o.png").json
    assert both["k"] == both["criteria"]["valley"] == 2 and len(both["bic"]) == 3
    assert cli("cluster", faithful, "--most", 3).status == 2


# From R: the best of VII, VVI, EEE and VVV in mclust 6.1.3's mclustBIC, and cluster 2.1.8's
# clusGap(kmeans, B = 1000, d.power = 2).
FROM_R = {
    "faithful": ([-2607.6225, -2322.1917, -2314.2957, -2320.1375], [0.231, 0.582, 0.306, 0.305]),
    "iris": ([-829.9782, -574.0178, -580.8389], [0.078, 0.590, 0.873, 1.002]),
}


@pytest.mark.parametrize(("name", "by_bic"), [("faithful", 3), ("iris", 2)])
def test_rival_criteria_agree_with_r(name, by_bic):
    bic, gap = FROM_R[name]
    compared = sb.compare_criteria(EXAMPLES / f"{name}.csv", most=4)
    assert compared.bic[: len(bic)] == approx(bic, abs=0.03)
    assert compared.gap == approx(gap, abs=0.03)
    assert compared.criteria["bic"] == by_bic


def test_more_groups_than_the_rows_allow_are_not_tried_in_silence(rng):
    assert "more than 2 groups" in sb.compare_criteria(rng.normal(size=8), most=5).warnings[-1]


def test_eic_and_wolfe_on_one_normal(rng):
    X = rng.normal(size=(600, 1))
    compared = sb.compare_criteria(X, most=2)
    loglik = -300 * (np.log(2 * np.pi * X.var()) + 1)
    assert compared.eic[0] == approx(2 * (loglik - 2), abs=2)  # it is AIC, for a true model
    assert [compared.criteria[name] for name in ("valley", "bic", "wolfe", "ui1")] == [1, 1, 1, 2]


@given(data=st.data(), rows=st.integers(1, 80), width=st.integers(1, 10))
def test_any_small_table_gets_an_answer(data, rows, width):
    cells = st.sampled_from([0.0, 1.0, -2.5, 1e6]) | st.integers(-1000, 1000).map(lambda v: v / 7)
    X = data.draw(arrays(float, (rows, width), elements=cells))
    found = sb.cluster(X)
    assert list(found.sizes) == sorted(np.bincount(found.labels), reverse=True)
    assert (found.predict(X) == found.labels).all()
