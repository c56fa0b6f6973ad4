"""Each test here fails if one mechanism of the projection test is switched off."""

import numpy as np
from problems import CUTS, blobs, rotation, two_groups
from pytest import approx

import senbiki as sb
from senbiki.grouping.pairtest.convex_window import convex_window
from senbiki.grouping.prepare.prepared import prepare
from senbiki.tables.passes.chunks import Source


def draws(count):
    return map(np.random.default_rng, range(count))


def test_the_convex_window_keeps_other_groups_out_of_the_saddle(rng):
    assert sb.audit(*blobs(rng, [200] * 10, 10, 5)).k == 10


def test_the_window_ends_where_three_groups_meet(rng):
    corners = np.array([[0, 0], [12, 0], [6, 6 * np.sqrt(3)]])
    pieces = np.arange(9000) % 3
    prepared = prepare(Source(rng.normal(size=(9000, 2)) + corners[pieces], pieces), 3, 0)
    line = np.column_stack([np.full(1000, 6), np.linspace(0, 10, 1000)])
    window = convex_window(prepared, np.arange(3), 0, 1)
    inside = window.inside(prepared.preprocessor.transform(line), np.zeros(1000, dtype=int))
    assert line[inside, 1].max() == approx(corners[:, 1].mean(), abs=0.2)


def test_classification_em_undoes_labels_that_seek_a_gap():
    clouds = [rng.normal(size=(1000, 50)) for rng in draws(20)]
    assert sum(sb.audit(X, CUTS["tied mixture"](X, 2)).k > 1 for X in clouds) <= 1


def test_the_ridge_is_chosen_for_new_rows():
    problems = [two_groups(rng, 100, 0.5, 7, width=70) for rng in draws(10)]
    assert all(sb.audit(*problem, external=True).k == 2 for problem in problems)


def test_small_groups_use_the_scatter_of_the_others(rng):
    X, labels = blobs(rng, [15] * 12, 40, 9)
    X = X * np.geomspace(1, 100, 40) @ rotation(rng, 40)
    assert sb.audit(X, labels, external=True).k == 12


def test_external_labels_gain_by_averaging_over_the_folds():
    splits = [sb.split(*two_groups(rng, 100, 0.5, 4, width=20), external=True) for rng in draws(20)]
    # One score for each row gives whole counts; histograms averaged over the draws would not.
    assert all((split.boundary.histogram.counts % 1 == 0).all() for split in splits)
    assert sum(split.verdict == "separate" for split in splits) >= 12


def test_a_group_of_four_rows_is_not_tested(rng):
    boundary = sb.split(*blobs(rng, [100, 4], 2, 30)).boundary
    assert boundary.verdict == "undecided" and "too few" in boundary.note
