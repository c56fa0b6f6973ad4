import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats

import senbiki as sb


def values(mapping):
    return np.array(list(mapping.values()))


def test_sandwich_and_bootstrap(rng):
    X = rng.normal(size=(400, 2))
    y = X[:, 0] * rng.normal(1, 1, 400)
    theirs = sm.OLS(y, sm.add_constant(X)).fit(cov_type="HC3")
    assert sb.fit(X, y, errors="sandwich").cov == approx(theirs.cov_params())
    assert values(sb.fit(X, y, errors="bootstrap").stderr) == approx(theirs.bse, rel=0.12)


@pytest.mark.parametrize("errors", ["sandwich", "bootstrap"])
def test_errors_from_the_residuals_keep_students_t_when_sigma_is_given(rng, errors):
    x, y = rng.normal(size=(2, 12))
    fit = sb.fit(x, y, errors=errors, sigma=7)
    low, high = fit.interval()["slope"]
    assert high - low == approx(2 * stats.t.ppf(0.975, 10) * fit.stderr["slope"])
    assert fit.stderr == approx(sb.fit(x, y, errors=errors).stderr)
