import math
import pickle

import nist
import numpy as np
import pandas as pd
import pytest
from curves import LABORATORY, laboratory_curve
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, special, stats

import senbiki as sb
from senbiki.core.formula.parser import FUNCTIONS
from senbiki.fitting.models.formula import of_text

X = np.linspace(0, 10, 40)


def decay(x, a, tau, c):
    return a * np.exp(-x / tau) + c


@pytest.fixture
def y(rng):
    return decay(X, 5, 2, 1) + 0.2 * rng.normal(size=X.size)


@pytest.mark.usefixtures("shared")
def test_nist_from_both_starts_and_from_none():
    problems, found = nist.certified("nonlinear"), 0
    for name, problem in problems.items():
        for start in problem["starts"]:
            params, errors, _ = nist.fit_formula(problem, start)
            assert params >= 6 and (errors >= 4 or name == "Lanczos1"), name
        found += nist.fit_formula(problem)[2]
    assert found >= 24


@pytest.mark.parametrize("name", LABORATORY)
def test_laboratory_curves_in_awkward_units_need_no_start(name):
    for seed in range(3):
        x, y, model, true_rss = laboratory_curve(name, seed)
        assert sb.fit(x, y, model=model).rss <= true_rss


@pytest.mark.parametrize("model", ["a*exp(-x/tau) + c", "exponential", decay])
@pytest.mark.parametrize("sigma", [None, 0.5])
def test_matches_curve_fit(y, model, sigma):
    given = {"sigma": np.full(40, sigma), "absolute_sigma": True} if sigma else {}
    params, cov = optimize.curve_fit(decay, X, y, [5, 2, 1], ftol=1e-14, **given)
    fit = pickle.loads(pickle.dumps(sb.fit(pd.Series(X), y, model=model, sigma=sigma)))
    assert list(fit.params.values()) == approx(params, rel=1e-6)
    assert fit.cov == approx(cov, rel=1e-4)
    assert fit.predict(3) == approx(decay(3, *params)) and fit.dof == 37


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_units_whose_squares_overflow(y, scale):
    plain, scaled = (sb.fit(X * k, y * k, model="exponential") for k in (1, scale))
    for part in ("params", "stderr"):
        expected = {name: value * scale for name, value in getattr(plain, part).items()}
        assert getattr(scaled, part) == approx(expected, rel=1e-6, abs=0)


def test_fine_features_among_many_rows(rng):
    x, noise = np.linspace(0, 100, 30_000), rng.normal(size=30_000)
    peak = sb.fit(x, np.exp(-((x - 31) ** 2) / 0.02) + noise / 2, model="gaussian")
    assert (peak.params["center"], peak.params["sigma"]) == approx((31, 0.1), abs=0.02)
    wave = sb.fit(x, np.sin(2 * np.pi * 17.3 * x + 1) + noise, model="sine")
    assert list(wave.params.values()) == approx([1, 17.3, 1, 0], abs=0.06)


def test_float32_gives_the_float64_answer(y):
    single = pd.Series(X, dtype="float32")
    fits = [sb.fit(x, y, model="exponential") for x in (single, single.astype(float))]
    assert fits[0].params == fits[1].params


ORACLES = {
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "erf": special.erf,
    "erfc": special.erfc,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_and_its_derivative(name):
    x, two = np.array([0.2, 0.5, 0.9]), name in ("min", "max", "power")
    formula = of_text(f"{name}(a*x{', a^2/2' * two})", (("x", "x"),))

    def oracle(a):
        return (ORACLES.get(name) or getattr(np, name))(a * x, *[a * a / 2] * two)

    value, slope = formula.outputs(np.array([0.8]), x[None])
    assert value == approx(oracle(0.8), rel=1e-13)
    assert slope == approx((oracle(0.8 + 1e-6) - oracle(0.8 - 1e-6)) / 2e-6, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("-x^2", -9), ("2^3^2", 512), ("2**-x", 0.125), ("x/2/3", 0.5), ("1-x-1", -3), ("x²×.5e1", 45),
     ("np.sqrt(x+1)", 2), ("（x−1）*pi", 2 * math.pi)],
)  # fmt: skip
def test_precedence_and_spellings(text, expected):
    assert of_text(text, (("x", "x"),)).outputs(np.zeros(0), np.array([[3.0]]))[0] == approx(
        expected
    )


