import datetime
import json
import math
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.api as sm
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import senbiki as sb

X = np.arange(4.0)
Y = np.array([0, 2, 4.5, 6])


def exact_line(x, y, weights=None):
    """Slope, intercept and weighted sum of squares, by the normal equations in fractions."""
    x, y = [Fraction(v) for v in x], [Fraction(v) for v in y]
    w = [Fraction(1)] * len(x) if weights is None else weights

    def total(*columns):
        return sum(math.prod(row) for row in zip(w, *columns, strict=True))

    slope = (total() * total(x, y) - total(x) * total(y)) / (total() * total(x, x) - total(x) ** 2)
    intercept = (total(y) - slope * total(x)) / total()
    residuals = [b - intercept - slope * a for a, b in zip(x, y, strict=True)]
    return float(slope), float(intercept), float(total(residuals, residuals))


@given(
    points=st.lists(
        st.tuples(st.integers(-999, 999), st.integers(-999, 999), st.integers(1, 64)),
        min_size=3,
        max_size=30,
    ),
    offset=st.sampled_from([0, 1e3, 1.7e9]),
    weighted=st.booleans(),
)
def test_matches_exact_arithmetic(points, offset, weighted):
    x, y, sigma = np.array(points).T / 7
    x += offset
    assume(np.ptp(x) > 0)
    weights = [1 / Fraction(s) ** 2 for s in sigma] if weighted else None
    slope, intercept, misfit = exact_line(x, y, weights)
    fit = sb.fit(x, y, sigma=sigma if weighted else None)
    size = np.ptp(y) / np.ptp(x)
    assert fit.params["slope"] == approx(slope, rel=1e-12, abs=1e-13 * size)
    assert fit.params["intercept"] == approx(
        intercept, rel=1e-11, abs=1e-13 * size * (offset + 1e3)
    )
    assert (fit.chi2 if weighted else fit.rss) == approx(misfit, rel=1e-11, abs=1e-18)


def test_norris_agrees_to_13_digits(shared):
    certified = json.loads((shared / "nist/certified.json").read_text())["Norris"]
    fit = sb.fit(data=shared / "nist" / certified["file"])
    for ours, theirs in (("intercept", "b0"), ("slope", "b1")):
        assert fit.params[ours] == approx(float(certified["params"][theirs]), rel=1e-13, abs=0)
        assert fit.stderr[ours] == approx(float(certified["stderr"][theirs]), rel=1e-13, abs=0)
    assert fit.rss == approx(float(certified["rss"]), rel=1e-13, abs=0)
    assert fit.r**2 == approx(float(certified["r_squared"]), rel=1e-13, abs=0)


def test_a_nearly_exact_line_keeps_its_intercept_and_scatter(rng):
    x = rng.uniform(0, 1000, 50)
    y = 1.002 * x - 0.001 + rng.normal(size=50) * 1e-7
    slope, intercept, rss = exact_line(x, y)
    fit = sb.fit(x, y)
    assert fit.params == approx({"slope": slope, "intercept": intercept}, rel=1e-13, abs=0)
    assert fit.rss == approx(rss, rel=1e-10, abs=0)


def test_estimated_errors_and_bands_match_statsmodels(rng):
    x = rng.normal(5, 2, 25)
    y = 3 - x + rng.normal(size=25)
    fit, theirs = sb.fit(x, y), sm.OLS(y, np.column_stack([x, np.ones(25)])).fit()
    assert fit.cov == approx(theirs.cov_params())
    assert list(fit.pvalues.values()) == approx(theirs.pvalues, rel=1e-9, abs=0)
    assert np.array(list(fit.interval(0.9).values())) == approx(theirs.conf_int(0.1))
    assert fit.residuals == approx(theirs.resid)
    assert (fit.dof, fit.chi2, fit.chi2_pvalue) == (23, None, None)
    new = np.array([-3.0, 5, 20])
    forecast = theirs.get_prediction(np.column_stack([new, np.ones(3)]))
    assert fit.predict(new) == approx(forecast.predicted_mean)
    assert np.transpose(fit.band(new)) == approx(forecast.conf_int())
    assert np.transpose(fit.band(new, kind="prediction")) == approx(forecast.conf_int(obs=True))


