"""Measurements make groups; identifiers and codes describe them."""

import numpy as np
import pandas as pd
import pytest

import senbiki as sb
from senbiki.tables.column_kinds import is_identifier

BLOCKS = np.r_[1001:1301, 2001:2301]


@pytest.fixture
def noise(rng):
    return pd.DataFrame(rng.normal(50, 9, (600, 3)), columns=["age", "b", "c"])


EXTRA = {
    "two blocks": (lambda rng, t: BLOCKS, "an identifier"),
    "shuffled": (lambda rng, t: rng.permutation(BLOCKS), "an identifier"),
    "repeated": (lambda rng, t: np.repeat(np.r_[1001:1101, 2001:2101], 3), "an identifier"),
    "visits": (
        lambda rng, t: np.resize(np.repeat(np.r_[1:76, 501:576], rng.integers(3, 6, 150)), 600),
        "an identifier",
    ),
    "filtered": (lambda rng, t: rng.choice(np.r_[1:2000, 9001:11000], 600, False), "an identifier"),
    "long": (
        lambda rng, t: rng.choice([10**6, 7 * 10**6], 600) + rng.choice(10**6, 600, False),
        "an identifier",
    ),
    "three levels": (lambda rng, t: rng.choice(3, 600, p=[0.55, 0.06, 0.39]), "a code"),
    "sites": (lambda rng, t: rng.choice(np.r_[101:108, 201:208], 600), "a code"),
    "halves": (lambda rng, t: rng.choice([0, 0.5, 10], 600), "a code"),
    "a flag": (lambda rng, t: t["age"] > 50, "a code"),
    "old clusters": (lambda rng, t: pd.qcut(t["b"], 15, labels=False) * 7 % 15, "a code"),
    "gaps": (lambda rng, t: np.where(rng.random(600) < 0.9, np.nan, t["b"]), "mostly empty"),
}


@pytest.mark.parametrize("kind", EXTRA)
def test_noise_beside_a_column_that_measures_nothing_is_one_group(rng, noise, tmp_path, kind):
    make, why = EXTRA[kind]
    frame = noise.assign(v=make(rng, noise))
    (frame * 1).to_csv(tmp_path / "t.csv", index=False)
    for data in (frame, tmp_path / "t.csv"):
        found = sb.cluster(data)
        assert found.k == 1 and found.columns == ("age", "b", "c") and not found.dropped
        assert f"v ({why}). To use one, name it" in " ".join(repr(found).split())
    assert sb.modes(frame[["v", "b"]]).columns == ("b",)
    assert "v" in sb.audit(frame, frame["c"] > 50, columns=["b", "v"]).columns


