from dataclasses import replace
from fractions import Fraction

import nist
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import senbiki as sb
from senbiki.api.fits import variables
from senbiki.tables.validate import validate


def values(mapping):
    return np.array(list(mapping.values()))


def exact_coefficients(terms, y):
    """By the normal equations, in fractions."""
    rows = np.array([[*row, Fraction(v)] for row, v in zip(terms, y, strict=True)])
    system = rows[:, :-1].T @ rows
    for k in range(len(system)):
        system[k] /= system[k, k]
        for i in set(range(len(system))) - {k}:
            system[i] -= system[i, k] * system[k]
    return system[:, -1].astype(float)


@pytest.mark.usefixtures("shared")
def test_nist_to_13_digits():
    problems = nist.certified("linear")
    assert len(problems) == 11
    for name, problem in problems.items():
        params, errors = nist.fit_linear(problem)
        assert params >= 13 and errors >= 13, name
        params, errors, _ = nist.fit_formula(problem)
        assert params >= 13 and errors >= 13, f"{name}, as a formula"


@given(seed=st.integers(0, 999), offset=st.sampled_from([0, 50, 1e3]))
def test_a_linear_formula_matches_exact_arithmetic(seed, offset):
    x, y = np.random.default_rng(seed).normal(size=(2, 15))
    x += offset
    exact = [Fraction(v) for v in x]
    rest = [Fraction(v) - 2 * u for u, v in zip(exact, y, strict=True)]
    wanted = exact_coefficients([[1, u**2, u**3, 1 / (u + 9)] for u in exact], rest)
    fit = sb.fit(x, y, model="a + k*x + b*x^2 + c*x^3 + d/(x + 9)", fixed={"k": 2})
    assert [fit.params[name] for name in "abcd"] == approx(wanted, rel=1e-9, abs=0)


@given(seed=st.integers(0, 999), degree=st.integers(0, 7), offset=st.sampled_from([0, 50, 1e4]))
def test_a_polynomial_matches_exact_arithmetic(seed, degree, offset):
    x, y = np.random.default_rng(seed).normal(size=(2, 15))
    x += offset
    exact = exact_coefficients([[Fraction(v) ** k for k in range(degree + 1)] for v in x], y)
    fit = sb.fit(x, y, degree=degree)
    assert list(fit.params) == [f"c{k}" for k in range(degree + 1)]
    assert values(fit.params) == approx(exact, rel=1e-13, abs=0)
    assert fit.predict(x) + fit.residuals == approx(y, abs=1e-9)


@pytest.mark.parametrize("rows", [40, 70_000])
@pytest.mark.parametrize("intercept", [True, False])
def test_several_columns_with_weights_match_statsmodels(rng, rows, intercept):
    X, weights = rng.normal(3, 1, (rows, 3)), rng.uniform(1, 50, rows)
    y = X @ [1, -2, 0.01] + rng.normal(size=rows)
    X[3, 1] = np.nan
    fit = sb.fit(X, y, weights=weights, intercept=intercept)
    terms = np.column_stack([np.ones(rows), X])[:, 1 - intercept :]
    theirs = sm.WLS(y, terms, weights, missing="drop").fit()
    assert list(fit.params) == ["intercept"] * intercept + ["x1", "x2", "x3"]
    assert values(fit.params) == approx(theirs.params, rel=1e-9)
    assert values(fit.stderr) == approx(theirs.bse, rel=1e-10)
    assert fit.cov == approx(theirs.cov_params(), rel=1e-8)
    assert (fit.rss, fit.r**2, fit.dof) == approx((theirs.ssr, theirs.rsquared, theirs.df_resid))
    assert fit.dropped == (3,) and fit.chi2 is None
    assert np.transpose(fit.band(X[:3])) == approx(theirs.get_prediction(terms[:3]).conf_int())


def test_many_nearly_collinear_rows_keep_their_digits(rng):
    a = rng.integers(10**6, size=30_000)
    X = np.column_stack([a, a + rng.integers(2, size=a.size)])
    fit = sb.fit(X, X @ [3, -2] + 5)
    assert values(fit.params) == approx([5, 3, -2], rel=1e-14)


@pytest.mark.parametrize("size", [1, 37])
@pytest.mark.parametrize("width", [1, 12])
def test_chunks_do_not_matter(rng, monkeypatch, size, width):
    X, sigma = rng.normal(1.7e9, 1, (900, width)), rng.uniform(1, 2, 900)
    y = X[:, 0] - 1.7e9 + rng.normal(size=900)
    X[::17, 0] = np.nan
    whole, chunked = sb.fit(X, y, sigma=sigma), []

    def in_chunks(*arguments):
        data = validate(*arguments)
        chunked.append(replace(data, source=replace(data.source, chunk_rows=size)))
        return chunked[-1]

    monkeypatch.setattr(variables, "validate", in_chunks)
    parts = sb.fit(X, y, sigma=sigma)
    assert chunked and parts.params == approx(whole.params, rel=1e-11)
    assert parts.stderr == approx(whole.stderr, rel=1e-12)
    assert parts.residuals == approx(whole.residuals, abs=1e-12, nan_ok=True)