def test_given_errors_are_believed(rng):
    x, sigma = rng.normal(size=30), rng.uniform(0.5, 2, 30)
    y = 2 * x + 3 * sigma * rng.normal(size=30)
    fit = sb.fit(x, y, sigma=sigma)
    line, cov = np.polyfit(x, y, 1, w=1 / sigma, cov="unscaled")
    residuals = y - np.polyval(line, x)
    chi2 = np.sum((residuals / sigma) ** 2)
    assert fit.cov == approx(cov)
    assert (fit.chi2, fit.rss) == approx((chi2, residuals @ residuals))
    assert fit.chi2_pvalue == approx(stats.chi2.sf(chi2, 28), rel=1e-9, abs=0)
    assert "scatter more" in fit.warnings[0]
    low, high = fit.band(0.0, kind="prediction", sigma=2)
    assert high - low == approx(2 * 1.959964 * math.sqrt(cov[1, 1] + 4))
    with pytest.raises(sb.DataError, match="sigma="):
        fit.band(0.0, kind="prediction")


@pytest.mark.parametrize(("sigma", "error"), [(None, 0.1323), (0.1, 0.04472), (10, 4.472)])
def test_one_sigma(sigma, error):
    assert sb.fit(X, Y, sigma=sigma).stderr["slope"] == approx(error, rel=1e-3)


def test_a_sigma_for_each_point():
    assert sb.fit(X, Y, sigma=[0.1, 0.1, 1, 1]).params["slope"] == approx(2.012668, abs=1e-6)


DAYS = [datetime.date(2024, 2, 27) + datetime.timedelta(i) for i in range(4)]


@pytest.mark.parametrize(
    ("x", "unit"),
    [
        (X + 1.7e9, None),
        (X.astype(np.uint8), None),
        (X.astype(np.float32), None),
        (np.arange(4) + 2**62, None),
        (np.arange(4) - 2**62, None),
        (np.arange(4, dtype=np.uint64) + np.uint64(2**63 + 5), None),
        ([2**60 + i for i in range(4)], None),
        (X[:, None], None),
        (range(4), None),
        ([Fraction(i) for i in range(4)], None),
        (["0", "1", "2", "3"], None),
        (pd.Series(X, dtype="Int32"), None),
        (pd.DataFrame({"a": X}), None),
        (pl.Series(X), None),
        (pa.array(X), None),
        (DAYS, "day"),
        (pl.Series(DAYS), "day"),
        (pd.date_range("2024-03-31", periods=4, freq="h", tz="Europe/Berlin"), "hour"),
        (pd.Series(pd.date_range("2024-01-01", periods=4, freq="s", tz="Asia/Tokyo")), "second"),
        (pd.to_timedelta(X, unit="min"), "minute"),
        ([datetime.time(9, 0, i) for i in range(4)], "second"),
    ],
)
def test_any_type_of_x(x, unit):
    fit = sb.fit(x, Y)
    assert fit.params["slope"] == approx(2.05, rel=1e-14)
    assert fit.stderr["slope"] == approx(math.sqrt(0.0175), rel=1e-13)
    assert fit.predict(x) == approx(0.05 + 2.05 * X)
    assert fit.to_dict()["x_unit"] == unit
    assert unit is None or unit in repr(fit)


def test_the_intercept_of_huge_integers_is_at_zero():
    fit = sb.fit(np.arange(4) + 2**62, np.array([0, 4, 9, 12]) + 2**61)
    assert fit.params == approx({"slope": 4.1, "intercept": 2**61 + 0.1 - 4.1 * 2**62}, rel=1e-14)


