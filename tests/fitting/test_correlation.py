import numpy as np
import pytest
from pytest import approx
from scipy import stats

import senbiki as sb

X = np.arange(4.0)


@pytest.mark.parametrize(("rows", "noise"), [(4, 1), (50, 3), (50, 1e-3), (200_000, 100)])
def test_correlation_matches_scipy(rng, rows, noise):
    x = rng.normal(size=rows)
    y = -x + noise * rng.normal(size=rows)
    ours, theirs = sb.correlate(x, y, level=0.9), stats.pearsonr(x, y)
    assert ours.r == approx(theirs.statistic, rel=1e-12)
    assert ours.pvalue == approx(theirs.pvalue, rel=1e-7, abs=0)
    assert ours.interval == approx(tuple(theirs.confidence_interval(0.9)))


def test_correlation_at_its_limits():
    exact = sb.correlate(X, 2 * X)
    assert exact.r == 1 and exact.pvalue > 0 and "p < 1e-12" in exact.headline
    with pytest.raises(sb.DataError, match="'y' does not vary"):
        sb.correlate(X, [3] * 4)
    with pytest.raises(sb.DataError, match="three rows"):
        sb.correlate([1, 2], [1, 2])