def test_columns_of_very_different_sizes():
    x1, x2 = np.arange(1, 6) * 1e7, np.array([1, 0, 0, 1, 3])
    fit = sb.fit(np.column_stack([x1, x2]), 1e-7 * x1 + 2 * x2)
    assert (fit.params["x1"], fit.params["x2"]) == approx((1e-7, 2), rel=1e-13)
    x = np.arange(0, 60_001, 500, dtype=np.int32)
    assert sb.fit(x, 1 + 1e-8 * x.astype(float) ** 2, degree=2).params["c2"] == approx(
        1e-8, rel=1e-13
    )
    for scale in (1e200, 1e-200):
        fit = sb.fit(np.arange(4) * scale, np.array([0, 2, 4.5, 6]) * scale, degree=1)
        assert (fit.params["c1"], fit.stderr["c1"], fit.r) == approx(
            (2.05, 0.132288, 0.995862), rel=1e-5
        )
    assert sb.fit(np.arange(4) + 2**62, [0, 2, 4.5, 6], degree=1).params["c1"] == approx(2.05)


def test_text_becomes_indicators(rng):
    frame = pd.DataFrame({"x": rng.normal(size=60), "site": rng.choice(["b", "a", "c"], 60)})
    frame["y"] = frame["x"] + (frame["site"] == "c") + rng.normal(size=60)
    fit, theirs = sb.fit(["site", "x"], "y", data=frame), smf.ols("y ~ site + x", frame).fit()
    assert list(fit.params) == ["intercept", "site[b]", "site[c]", "x"]
    assert values(fit.params) == approx(theirs.params) and "'a' as the reference" in repr(fit)
    assert fit.predict(frame[:2]) == approx(theirs.fittedvalues[:2])
    means = sb.fit("site", "y", data=frame, intercept=False)
    assert values(means.params) == approx(frame.groupby("site")["y"].mean())
    with pytest.raises(sb.DataError, match="never saw 'd'"):
        fit.predict({"x": [1], "site": ["d"]})


def test_y_taken_from_the_frame_is_no_x(rng):
    frame = pd.DataFrame(rng.normal(size=(9, 3)), columns=["a", "b", "c"])
    assert list(sb.fit(frame, frame["c"]).params) == ["intercept", "a", "b"]


def test_weights_and_y_as_formulas(rng):
    frame = pd.DataFrame({"dose": np.arange(1.0, 21), "peak area": rng.uniform(1, 9, 20)})
    fit = sb.fit("dose", "log(peak area)", data=frame, weights="1/x^2")
    theirs = sm.WLS(
        np.log(frame["peak area"]), sm.add_constant(frame["dose"]), frame["dose"] ** -2
    ).fit()
    assert values(fit.stderr)[::-1] == approx(theirs.bse) and fit.rss == approx(theirs.ssr)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": ["a", "b", "sum"]}, "'a', 'b', 'sum' are collinear"),
        ({"x": ["a", "copy", "b"]}, "'a', 'copy' are collinear"),
        ({"x": ["a", "flat"]}, "'flat' does not vary"),
        ({"x": "steps", "degree": 3}, "needs 4 distinct values of 'steps'"),
        ({"x": "a", "degree": 31}, "from 0 to 30"),
        ({"x": "a", "sigma": 1, "weights": "b"}, "not both"),
        ({"x": "a", "weights": "1/steps"}, "undefined in row 0"),
        ({"x": "a", "weights": "steps"}, "zero or negative in row 0"),
        ({"x": "a", "strength": 1}, "strength needs penalty"),
        ({"x": "a", "penalty": "lasso", "loss": "huber"}, "both penalty and loss"),
        ({"x": ["a", "b"], "loss": "theil-sen"}, "both theil-sen and several x"),
        ({"x": "a", "sigma_x": 1}, "needs sigma"),
    ],
)
def test_bad_requests_name_their_cause(rng, options, message):
    a, b, y = rng.normal(1000, 1, (3, 12))
    data = {
        "a": a,
        "b": b,
        "y": y,
        "sum": a + b / 3,
        "copy": a,
        "flat": 0 * a + 0.1,
        "steps": np.arange(12) % 3,
    }
    with pytest.raises(sb.DataError, match=message):
        sb.fit(y="y", data=data, **options)


def test_a_fixed_intercept(rng):
    x, y = rng.normal(size=(2, 20))
    fit, theirs = sb.fit(x, y, fixed={"intercept": 2}), sm.OLS(y - 2, x).fit()
    assert fit.params == approx({"slope": theirs.params[0], "intercept": 2})
    assert (fit.stderr["slope"], fit.dof) == approx((theirs.bse[0], 19)) and "fixed" in repr(fit)
