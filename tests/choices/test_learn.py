import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, sparse, special
from statsmodels.discrete.conditional_models import ConditionalLogit

import senbiki as sb

VERSION_1 = ROOT / "tests" / "data" / "weights-version-1.json"


def simulated(rng, cases=150, weights=(1, -0.5, 0)):
    """Two to six candidates in each case, with the rows shuffled."""
    case = np.repeat(np.arange(cases), rng.integers(2, 7, cases))
    X = rng.normal(size=(case.size, len(weights)))
    utility = pd.Series(X @ weights + rng.gumbel(size=case.size))
    chosen = (utility == utility.groupby(case).transform("max")).to_numpy()
    order = rng.permutation(case.size)
    return X[order], case[order], chosen[order]


def plain_loss(weights, X, case, chosen, loss="softmax"):
    total = 0.0
    for c in np.unique(case):
        scores, own = X[case == c] @ weights, chosen[case == c]
        ahead = scores - scores[own]
        total += special.logsumexp(ahead) if loss == "softmax" else special.expit(ahead[~own]).sum()
    return total / np.unique(case).size


@pytest.mark.parametrize("name", ["travelmode", "swissmetro"])
def test_agrees_with_rs_clogit(shared, name):
    reference = pd.read_csv(shared / "choices/reference.csv").query("dataset == @name")
    found = sb.learn(list(reference["term"]), "case", "chosen", data=shared / f"choices/{name}.csv")
    assert found.weights == approx(reference["coef"], rel=1e-7)
    assert found.stderr == approx(reference["se"], rel=1e-7)
    assert found.loglik == approx(reference["loglik"].iloc[0], rel=1e-10)


def test_errors_clustered_by_person(shared):
    found = sb.learn(shared / "choices/swissmetro.csv", "case", "chosen", subject="person")
    assert found.stderr[found.names.index("time")] == approx(0.2377, abs=5e-5)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix, lambda X: X + 1e7])
def test_matches_statsmodels(rng, form):
    X, case, chosen = simulated(rng)
    found = sb.learn(form(X), case, chosen)
    theirs = ConditionalLogit(chosen * 1, X, groups=case).fit(method="newton")
    assert found.weights == approx(theirs.params, rel=1e-5) and found.converged
    assert found.stderr == approx(theirs.bse, rel=1e-4) and found.loglik == approx(theirs.llf)
    probabilities = pd.Series(found.predict(form(X), case))
    assert np.log(probabilities[chosen]).sum() == approx(found.loglik)
    assert found._per_row()["probability"] == approx(probabilities)
    assert found._per_row()["score"] == approx(found.score(form(X)))
    assert found.match_rate == approx(chosen[probabilities.groupby(case).idxmax()].mean())
    ratio = found.derive("x1/x2")
    slopes = np.array([1, -ratio.value, 0]) / theirs.params[1]
    assert ratio.stderr == approx(np.sqrt(slopes @ theirs.cov_params() @ slopes), rel=1e-4)


@pytest.mark.parametrize("loss", ["softmax", "bonanza"])
@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_a_penalised_fit_is_a_minimum(rng, loss, penalty):
    X, case, chosen = simulated(rng, 40)
    X = np.column_stack([X * [1, 1000, 1], case])
    found = sb.learn(sparse.csr_array(X), case, chosen, loss=loss, penalty=penalty, strength=0.1)
    scales = found.scales[:3]

    def objective(scaled):
        size = scaled @ scaled / 2 if penalty == "ridge" else np.abs(scaled).sum()
        return plain_loss(scaled / scales, X[:, :3], case, chosen, loss) + 0.1 * size

    best = optimize.minimize(objective, [0.5, -0.5, 0.1], method="Nelder-Mead", tol=1e-6)
    assert found.converged and found.weights[3] == 0 and np.isnan(found.stderr).all()
    assert found.weights[:3] * scales == approx(best.x, abs=1e-3)


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_held_out_cases_show_overfit_and_a_penalty_helps(rng, penalty):
    truth = np.r_[1, -1, np.zeros(78)]
    X, case, chosen = simulated(rng, 250, truth)
    free, held = sb.learn(X, case, chosen), sb.learn(X, case, chosen, penalty=penalty)
    assert free.match_rate > free.held_out_match_rate + 0.15
    assert np.linalg.norm(held.weights - truth) < {"ridge": 0.9, "lasso": 0.7}[
        penalty
    ] * np.linalg.norm(free.weights - truth)


