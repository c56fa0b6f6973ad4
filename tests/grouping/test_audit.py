import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from problems import CUTS, HILLS, blobs, kmeans, two_groups
from pytest import approx
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import senbiki as sb


@pytest.mark.parametrize("seed", range(3))
def test_banknotes_cut_in_five_are_two_groups(banknotes, seed):
    X = banknotes.iloc[:, :6]
    X = (X - X.mean()) / X.std()
    pieces = kmeans(X, 5, seed)
    audit = sb.audit(X, pieces)
    mostly_genuine = (banknotes["label"] == "genuine").groupby(pieces).transform("mean") > 0.5
    assert audit.k == 2
    assert adjusted_rand_score(mostly_genuine, audit.labels) == 1


@pytest.mark.parametrize(
    ("rows", "width", "pieces"), [(200, 2, 2), (200, 50, 2), (3000, 20, 12), (1000, 3, 50)]
)
@pytest.mark.parametrize("seed", range(3))
def test_one_normal_cloud_is_one_group(rows, width, pieces, seed):
    X = np.random.default_rng(seed).normal(size=(rows, width))
    audit = sb.audit(X, kmeans(X, pieces, seed))
    assert audit.k == 1 and len(audit.pairs) == pieces - 1


def test_three_far_blobs_labelled_as_eight(rng):
    X, truth = blobs(rng, [300, 500, 100], 4, 12)
    labels = kmeans(X, 8)
    audit = sb.audit(X, labels)
    assert (audit.labels == np.array([1, 0, 2])[truth]).all()
    assert [sorted(m) for m in audit.members] == [
        sorted(set(labels[truth == g])) for g in (1, 0, 2)
    ]
    assert [pair.kept for pair in audit.pairs] == [True] * (len(audit.pairs) - 5) + [False] * 5
    assert all((pair.pvalue <= pair.level) == pair.kept for pair in audit.pairs)
    assert audit.profile()[2]["size"] == 100
    assert audit.profile()[2]["medians"]["x3"] == np.median(X[truth == 2, 2])
    again = sb.audit(X, audit.labels)
    assert again.k == 3 and (again.labels == audit.labels).all()


SPOILS = {
    "a constant column": lambda X, rng: np.column_stack([X, np.full(len(X), 0.1)]),
    "a copied column": lambda X, rng: np.column_stack([X, X[:, 0]]),
    "loud noise": lambda X, rng: np.column_stack([X, 1000 * rng.normal(size=len(X))]),
    "a wild value": lambda X, rng: X + 1e9 * (np.arange(X.size) == 7).reshape(X.shape),
    "999 as a code": lambda X, rng: np.where(rng.random(X.shape) < 0.01, 999, X),
    "a repeated row": lambda X, rng: np.where(np.arange(len(X))[:, None] < 50, X[0], X),
    "rounding": lambda X, rng: np.round(X).astype(int),
    "huge": lambda X, rng: X * 1e200,
    "tiny": lambda X, rng: X * 1e-200,
    "far from zero": lambda X, rng: X + 1e12,
}


@pytest.mark.parametrize("spoil", SPOILS)
def test_two_clear_groups_survive(rng, spoil):
    X, labels = two_groups(rng, 400, 0.5, 7)
    X = SPOILS[spoil](X, rng)
    assert sb.audit(X, labels).k == 2
    assert sb.split(X, labels).to_dict()["verdict"] == "separate"


