import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from senbiki.core.counter_rng import FOLDS, assign_folds


@given(rows=st.integers(1, 200), seed=st.integers(0, 2**63 - 1))
def test_balanced_folds_differ_by_at_most_one_row(rows, seed):
    sizes = np.bincount(assign_folds(np.arange(rows), seed, balanced=True), minlength=FOLDS)
    assert sizes.size == FOLDS and np.ptp(sizes) <= 1


@pytest.mark.parametrize("balanced", [False, True])
def test_a_fold_depends_on_the_row_and_follows_no_period(balanced):
    rows = np.arange(20_000)
    folds = assign_folds(rows, 3, balanced=balanced)
    assert (assign_folds(rows[777::3], 3, balanced=balanced) == folds[777::3]).all()
    assert stats.chisquare(np.bincount(folds[::FOLDS])).pvalue > 1e-3
    assert np.mean(assign_folds(rows, 4, balanced=balanced) == folds) < 0.25
