import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import senbiki as sb


def values(mapping):
    return np.array(list(mapping.values()))


@pytest.mark.parametrize(("loss", "norm"), [("huber", "HuberT"), ("tukey", "TukeyBiweight")])
def test_robust_losses_match_statsmodels(rng, loss, norm):
    X = rng.normal(size=(80, 2))
    y = X @ [1, 2] + rng.standard_t(2, 80)
    model = sm.RLM(y, sm.add_constant(X), getattr(sm.robust.norms, norm)())
    fit, theirs = sb.fit(X, y, loss=loss), model.fit(conv="coefs", tol=1e-12, maxiter=500)
    assert values(fit.params) == approx(theirs.params, rel=1e-6)
    assert values(fit.stderr) == approx(theirs.bse, rel=1e-5)


@pytest.mark.parametrize("loss", ["huber", "tukey", "theil-sen"])
def test_an_exact_line_with_one_outlier(loss):
    x = np.arange(12.0)
    fit = sb.fit(x, np.where(x == 4, 90, 3 * x + 1), loss=loss)
    assert fit.params == approx({"slope": 3, "intercept": 1}, abs=1e-6)


@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([4, 9, 60, 400]),
    step=st.sampled_from([0, 0.3, 2]),
)
def test_theil_sen_matches_scipy(seed, rows, step):
    x, y = np.random.default_rng(seed).normal(size=(2, rows))
    x, y = (np.round(v / step) for v in (x, x + y)) if step else (x, x + y)
    x[:2] = -3, 3
    fit, theirs = sb.fit(x, y, loss="theil-sen"), stats.theilslopes(y, x, method="joint")
    assert values(fit.params) == approx([theirs.slope, theirs.intercept], abs=1e-12)
    if not step:
        assert fit.stderr["slope"] * 3.92 == approx(theirs.high_slope - theirs.low_slope, rel=0.03)