def test_a_subjects_cases_are_held_out_together(rng):
    X, case, chosen = simulated(rng, 30, np.zeros(60))
    copy = np.repeat(np.arange(6), case.size)
    rows = np.tile(X, (6, 1)), np.tile(case, 6) + 100 * copy, np.tile(chosen, 6)
    options = {"penalty": "ridge", "strength": 0.01}
    assert sb.learn(*rows, **options).held_out_match_rate > 0.9
    assert sb.learn(*rows, subject=np.tile(case, 6), **options).held_out_match_rate < 0.6


@pytest.mark.parametrize("loss", ["softmax", "bonanza"])
def test_no_finite_minimum_is_said(rng, loss):
    X, case, chosen = simulated(rng, 30)
    X = sparse.hstack(
        [sparse.csr_array(chosen[:, None] + X[:, :1] * [1, -1]), sparse.csr_array((len(X), 2000))]
    )
    found = sb.learn(X, case, chosen, loss=loss)
    assert not found.converged and "did not converge" in found.headline
    assert np.isfinite(found.weights).all() and not found.weights[2:].any()


@pytest.fixture
def frame(rng):
    X, case, chosen = simulated(rng)
    mode = rng.choice(["bus", "car", "air"], case.size)
    return pd.DataFrame(
        {"trip": case, "took": chosen, "time": X[:, 0], "cost": X[:, 1], "mode": mode}
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: {"income": f["trip"] / 7}, "'income' never varies"),
        (lambda f: {"leak": f["took"] * (f["trip"] < 3) * 1.5}, "'leak' can predict.*penalty"),
        (
            lambda f: {"leak": f["took"] * (f["trip"] < 30) + f["time"]},
            "'time', 'leak' can predict",
        ),
        (lambda f: {"sum": f["time"] + f["cost"]}, "'time', 'cost', 'sum' are collinear"),
        (lambda f: {"took": f["took"] & (f["trip"] != 7)}, "no chosen row in case 7"),
        (lambda f: {"took": f["took"] | (f["trip"] == 7)}, r"\d chosen rows in case 7"),
        (lambda f: {"took": f["mode"]}, "marked 1 or 0"),
        (lambda f: {"cost": f["cost"].where(f.index != 4, np.inf)}, "'cost' is infinite in row 4"),
    ],
)
def test_bad_records_name_their_cause(frame, change, message):
    with pytest.raises(sb.DataError, match=message):
        sb.learn(frame.assign(**change(frame)), "trip", "took")


def test_no_option_is_ignored(frame):
    arrays = frame[["time", "cost"]].to_numpy(), frame["trip"], frame["took"]
    with pytest.raises(sb.DataError, match="names is for a matrix"):
        sb.learn(frame, "trip", "took", names=["a", "b"])
    with pytest.raises(sb.DataError, match="ignore is for a table"):
        sb.learn(*arrays, ignore="x1")
    with pytest.raises(sb.DataError, match="would go unused"):
        sb.learn(*arrays, data=frame)
    with pytest.raises(sb.DataError, match="no penalty 0"):
        sb.learn(*arrays, penalty=0)
    assert sb.learn(arrays[0], "trip", "took", data=frame).cases == 150