@given(
    st.lists(st.sampled_from([*"ab()+-*/^,.`x2 =_[]'", "exp(", "max(", "1e999", "**"]), max_size=14)
)
def test_any_text_gives_a_fit_or_a_message(pieces):
    try:
        fit = sb.fit(X[:8], np.cos(X[:8]), model="".join(pieces))
    except sb.DataError as error:
        assert str(error).endswith(".")
    else:
        assert math.isfinite(fit.rss) and fit.to_dict()["params"]


def test_awkward_names(y):
    data = {"経過 時間 (s)": X, "Air.Flow": y}
    fit = sb.fit(y="Air.Flow", model="E*exp(-lambda*経過 時間 (s)) + gamma", data=data)
    assert fit.params["lambda"] == approx(1 / sb.fit(X, y, model="exponential").params["tau"])
    other = sb.fit(model="Air.Flow = I*exp(-N*`経過 時間 (s)`) + S", data=data)
    assert other.rss == approx(fit.rss) and list(other.params) == ["I", "N", "S"]
    assert sb.fit(data, model="exponential").rss == approx(fit.rss)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "a*b*x"}, "'a', 'b' cannot be told apart"),
        ({"model": "a*exp(x + b)", "start": {"b": 1}}, "cannot be told apart"),
        ({"model": "a + b"}, "uses no column"),
        ({"model": "gausian"}, "uses no column.*gaussian"),
        ({"model": "a*X"}, "only in letter case"),
        ({"model": "a*y + x"}, "column to explain"),
        ({"model": "a*e^(-x)"}, "Write exp"),
        ({"model": "a*log(-1 - x)"}, "undefined"),
        ({"model": "2x + a"}, "needs an operator"),
        ({"model": "__import__('os').getcwd()"}, "no function"),
        ({"model": "(" * 60 + "a*x" + ")" * 60}, "nests more than"),
        ({"model": "a*x" + "+1" * 3000}, "longer than"),
        ({"model": "a*x", "start": {"b": 1}}, "start names 'b'"),
        ({"model": "a*x", "fixed": {"a": 1}}, "nothing to fit"),
        ({"model": "a*x", "bounds": {"a": (2, 1)}}, "bounds of 'a'"),
        ({"model": "a*x", "degree": 2}, "both model and degree"),
    ],
)
def test_bad_models_name_their_cause(y, options, message):
    with pytest.raises(sb.DataError, match=message):
        sb.fit(X, y, **options)


def test_a_curve_that_the_data_do_not_show_is_refused():
    with pytest.raises(sb.DataError, match=r"does not converge|told apart"):
        sb.fit(X, 2 * X + 1, model="exponential")
    with pytest.raises(sb.DataError, match="is constant"):
        sb.fit(X, 0 * X + 3, model="exponential")
    with pytest.raises(sb.DataError, match=r"write the model in \(x - 20000\)"):
        sb.fit(X + 20_000, decay(X, 5, 2, 1), model="exponential")


def test_bounds_and_fixed_values(y):
    for name, bounds in (("tau", ([0, 3, 0], np.inf)), ("c", (0, [np.inf, np.inf, 0.5]))):
        params, _ = optimize.curve_fit(decay, X, y, [5, 4, 0.1], bounds=bounds, ftol=1e-14)
        limits = {"tau": (3, None)} if name == "tau" else {"c": (None, 0.5)}
        fit = sb.fit(X, y, model="a*exp(-x/tau) + c", bounds=limits)
        assert list(fit.params.values()) == approx(params, rel=1e-5)
        assert f"'{name}' lies at its bound" in fit.warnings[0]
    params, cov = optimize.curve_fit(lambda x, a, tau: decay(x, a, tau, 1), X, y, ftol=1e-14)
    fit = sb.fit(X, y, model="a*exp(-x/tau) + c", fixed={"c": 1})
    assert list(fit.params.values()) == approx([*params, 1], rel=1e-6) and fit.dof == 38
    assert fit.cov[:2, :2] == approx(cov, rel=1e-4)


