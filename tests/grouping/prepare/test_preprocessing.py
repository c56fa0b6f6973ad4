import numpy as np
from problems import kmeans, two_groups
from sklearn.metrics import adjusted_rand_score

import senbiki as sb
from senbiki.grouping.prepare.prepared import prepare
from senbiki.tables.passes.chunks import Source


def test_local_scales_part_two_long_waves():
    found = 0
    for rng in map(np.random.default_rng, range(12)):
        wave, x = rng.integers(2, size=1500), rng.uniform(0, 30, 1500)
        y = 3 * np.sin(x / 3) + 2.2 * wave + 0.3 * rng.normal(size=1500)
        found += sb.audit(np.column_stack([x, y]), wave).k == 2
    assert found >= 9


def test_only_ties_coarse_enough_to_show_are_jittered(rng):
    X, labels = two_groups(rng, 400, 0.5, 4, width=2)
    X = np.column_stack([X[:, 0].round(1), X[:, 1].round()])
    fitted = prepare(Source(X, labels), 2, 0).preprocessor
    assert (list(fitted.ties), list(fitted.coarse)) == ([0, 1], [1])


def test_copies_of_rows_count_once(rng):
    hills = [np.repeat(rng.normal(size=(60, 6)), 20, axis=0) for _ in range(10)]
    assert sum(sb.audit(X, kmeans(X, 2)).k > 1 for X in hills) <= 1


def test_codes_for_missing_values_do_not_turn_the_direction(rng):
    X, labels = two_groups(rng, 1000, 0.5, 5, width=8)
    X[rng.random(X.shape) < 0.01] = 9999
    assert sb.audit(X, labels).k == 2


def test_far_rows_do_not_use_up_the_proposals(rng):
    X, labels = two_groups(rng, 600, 0.5, 6, width=8)
    X[:4] = 1e6 * rng.normal(size=(4, 8))
    assert adjusted_rand_score(labels, sb.cluster(X).labels) > 0.9


def test_rows_that_repeat_by_chance_all_count(rng):
    X = rng.poisson(2, (2000, 3))
    assert not sb.audit(X, X[:, 0] > 1).warnings