@pytest.mark.parametrize(("x_scale", "y_scale"), [(1e200, 1e200), (1e-200, 1e-200), (1e-160, 1e99)])
def test_squares_that_would_overflow(x_scale, y_scale):
    x, y = X * x_scale, Y * y_scale
    fit = sb.fit(x, y, sigma=np.full(4, 0.1 * y_scale))
    assert [fit.r, sb.correlate(x, y).r] == approx([0.995862] * 2, abs=1e-6)
    assert fit.params["slope"] == approx(2.05 * y_scale / x_scale)
    assert fit.stderr["slope"] == approx(0.0447214 * y_scale / x_scale, rel=1e-5)
    assert fit.chi2 == approx(17.5)


@pytest.mark.parametrize(
    "x",
    [
        [0, 1, np.nan, 2, 3],
        [0, 1, None, 2, 3],
        np.ma.masked_array([0, 1, 99, 2, 3], [0, 0, 1, 0, 0]),
        pd.Series([0, 1, pd.NA, 2, 3], dtype="Int64"),
        pl.Series([2**60, 2**60 + 1, None, 2**60 + 2, 2**60 + 3]),
    ],
)
def test_a_missing_value_is_left_out_and_reported(x):
    fit = sb.fit(x, [0, 2, 50, 4.5, 6])
    assert fit.params["slope"] == approx(2.05)
    assert fit.dropped == (2,)
    assert np.isnan(fit.residuals).tolist() == [False, False, True, False, False]
    assert "1 row left out for a missing value in 'x'" in repr(fit)
    assert "left out" in fit._repr_html_()
    assert fit.to_dict()["missing"] == {"x": 1}


def test_undefined_figures_are_not_invented():
    two = sb.fit([0, 1], [1, 3])
    assert two.params == {"slope": 2, "intercept": 1}
    assert np.isnan([*two.stderr.values(), *two.pvalues.values(), two.r]).all()
    assert sb.fit([0, 1], [1, 3], sigma=1).stderr["slope"] == approx(math.sqrt(2))
    level = sb.fit(X, [0.1] * 4)
    assert level.params == {"slope": 0, "intercept": 0.1}
    assert level.to_dict()["r"] is None
    assert "undefined" in repr(level)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [0.1] * 4}, "'x' does not vary"),
        ({"y": [0, 1, np.inf, 3]}, "'y' is infinite in row 2"),
        ({"y": [0, "two", 2, 3]}, "'y' holds the text 'two' in row 1"),
        ({"sigma": 0}, "above zero"),
        ({"sigma": np.nan}, "above zero"),
        ({"x": [np.nan, 1, 2, 3], "sigma": [1, 1, 1, -1]}, "'sigma' is zero or negative in row 3"),
        ({"y": [1, 2]}, "'x' has 4, 'y' has 2"),
        ({"x": [1], "y": [1]}, "two complete rows"),
        ({"x": [], "y": []}, "no rows"),
        ({"y": [np.nan] * 4}, "Every row has a missing value in 'y'"),
        ({"x": np.eye(4)}, "5 parameters needs as many complete rows"),
        ({"y": np.eye(4)}, "one column"),
        ({"x": "time"}, "data="),
        ({"y": Y + 1j}, "complex"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(sb.DataError, match=message):
        sb.fit(**{"x": X, "y": Y} | arguments)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_named_columns(frame):
    data = frame({"Time": X, "volts": Y, "site": list("abab")})
    assert sb.fit("time", "volts", data=data).params["slope"] == approx(2.05)
    assert sb.fit(data).to_dict()["left_out"] == {"site": "text"}
    assert sb.fit(data).predict(data) == approx(0.05 + 2.05 * X)


def test_a_result_does_not_follow_its_inputs():
    x, y = X.copy(), Y.copy()
    fit = sb.fit(x, y)
    assert (x == X).all() and x.flags.writeable
    before = fit.to_dict(per_row=True), fit._fitted.points.values.copy()
    x[:], y[:] = 7, 8
    assert pickle.loads(pickle.dumps(fit)).to_dict(per_row=True) == before[0]
    assert (fit._fitted.points.values == before[1]).all()
    with pytest.raises(AttributeError):
        fit.rss = 0
