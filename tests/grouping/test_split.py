import numpy as np
import pandas as pd
import pytest
from problems import kmeans, two_groups
from pytest import approx
from scipy import stats

import senbiki as sb

PAIR = ("versicolor", "virginica")


def printed(*figures):
    """Each figure, to half a unit of its last printed digit."""
    return [approx(float(f), abs=0.5001 * 10 ** -len(f.partition(".")[2])) for f in figures]


def table_4(split):
    return [
        split.ui1,
        split.ui2,
        split.ui3,
        *split.score_means,
        *split.biaverage,
        *split.mixture_equal.means,
        *split.mixture_unequal.means,
    ]


def test_table_4_iris(iris):
    published = "154.5 6.677 145.7 7.109 -7.109 -8.355 7.717 -6.929 7.251 -6.367 7.820"
    assert table_4(sb.split(iris, "label", groups=PAIR)) == printed(*published.split())


def test_table_4_banknotes(banknotes):
    split = sb.split(banknotes, "label")
    ui1, *rest = table_4(split)
    published = "34.36 2139 24.12 -24.12 -24.72 25.47 -23.93 24.40 -23.93 24.40"
    assert 2168.8 <= ui1 < 2168.9  # the paper truncates this one
    assert rest == printed(*published.split())
    assert split.groups == ("genuine", "counterfeit")
    assert split.verdict == "separate" and split.depth > 0.9
    assert 0 < split.pvalue <= 1e-12 and "p < 1e-12" in split.headline


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("first_row", [0, 50])
def test_iris_is_separate_if_external_and_never_one(iris, seed, first_row):
    rows = iris[first_row:]
    assert sb.split(rows, "label", groups=PAIR, external=True, seed=seed).verdict == "separate"
    assert sb.split(rows, "label", groups=PAIR, seed=seed).verdict != "one"


def test_scores_and_indices_follow_their_formulas(rng):
    X, labels = two_groups(rng, 200, 0.3, 3, spread=2, width=4)
    a, b = X[labels == 1], X[labels == 0]
    pooled = (59 * np.cov(a.T) + 139 * np.cov(b.T)) / 198
    z = (X - (a.mean(0) + b.mean(0)) / 2) @ np.linalg.solve(pooled, a.mean(0) - b.mean(0))
    split = sb.split(X, labels, groups=(1, 0))
    assert split.score == approx(z)
    gap = z[labels == 1].mean() - z[labels == 0].mean()  # also the score's pooled variance
    assert split.ui2 == approx(gap - 2 * np.sqrt(gap * (1 + np.log(0.7 / 0.3) / 2)))
    first, second = (stats.multivariate_normal(g.mean(0), np.cov(g.T)).logpdf(X) for g in (a, b))
    assert sb.split(X, labels, groups=(1, 0), score="quadratic").score == approx(first - second)


def test_separation_is_corrected_for_overfit(rng):
    splits = [sb.split(*two_groups(rng, 200, 0.5, 2, width=40), external=True) for _ in range(60)]
    assert np.mean([s.separation**2 for s in splits]) == approx(4, abs=0.35)
    assert np.mean([2 * s.score_means[0] for s in splits]) == approx(198 / 157 * 4.8, abs=0.45)


@pytest.mark.parametrize("criterion", ["ui1", "ui2", "ui3"])
def test_an_index_splits_a_halved_cloud_and_the_valley_test_does_not(rng, criterion):
    X = rng.normal(size=(2000, 2))
    assert sb.split(X, X[:, 0] > 0).verdict == "one"
    assert sb.split(X, X[:, 0] > 0, criterion=criterion).verdict == "separate"
    assert sb.audit(X, X[:, 0] > 0, criterion=criterion).k == 2
    assert sb.split(X, rng.random(2000) > 0.5, criterion=criterion).verdict == "one"


def test_the_fitted_mixture_can_decide(rng):
    assert sb.split(*two_groups(rng, 2000, 0.5, 3), criterion="mixture").verdict == "separate"
    assert sb.split(*two_groups(rng, 2000, 0.5, 1.5), criterion="mixture").verdict == "one"


