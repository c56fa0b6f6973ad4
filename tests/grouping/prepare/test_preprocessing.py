import numpy as np
from problems import two_groups

import senbiki as sb


def test_local_scales_part_two_long_waves():
    found = 0
    for rng in map(np.random.default_rng, range(12)):
        wave, x = rng.integers(2, size=1500), rng.uniform(0, 30, 1500)
        y = 3 * np.sin(x / 3) + 2.2 * wave + 0.3 * rng.normal(size=1500)
        found += sb.audit(np.column_stack([x, y]), wave).k == 2
    assert found >= 9


def test_ties_too_fine_to_show_are_not_jittered(rng):
    X, labels = two_groups(rng, 400, 0.5, 4, width=2)
    first, second = (sb.split(X.round(1), labels, seed=seed) for seed in (0, 1))
    assert abs(first.ui1 - second.ui1) < 1e-9


def test_rows_that_repeat_by_chance_all_count(rng):
    X = rng.poisson(2, (2000, 3))
    assert not sb.audit(X, X[:, 0] > 1).warnings
