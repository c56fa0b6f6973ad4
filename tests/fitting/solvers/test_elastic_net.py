import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.preprocessing import StandardScaler

import senbiki as sb


def values(mapping):
    return np.array(list(mapping.values()))


@pytest.mark.parametrize(("penalty", "share"), [("lasso", 1), ("elastic net", 0.5), ("ridge", 0)])
@pytest.mark.parametrize("shape", [(80, 6), (20, 40)])
def test_penalties_match_scikit_learn(rng, penalty, share, shape):
    X = rng.normal(5, 1, shape) * rng.uniform(0.1, 100, shape[1])
    y, scaler = X[:, 0] / X[:, 0].std() + rng.normal(size=len(X)), StandardScaler().fit(X)
    theirs = (
        ElasticNet(0.1, l1_ratio=share, tol=1e-13, max_iter=10**5) if share else Ridge(0.1 * len(X))
    )
    theirs.fit(scaler.transform(X), y)
    fit = sb.fit(X, y, penalty=penalty, strength=0.1)
    assert values(fit.params)[1:] * scaler.scale_ == approx(theirs.coef_, abs=1e-8)
    assert fit.predict(X) == approx(theirs.predict(scaler.transform(X)), abs=1e-7)
    assert set(fit.to_dict()["stderr"].values()) == {None}


@pytest.mark.parametrize("penalty", ["lasso", "ridge", "elastic-net"])
def test_cross_validation_beats_no_penalty(rng, penalty):
    X, truth = rng.normal(size=(70, 50)), np.r_[2, -2, np.zeros(48)]
    y = X @ truth + rng.normal(size=70)
    misses = [
        np.linalg.norm(values(sb.fit(X, y, penalty=p).params)[1:] - truth) for p in (penalty, None)
    ]
    assert misses[0] < (0.99 if penalty == "ridge" else 0.7) * misses[1]


def test_ridge_with_far_more_columns_than_rows(rng):
    X, y = rng.normal(size=(30, 300)), rng.normal(size=30)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    wanted = Z.T @ np.linalg.solve(Z @ Z.T + 30 * 0.5 * np.eye(30), y - y.mean()) / X.std(axis=0)
    fit = sb.fit(X, y, penalty="ridge", strength=0.5)
    assert list(fit.params.values())[1:] == approx(wanted, abs=1e-12)