CLOUDS = {
    "whole numbers": lambda rng: np.round(rng.normal(size=(2000, 2))),
    "a copy of whole numbers": lambda rng: np.round(rng.normal(size=(2000, 1))) * [1, 2.5],
    "Poisson counts": lambda rng: rng.poisson(2, (2000, 3)),
    "five-point ratings": lambda rng: rng.binomial(4, 0.6, (2000, 4)),
    "a yes/no column": lambda rng: np.column_stack(
        [rng.normal(size=900), 9 * (rng.random(900) < 0.4)]
    ),
    "one row fifty times": lambda rng: rng.normal(size=(350, 3))[np.maximum(np.arange(350), 49)],
    "identical rows": lambda rng: np.ones((500, 3)),
    "drawn with replacement": lambda rng: HILLS["resampled"](rng, 1000, 10),
    "an arc": lambda rng: HILLS["arc"](rng, 2000, 2),
    "a ring": lambda rng: HILLS["ring"](rng, 2000, 2),
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize("pieces", [2, 6])
def test_awkward_clouds_are_one_group(rng, cloud, pieces):
    X = CLOUDS[cloud](rng)
    labels = kmeans(X, pieces) if cloud != "identical rows" else np.arange(len(X)) % pieces
    assert sb.audit(X, labels).k == 1


def test_a_yes_no_column_is_named(rng):
    X = CLOUDS["a yes/no column"](rng)
    assert "yes/no column alone never makes a split: 'x2'" in sb.audit(X, X[:, 1]).warnings[0]


def test_labels_that_seek_a_gap_do_not_make_one(rng):
    clouds = [rng.normal(size=(500, 50)) for _ in range(15)]
    assert sum(sb.audit(X, CUTS["tied mixture"](X, 2)).k > 1 for X in clouds) <= 1


def test_a_thin_gap_between_parallel_bands_is_found(rng):
    X, labels = rng.normal(size=(600, 20)), np.arange(600) % 2
    X[:, 1] = X[:, 0] + 0.02 * (X[:, 1] + 6 * labels)
    assert sb.audit(X, labels).k == 2


def test_a_pile_at_a_limit_is_named(rng):
    X = rng.normal(size=(3000, 3))
    X[:, 1] = np.maximum(X[:, 1], -0.8)
    (pair,) = sb.audit(X, X[:, 1] > -0.7, external=True).pairs
    assert not pair.kept or "pile of values at -0.8 in 'x2'" in pair.note
    X[:, 1] = np.where(rng.random(3000) < 0.4, 0, rng.gamma(6, size=3000))
    (pair,) = sb.audit(X, X[:, 1] > 0).pairs
    assert pair.kept and "pile of values at 0 in 'x2'" in pair.note


def test_a_far_outlier_with_its_own_label(rng):
    X = np.r_[rng.normal(size=(300, 3)), [[50, 50, 50]]]
    audit = sb.audit(X, np.arange(301) == 300)
    assert audit.k == 1 and len(audit.undecided) == 1
    assert "1 was undecided" in audit.headline


def test_ten_groups_in_mostly_empty_columns(rng):
    X, labels = blobs(rng, [150] * 10, 20, 9)
    sparse = rng.exponential(5, (1500, 40)) * (
        rng.random((1500, 40)) < np.geomspace(1e-3, 0.05, 40)
    )
    assert sb.audit(np.hstack([X, sparse]), labels).k == 10


def test_handwritten_digits_mostly_survive():
    assert sb.audit(*load_digits(return_X_y=True), external=True).k >= 9


@pytest.mark.parametrize("size", [1, 3, 8])
def test_a_tiny_piece_joins_the_group_it_lies_off(rng, size):
    """The piece is nearer the tight group's centre than the long group's, but lies off the long."""
    long = np.column_stack([rng.uniform(-40, 0, 600), rng.normal(size=600)])
    tight = rng.normal(size=(3000, 2)) + np.array([6, 12])
    piece = rng.normal(size=(size, 2)) + np.array([2, 0])
    audit = sb.audit(
        np.r_[long, tight, piece], np.repeat(["long", "tight", "piece"], [600, 3000, size])
    )
    assert ("tight",) in audit.members


def test_a_far_group_of_five_is_never_called_one(rng):
    audit = sb.audit(*blobs(rng, [7000, 7000, 5], 5, 30))
    assert audit.k >= 2 and min(audit.sizes[:2]) >= 7000
    assert all(pair.verdict != "one" for pair in audit.pairs)


def test_float32_gives_the_float64_answer(rng):
    X, labels = two_groups(rng, 300, 0.5, 3.5)
    single = (X + 10_000).astype(np.float32)
    assert sb.audit(single, labels).to_dict() == sb.audit(single.astype(float), labels).to_dict()
    assert sb.split(single, labels).ui1 == approx(sb.split(X, labels).ui1, rel=1e-3)


@pytest.mark.parametrize(
    "spell",
    [
        lambda c: np.array(["b", "a"])[c],
        lambda c: pd.Categorical.from_codes(c, ["b", "a", "unused"]),
        lambda c: pd.Series(c * 10).astype("category"),
        lambda c: pl.Series(np.array(["b", "a"])[c], dtype=pl.Categorical),
        lambda c: c == 1,
        lambda c: c * 10**12 + 7,
        lambda c: c.astype(np.uint8),
        lambda c: c * 1.0,
        lambda c: [("b", 1)[i] for i in c],
    ],
)
def test_any_type_of_label(rng, spell):
    X, codes = two_groups(rng, 200, 0.3, 8)
    assert (sb.audit(X, spell(codes)).labels == codes).all()


@pytest.mark.parametrize("spell", [lambda c: c, lambda c: c * 1.0, lambda c: c.astype(str)])
def test_noise_and_missing_rows_stay_minus_one(rng, spell):
    X, codes = two_groups(rng, 200, 0.3, 8)
    codes[:10], X[10, 2] = -1, np.nan
    audit = sb.audit(X, spell(codes))
    assert (audit.labels == np.where(np.arange(200) <= 10, -1, codes)).all()
    assert audit.dropped == (10,) and audit.members == ((0,), (1,))


def test_calling_the_middle_noise_makes_no_valley(rng):
    X = rng.normal(size=(2000, 2))
    assert sb.audit(X, np.where(np.abs(X[:, 0]) < 0.4, -1, X[:, 0] > 0)).k == 1


def test_a_single_label(rng):
    audit = sb.audit(rng.normal(size=(50, 2)), ["a"] * 50)
    assert (audit.k, audit.pairs, audit.members) == (1, (), (("a",),))
    with pytest.raises(sb.DataError, match="noise"):
        sb.audit(rng.normal(size=(50, 2)), [-1] * 50)


@pytest.mark.parametrize(
    "counter",
    [{"n": np.arange(600) + 1}, {"sample_id": np.arange(600) ** 2}, {"": np.arange(600)[::-1]}],
)
def test_a_column_that_numbers_the_rows_is_left_out(rng, counter):
    frame = pd.DataFrame(rng.normal(size=(600, 2)), columns=["a", "b"]).assign(
        g=np.arange(600) // 200
    )
    audit = sb.audit(frame.assign(**counter), "g")
    assert audit.columns == ("a", "b") and "an identifier" in repr(audit)
    assert audit.to_dict()["pairs"] == sb.audit(frame, "g").to_dict()["pairs"]


def test_order_names_and_units_do_not_matter(rng):
    X, _ = blobs(rng, [400, 300, 200], 5, 6)
    labels, order = kmeans(X, 7), rng.permutation(900)
    audit = sb.audit(X, labels)
    changed = sb.audit((X * [1e-6, 1, 1e3, 1, -5] + 40)[order], (9 - labels)[order])
    assert audit.k == 3 and (changed.labels == audit.labels[order]).all()


def test_the_same_call_gives_the_same_result_and_leaves_its_input(rng):
    X, labels = np.round(rng.normal(size=(500, 3))), np.arange(500) % 4
    before = X.copy()
    audit = sb.audit(X, labels)
    assert (before == X).all()
    expected = sb.audit(X, labels).to_dict(per_row=True)
    X[:], labels[:] = 0, 0
    assert pickle.loads(pickle.dumps(audit)).to_dict(per_row=True) == expected


def test_too_many_labels_are_refused(rng):
    with pytest.raises(sb.DataError, match="more than 1,000 different labels"):
        sb.audit(rng.normal(size=(5000, 2)), rng.normal(size=5000))


@given(
    data=st.data(),
    rows=st.integers(1, 60),
    width=st.integers(1, 5),
    score=st.sampled_from(["linear", "quadratic"]),
)
def test_any_small_table_is_only_merged(data, rows, width, score):
    cells = st.sampled_from([0.0, 1.0, -2.5, 1e6]) | st.integers(-1000, 1000).map(lambda v: v / 7)
    X = data.draw(arrays(float, (rows, width), elements=cells))
    labels = data.draw(arrays(int, rows, elements=st.integers(0, 4), fill=st.nothing()))
    audit = sb.audit(X, labels, score=score)
    assert [label in audit.members[g] for label, g in zip(labels, audit.labels, strict=True)] == [
        True
    ] * rows
    assert list(audit.sizes) == sorted(np.bincount(audit.labels), reverse=True)
    assert audit.to_dict()["k"] == audit.k and audit.headline.split()[0] in repr(audit)
    if len(set(labels)) > 1:
        split = sb.split(X, labels, groups=sorted(set(labels))[:2], score=score)
        assert split.to_dict()["verdict"] in repr(split)
