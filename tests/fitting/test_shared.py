import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import optimize
from statsmodels.stats.oneway import anova_generic

import senbiki as sb


def test_parallel_lines_share_a_slope(rng):
    x, key, weights = rng.normal(size=30), np.arange(30) % 2 - 1, rng.uniform(1, 9, 30)
    y = x + key + rng.normal(size=30)
    fits = sb.fit(x, y, by=key, shared="slope", weights=weights)
    joint = sb.fit(np.column_stack([x, key]), y, weights=weights)
    assert list(fits[0].stderr.values()) == approx([joint.stderr["x1"], joint.stderr["intercept"]])
    assert fits[-1].params["slope"] == approx(joint.params["x1"])


@pytest.fixture
def parabolas(rng):
    """Three curves with c1 and c2 in common, and the design of one regression that says so."""
    x, key = rng.uniform(-2, 2, 240), rng.integers(3, size=240)
    y = key + x - x * x + (1 + key) * rng.standard_t(4, 240) / 4
    options = {"x": x, "y": y, "degree": 2, "by": key, "shared": ["c1", "c2"]}
    return options, np.column_stack([np.eye(3)[key], x, x * x])


def assert_same(fits, params, cov, rel):
    for key, fit in fits.items():
        own = [key, 3, 4]
        assert list(fit.params.values()) == approx(params[own], abs=1e-6)
        errors = np.sqrt(cov.diagonal()[own])
        scale = np.outer(errors, errors)
        assert fit.cov / scale == approx(cov[np.ix_(own, own)] / scale, abs=rel)


@pytest.mark.parametrize(("loss", "norm"), [("huber", "HuberT"), ("tukey", "TukeyBiweight")])
def test_a_robust_loss_matches_statsmodels(parabolas, loss, norm):
    options, design = parabolas
    model = sm.RLM(options["y"], design, getattr(sm.robust.norms, norm)())
    theirs = model.fit(conv="coefs", tol=1e-12, maxiter=500)
    assert_same(sb.fit(**options, loss=loss), theirs.params, theirs.cov_params(), 1e-5)


@pytest.mark.parametrize(("errors", "rel"), [("sandwich", 1e-7), ("bootstrap", 0.25)])
def test_errors_from_the_residuals_match_statsmodels(parabolas, errors, rel):
    options, design = parabolas
    theirs = sm.OLS(options["y"], design).fit(cov_type="HC3")
    assert_same(sb.fit(**options, errors=errors), theirs.params, theirs.cov_params(), rel)


def test_a_robust_sandwich_is_that_of_the_whole_design(parabolas):
    options, design = parabolas
    both = {"loss": "huber", "errors": "sandwich"}
    whole = sb.fit(design, options["y"], intercept=False, **both)
    assert_same(sb.fit(**options, **both), np.array([*whole.params.values()]), whole.cov, 1e-5)


def test_errors_in_x_match_a_fit_of_every_true_x(rng):
    true_x, key = np.tile(np.linspace(0, 5, 15), 2), np.repeat([0, 1], 15)
    x, y = [true_x, (3 + key) * np.exp(-true_x / 2)] + 0.1 * rng.normal(size=(2, 30))

    def misses(v):
        return np.r_[v[key] * np.exp(-v[3:] / v[2]) - y, v[3:] - x] / 0.1

    full = optimize.least_squares(misses, np.r_[3, 4, 2, x], xtol=1e-14, ftol=1e-14, gtol=1e-14)
    fit = sb.fit(x, y, model="a*exp(-x/tau)", sigma=0.1, sigma_x=0.1, by=key, shared="tau")[1]
    assert list(fit.params.values()) == approx(full.x[1:3], rel=1e-6)
    assert fit.cov == approx(np.linalg.inv(full.jac.T @ full.jac)[1:3, 1:3], rel=1e-4)


def test_sharing_is_tested_as_welch_would_where_the_scatter_differs(rng):
    sizes = np.array([8, 15, 40])
    key = np.repeat([0, 1, 2], sizes)
    y = rng.normal(size=key.size) * np.array([5, 2, 1])[key] + key
    fits = sb.fit(rng.normal(size=key.size), y, degree=0, by=key, shared="c0", errors="sandwich")
    groups = [y[key == k] for k in range(3)]
    means, variances = np.array([(g.mean(), g.var(ddof=1)) for g in groups]).T
    hc3 = variances * sizes / (sizes - 1)
    assert fits.pvalue == approx(anova_generic(means, hc3, sizes, use_var="unequal").pvalue)