def test_missing_values_and_candidates_not_offered(frame):
    expected = sb.learn(frame.query("trip != 3"), "trip", "took")
    extra = frame[:20].assign(took=False, time=np.nan, offered="No")
    frame.loc[frame.index[frame["trip"] == 3][0], "cost"] = np.nan
    both = pd.concat([frame.assign(offered="yes"), extra]).astype({"trip": str})
    found = sb.learn(both, "trip", "took", available="offered")
    assert found.weights == approx(expected.weights) and found.cases == 149
    assert found.dropped == tuple(np.flatnonzero(both["trip"] == "3")) and "'cost' (1)" in repr(
        found
    )


def test_saved_weights_come_back_whole(frame, tmp_path):
    found = sb.learn(["time", "mode"], "trip", "took", data=frame, subject=frame["trip"] // 3)
    found.save(tmp_path / "w.json")
    loaded = sb.load(tmp_path / "w.json")
    assert loaded.to_dict() == found.to_dict() and repr(loaded) == repr(found)
    assert loaded.names == ("time", "mode[bus]", "mode[car]")
    assert (loaded.predict(frame, "trip") == found.predict(frame, "trip")).all()


def test_version_1_opens_whole(tmp_path):
    saved, loaded = json.loads(VERSION_1.read_text()), sb.load(VERSION_1)
    assert loaded.weights.tolist() == saved["weights"] and loaded.dropped == tuple(saved["dropped"])
    assert loaded.stderr**2 == approx(np.square(saved["covariance_root"]).sum(axis=1))
    assert loaded.score({"time": [2], "mode": ["car"]}) == approx(
        np.dot(saved["weights"], [2, 0, 1])
    )
    loaded.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) | {"version": 1} == saved


@given(
    data=st.data(),
    value=st.sampled_from([None, -1, 2, 1e999, 10**400, "a", [], [[1]], {}, {"a": 1}]),
)
def test_a_spoiled_file_gives_weights_or_a_message(tmp_path_factory, data, value):
    saved, path = json.loads(VERSION_1.read_text()), tmp_path_factory.mktemp("spoiled") / "w.json"
    text = json.dumps(saved | {data.draw(st.sampled_from(list(saved))): value})
    path.write_text(text[: data.draw(st.sampled_from([None, None, None, 50]))])
    try:
        assert "weights pick" in repr(sb.load(path))
    except sb.DataError as error:
        assert "Save them again" in str(error) or "Upgrade" in str(error)


def test_the_command(cli, frame):
    frame.to_csv("trips.json", index=False)
    common = "learn", "trips.json", "--case", "trip", "--chosen", "took"
    flags = "--derive", "time/cost", "--save", "w.json", "--out", "o.csv", "--plot", "o.png"
    found = cli(*common, *flags, "--json").json
    assert found["estimates"][0]["value"] == approx(np.divide(*sb.load("w.json").weights))
    assert pd.read_csv("o.csv")["probability"].sum() == approx(150)
    assert "is the input file" in cli(*common, "--save", "trips.json").err


def test_the_shogi_example(rng, tmp_path):
    cshogi = pytest.importorskip("cshogi", reason="the shogi example needs cshogi")
    lines = []
    for _ in range(10):
        board, moves = cshogi.Board(), []
        while len(moves) < 12:  # players who only ever push pawns
            pawns = [m for m in board.legal_moves if cshogi.move_from_piece_type(m) == cshogi.PAWN]
            moves.append(
                pawns[rng.integers(len(pawns))] if pawns else next(iter(board.legal_moves))
            )
            board.push(moves[-1])
        lines.append("startpos moves " + " ".join(map(cshogi.move_to_usi, moves)))
    (tmp_path / "games.usi").write_text("\n".join(lines))
    script = ROOT / "examples" / "shogi" / "learn.py"
    run = subprocess.run(
        [sys.executable, script, "games.usi", "--games", "4"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert "against material alone" in run.stdout, run.stderr
    learned = sb.load(tmp_path / "shogi-weights.json")
    assert learned.held_out_match_rate > learned.chance_rate
