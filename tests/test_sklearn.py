import numpy as np
import pandas as pd
import pytest
from problems import blobs
from pytest import approx
from sklearn.cluster import DBSCAN, KMeans
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import senbiki as sb
from senbiki.sklearn import AuditedClustering, LineRegressor, ValleyClustering


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", sb.sklearn.__all__)
def test_scikit_learns_own_checks(name):
    estimator = getattr(sb.sklearn, name)()
    assert {found["status"] for found in check_estimator(estimator)} <= {"passed", "skipped"}
    check_dataframe_column_names_consistency(name, estimator)


@pytest.mark.parametrize(
    "clusterer",
    [ValleyClustering(), AuditedClustering(), AuditedClustering(KMeans(9, random_state=0))],
)
def test_clusterers_in_a_pipeline(rng, clusterer):
    X, truth = blobs(rng, [300, 200, 100], 4, 10)
    frame = pd.DataFrame(X, columns=list("abcd"))
    pipeline = make_pipeline(StandardScaler(), clusterer).set_output(transform="pandas")
    assert adjusted_rand_score(truth, pipeline.fit_predict(frame)) == 1
    assert (pipeline.predict(frame[:50]) == clusterer.labels_[:50]).all()
    assert clusterer.n_clusters_ == 3 and clusterer.result_.columns == tuple("abcd")


def test_the_wrapper_keeps_noise_and_leaves_its_estimator_unfitted(rng):
    X = np.r_[blobs(rng, [200, 200], 2, 12)[0], [[99, 99]]]
    wrapper = AuditedClustering(inner := DBSCAN(1.5)).fit(X)
    assert wrapper.labels_[-1] == -1 and not hasattr(inner, "labels_")


def test_the_regressor_agrees_with_scikit_learns(rng):
    X, weights = rng.normal(size=(80, 3)), rng.integers(0, 4, 80)
    y = X @ [1, 2, 3] + rng.normal(size=80)
    own, theirs = (model.fit(X, y, weights) for model in (LineRegressor(), LinearRegression()))
    assert (*own.coef_, own.intercept_) == approx((*theirs.coef_, theirs.intercept_))
    assert own.result_.stderr["x1"] > 0
    twice = np.c_[X, X[:, 0]]
    with pytest.warns(UserWarning, match="collinear"):
        assert LineRegressor().fit(twice, y, weights).predict(twice) == approx(theirs.predict(X))


def test_the_regressor_takes_degrees_and_formulas(rng):
    X = rng.uniform(1, 3, (60, 2))
    search = GridSearchCV(make_pipeline(LineRegressor()), {"lineregressor__degree": [1, 2]})
    assert search.fit(X[:, :1], X[:, 0] ** 2).best_estimator_[0].coef_ == approx([0, 1], abs=1e-9)
    for columns, model in ((X[:, :1], "a*x^b"), (X, "a*x1^b")):
        curve = LineRegressor(model=model).fit(columns, 2 * X[:, 0] ** 1.5)
        assert curve.predict(columns) == approx(2 * X[:, 0] ** 1.5)