def test_a_stream_chooses_the_same_columns(rng, streaming, tmp_path):
    frame = pd.DataFrame({"a": np.sort(rng.normal(size=20_000)), "b": rng.normal(size=20_000)})
    frame = frame.assign(key=np.r_[:10_000, 50_000:60_000], site=np.arange(20_000) // 7000)
    frame.assign(steps=(20 * frame["a"]).round()).to_csv(tmp_path / "t.csv", index=False)
    streaming()
    found = sb.audit(tmp_path / "t.csv", frame["b"].to_numpy() > 0)
    assert found.to_dict()["left_out"] == {"key": "an identifier", "site": "a code"}


@pytest.mark.parametrize("rows", [30, 300, 20_000])
def test_whole_measurements_are_seldom_taken_for_identifiers(rng, rows):
    makers = [
        lambda: rng.normal(50, 12, rows),
        lambda: rng.normal(3300, 500, rows),
        lambda: rng.uniform(20, 80, rows),
        lambda: rng.uniform(0, 10 * rows, rows),
        lambda: rng.lognormal(10, 1, rows),
        lambda: rng.poisson(20, rows) * 1.0,
    ]
    taken = [is_identifier(np.sort(make()).round(), "v") for make in makers for _ in range(50)]
    assert sum(taken) <= 1


def test_status_makes_no_subtypes_of_pbc(shared):
    found = sb.cluster(shared / "tables" / "pbc.csv")
    left_out = found.to_dict()["left_out"]
    assert left_out["status"] == left_out["edema"] == "a code" and left_out["id"] == "an identifier"
    assert found.k == 1 and "276 of 418 rows" in found.headline


@pytest.fixture
def answers(rng):
    truth = np.arange(400) % 2
    return truth, rng.random((400, 12)) < np.where(truth, 0.9, 0.1)[:, None]


def test_a_table_of_only_ratings_still_works(rng, answers):
    truth, yes = answers
    ratings = pd.DataFrame(1 + 3 * yes + rng.integers(2, size=yes.shape)).add_prefix("q")
    for frame in (ratings.iloc[:, :5], ratings.assign(age=rng.normal(40, 9, 400).round())):
        found = sb.audit(frame.assign(n=range(400)), truth, external=True)
        assert found.columns == tuple(frame) and found.k == 2


def test_many_codes_make_no_groups_beside_measurements(rng, answers):
    frame = pd.DataFrame(answers[1]).add_prefix("q").assign(a=rng.normal(size=400))
    assert sb.cluster(frame).columns == ("a",)


def test_a_table_of_only_yes_and_no(rng, answers):
    _, yes = answers
    words = pd.DataFrame(np.where(yes, rng.choice(["yes", "Yes"], yes.shape), "no")).add_prefix("q")
    found, wanted = (sb.cluster(t) for t in (words.assign(name=list("abcd") * 100), yes * 1.0))
    assert found.columns == tuple(words) and found.k == 2 and (found.labels == wanted.labels).all()
    assert (found.predict(words[:20]) == wanted.predict(yes[:20] * 1.0)).all()
    assert "0 for 'no' and 1 for 'yes'" in repr(found)
    with pytest.raises(sb.DataError, match="'maybe'"):
        found.predict(words[:1].assign(q3="maybe"))
    assert sb.cluster(words[["q0"]].assign(a=rng.normal(size=400))).columns == ("a",)


def test_a_flag_is_still_a_feature_of_a_fit_and_of_choices(rng, noise):
    frame = noise.assign(flag=rng.integers(2, size=600), key=BLOCKS, sparse=noise["b"][:40])
    fit = sb.fit(y="c", data=frame.assign(day=np.arange(600), dose=np.arange(600) % 30))
    assert list(fit.params) == ["intercept", "age", "b", "flag", "day", "dose"]
    took = np.arange(600) % 3 == np.repeat(rng.integers(3, size=200), 3)
    learned = sb.learn(None, np.arange(600) // 3, took, data=frame)
    assert learned.columns == ("age", "b", "c", "flag")


def test_a_large_loss_of_rows_is_in_every_headline(rng, noise):
    frame = noise.assign(b=noise["b"].where(np.arange(600) >= 240), g=np.arange(600) % 2)
    results = [
        sb.fit("age", "b", data=frame),
        sb.fit("age", "b", by="g", data=frame),
        sb.correlate("age", "b", data=frame),
        sb.modes("b", data=frame),
        sb.split(frame, "g"),
        sb.audit(frame, "g"),
        sb.cluster(frame),
        sb.learn(["b"], np.arange(600) // 2, "g", data=frame),
    ]
    for result in results:
        assert "360 of 600 rows: 40% are left out for a missing value in 'b'" in result.headline
    assert "rests on" not in sb.cluster(frame[230:]).headline


@pytest.mark.parametrize("placeholder", [0, -999, 999])
def test_a_boundary_that_is_only_a_pile_is_in_the_headline(rng, noise, placeholder):
    unmeasured = rng.random(600) < 1 / 3
    frame = noise.assign(b=noise["b"].mask(unmeasured, placeholder))
    results = sb.cluster(frame), sb.audit(frame, unmeasured), sb.split(frame, unmeasured)
    for result in (*results, sb.modes(frame["b"]), sb.modes(frame["b"].round())):
        assert f"only the pile of values at {placeholder}" in result.headline
    assert "pile" not in sb.cluster(frame.assign(c=frame["c"] + 70 * unmeasured)).headline