def test_the_profile_interval_is_where_the_cost_has_risen_enough(y):
    fit = sb.fit(X, y, model="a*exp(-x/tau) + c")
    for tau in fit.interval(0.9)["tau"]:
        rss = np.linalg.lstsq(np.column_stack([np.exp(-X / tau), X**0]), y)[1][0]
        assert (rss / fit.rss - 1) * 37 == approx(stats.f.ppf(0.9, 1, 37), rel=1e-3)


def test_an_open_side_is_reported():
    x = np.arange(1.0, 7)
    fit = sb.fit(x, [1.1, 1.9, 3.1, 3.8, 5.1, 5.7], model="michaelis-menten")
    low, high = fit.interval()["km"]
    assert 0 < low < fit.params["km"] and high == math.inf and "unbounded" in repr(fit)


def test_derive_carries_the_covariance(y):
    fit = sb.fit(X, y, model="a*exp(-x/tau) + c")
    half_life, top = fit.derive("log(2)*tau"), fit.derive("a + c")
    assert (half_life.value, half_life.stderr) == approx(
        np.log(2) * np.array([fit.params["tau"], fit.stderr["tau"]])
    )
    assert top.interval == approx(fit.band(0))
    with pytest.raises(sb.DataError, match="no parameter 'k'"):
        fit.derive("1/k")


def test_invert(rng, y):
    line = sb.fit(X, 2 * X + rng.normal(size=40))
    found = line.invert(7)
    assert line.predict(found.value) == approx(7) and found.unique and not found.extrapolated
    assert np.fliplr(line.band(found.interval, kind="prediction")).diagonal() == approx(7)
    assert line.invert(70).extrapolated and "extrapolated" in repr(line.invert(70))
    arch = sb.fit(X, (X - 5) ** 2 + y, degree=2).invert(12)
    assert not arch.unique and "not unique" in repr(arch)
    assert math.isnan(sb.fit(X, y, model="exponential").invert(-3).value)
    level = sb.fit(X, np.resize([1, -1, -1, 1], 40) + X / 100).invert(0.05)
    assert level.interval == (-math.inf, math.inf)


def test_orthogonal_distance_matches_a_fit_of_every_true_x(rng, y):
    x = X + 0.15 * rng.normal(size=40)

    def misses(values):
        return np.r_[(decay(values[3:], *values[:3]) - y) / 0.2, (values[3:] - x) / 0.15]

    full = optimize.least_squares(misses, np.r_[5, 2, 1, x], xtol=1e-14, ftol=1e-14, gtol=1e-14)
    fit = sb.fit(x, y, model="exponential", sigma=0.2, sigma_x=0.15)
    assert [*fit.params.values(), fit.chi2] == approx([*full.x[:3], 2 * full.cost], rel=1e-6)
    assert fit.cov == approx(np.linalg.inv(full.jac.T @ full.jac)[:3, :3], rel=1e-4)


def test_a_robust_curve_ignores_an_outlier(y):
    clean = sb.fit(X, y, model="exponential")
    y[7] += 30
    assert sb.fit(X, y, model="exponential", loss="tukey").params == approx(clean.params, rel=0.03)


def test_many_rows_reach_the_minimum_of_them_all(rng):
    from scipy.optimize import curve_fit

    x = rng.uniform(0, 10, 250_000)
    y = 5 * np.exp(-x / 2) + rng.normal(size=x.size)
    wanted, _ = curve_fit(
        lambda x, a, tau: a * np.exp(-x / tau), x, y, [3, 1], xtol=1e-14, ftol=1e-14
    )
    fit = sb.fit(x, y, model="a*exp(-x/tau)", start={"tau": 1})
    assert list(fit.params.values()) == approx(wanted, rel=1e-7)