def test_the_quadratic_score_finds_a_core_inside_a_shell(rng):
    X = rng.normal(size=(1200, 6))
    shell = np.arange(1200) < 600
    X[shell] *= rng.normal(8, 0.5, (600, 1)) / np.linalg.norm(X[shell], axis=1, keepdims=True)
    assert sb.split(X, shell, score="quadratic").verdict == "separate"
    assert sb.split(X, shell).verdict != "separate"


def test_undecided_estimates_the_rows_needed(rng):
    splits = [sb.split(*two_groups(rng, 80, 0.5, 3.5)) for _ in range(60)]
    assert sum(s.verdict == "one" for s in splits) <= 3
    assert all(s.rows_needed is None for s in splits if s.verdict != "undecided")
    needed = int(np.median([s.rows_needed for s in splits if s.rows_needed]))

    def power(rows):
        runs = [sb.split(*two_groups(rng, rows, 0.5, 3.5)) for _ in range(80)]
        return np.mean([run.verdict == "separate" for run in runs])

    assert power(needed // 2) < 0.8 < power(needed * 2)


def test_a_valley_that_the_labels_ignore_is_no_split(rng):
    peak = np.arange(2000) % 2
    labels = np.where(rng.random(2000) < 0.58, peak, 1 - peak)
    split = sb.split(rng.normal(size=2000) + 8 * peak, labels)
    assert split.verdict == "undecided" and "labels do not follow" in split.headline


def test_two_cells_of_one_cloud_are_judged_with_the_other_rows(rng):
    X = rng.random((6000, 8))
    labels = kmeans(X, 12)
    verdicts = [sb.split(X, labels, groups=(0, other)).verdict for other in range(1, 12)]
    assert verdicts.count("separate") <= 1


@pytest.mark.parametrize("score", ["linear", "quadratic"])
@pytest.mark.parametrize("width", [6, 100, 500])
def test_singular_covariances_still_give_a_verdict(rng, score, width):
    X, labels = two_groups(rng, 60, 0.5, 16, width=width)
    X[labels == 0, 0] = 0.25
    X[:, 1], X[:, 2] = 3, X[:, 3]
    split = sb.split(X, labels, score=score)
    assert split.verdict == "separate"
    assert np.isfinite([*table_4(split), split.separation]).all()


@pytest.mark.parametrize("rows", [2, 3, 7, 12])
@pytest.mark.parametrize("width", [1, 3])
def test_a_handful_of_rows_is_undecided(rng, rows, width):
    for X in (rng.normal(size=(rows, width)), np.ones((rows, width))):
        split = sb.split(X, np.arange(rows) % 2)
        assert split.to_dict()["verdict"] == "undecided"
        assert repr(split).startswith("Undecided")


def test_ways_to_name_the_columns(banknotes):
    expected = sb.split(banknotes, "label").ui1
    features, labels = banknotes.columns[:6], banknotes["label"]
    codes = pd.Series(pd.factorize(labels)[0], name="cluster")
    for split in (
        sb.split(banknotes[features].to_numpy(), labels.tolist()),
        sb.split(features, "label", data=banknotes),
        sb.split(labels="LABEL", data=banknotes.assign(mass=1.5), ignore="mass"),
        sb.split(banknotes.assign(cluster=codes), codes),
        sb.split(banknotes.assign(id=range(200)), "label"),
    ):
        assert split.ui1 == approx(expected)
        assert len(split.columns) == 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "3 groups.*--groups"),
        ({"groups": ("setosa", "rose")}, "no group 'rose'"),
        ({"groups": ("setosa", "setosa")}, "two different"),
        ({"labels": ["a"] * 150}, "only one, 'a'"),
        ({"labels": [0, 1]}, "differ in length"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"external": "no"}, "True or False"),
        ({"seed": -1}, "whole number"),
        ({"criterion": "bic"}, "'valley', 'ui1'"),
        ({"columns": ["label"]}, "no column of numbers"),
    ],
)
def test_bad_input_names_its_cause(iris, arguments, message):
    with pytest.raises(sb.DataError, match=message):
        sb.split(iris, **{"labels": "label"} | arguments)


def test_features_named_twice_are_refused(iris):
    with pytest.raises(sb.DataError, match="both X and columns"):
        sb.audit(iris.columns[:2], "label", data=iris, columns=iris.columns[2:4])
