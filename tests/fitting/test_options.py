"""Any two options of `fit` both take effect, or the user is told why not."""

import inspect
from functools import cache
from itertools import combinations

import numpy as np
import pytest

import senbiki as sb
from senbiki.fitting.models.catalogue import ERRORS, LOSSES, PENALTIES

RNG = np.random.default_rng(0)
X, SIGMA, KEY = RNG.uniform(1, 5, 60), RNG.uniform(0.1, 0.2, 60), np.arange(60) % 2
Y = 1 + 2 * X + 0.3 * KEY + SIGMA * RNG.standard_t(4, 60)
CURVE = {"model": "intercept + slope*x^power"}

# Each option as it is given, after those that it needs.
OPTIONS = {
    "sigma": {"sigma": SIGMA},
    "one sigma": {"sigma": 0.2},
    "sigma_x": {"sigma": SIGMA, "sigma_x": 0.05},
    "weights": {"weights": SIGMA**-2},
    "degree": {"degree": 2},
    "model": CURVE,
    "linear model": {"model": "intercept + slope*x^1.1"},
    "start": CURVE | {"start": {"power": 1.5}},
    "bounds": {"bounds": {"slope": (0, 1.5)}},
    "fixed": {"fixed": {"intercept": 1.4}},
    "intercept": {"intercept": False},
    **{name: {"loss": name} for name in LOSSES[1:]},
    **{name: {"errors": name} for name in ERRORS[1:]},
    **{name: {"penalty": name} for name in PENALTIES},
    "strength": {"penalty": "lasso", "strength": 0.3},
    "by": {"by": KEY},
    "shared": {"by": KEY, "shared": "slope"},
    "lines": {"lines": 2},
}
KEYWORD = {name: list(given)[-1] for name, given in OPTIONS.items()}
PAIRS = [
    (a, b)
    for a, b in combinations(OPTIONS, 2)
    if all(OPTIONS[b].get(keyword, value) is value for keyword, value in OPTIONS[a].items())
]

PENALISED = {*PENALTIES, "strength"}
FORMULAS = {"model", "linear model", "start"}
CONSTRAINTS = {"bounds", "fixed", "shared"}
NOT_A_FREE_LINE = {"degree", "intercept", *FORMULAS, *CONSTRAINTS}
# The pairs that the manual lists as refused, or that here name a parameter which the model lacks.
REFUSED = [
    ({"weights"}, {"sigma", "one sigma", "sigma_x"}),
    (FORMULAS, {"degree", "intercept"}),
    (PENALISED, {"one sigma", "sigma_x", *LOSSES, *ERRORS, *FORMULAS, *CONSTRAINTS}),
    ({"theil-sen"}, {"sigma", "one sigma", "sigma_x", "weights", "sandwich", *NOT_A_FREE_LINE}),
    ({"lines"}, {"by", "sigma_x", *PENALISED, *NOT_A_FREE_LINE}),
    ({"degree"}, CONSTRAINTS),
    ({"intercept"}, {"fixed"}),
]


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr("senbiki.fitting.inference.covariance._RESAMPLES", 10)


@cache
def figures(names, without=None):
    given = {k: v for name in names for k, v in OPTIONS[name].items() if k != without}
    result = sb.fit(X, Y, **given)
    fits = result.values() if isinstance(result, sb.Fits) else [result]
    assert all(fit.penalty or np.isfinite([*fit.stderr.values()]).all() for fit in fits)
    assert repr(result) and not getattr(result, "failures", None)
    return [v for fit in fits for v in (*fit.params.values(), *fit.stderr.values(), fit.chi2 or 0)]


@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_each_pair_of_options(a, b):
    if any((a in one and b in other) or (b in one and a in other) for one, other in REFUSED):
        with pytest.raises(sb.DataError, match=r"cannot have both|not both|but the fit has"):
            figures((a, b))
        return
    both = figures((a, b))
    for name, other in ((a, b), (b, a)):
        # A start changes only the way to the minimum, and a needed option cannot be left out.
        if name != "start" and KEYWORD[name] not in OPTIONS[other]:
            assert both != pytest.approx(figures((a, b), KEYWORD[name]), nan_ok=True), name


def test_the_pairs_cover_every_option():
    inputs = {"x", "y", "data", "columns", "ignore", "seed"}
    assert set(inspect.signature(sb.fit).parameters) == {*KEYWORD.values(), *inputs}


def test_a_start_chooses_the_minimum_or_is_said_to_be_needless():
    x = np.arange(20.0)
    fit = sb.fit(x, np.sin(x), model="a*sin(w*x)", start={"w": 7.3})
    assert fit.params["w"] == pytest.approx(1 + 2 * np.pi)
    assert "start was not needed" in repr(sb.fit(X, Y, model="a*x", start={"a": 1}))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["nope"]}, "nope"),
        ({"columns": ["x", "y", "key"]}, "'key', which the fit does not use"),
        ({"ignore": "x"}, "'x', which the fit uses"),
    ],
)
def test_a_choice_of_columns_beside_x_and_y_is_heeded(options, message):
    with pytest.raises(sb.DataError, match=message):
        sb.fit("x", "y", data={"x": X, "y": Y, "key": KEY}, **options)


@pytest.mark.parametrize(
    "flags",
    ["-y y -y x", "--fixed slope=1 --fixed intercept=2", "--fixed slope=1,slope=2"],
)
def test_a_repeated_flag_is_not_dropped(cli, tmp_path, flags):
    (tmp_path / "a.csv").write_text("x,y\n0,0\n1,2\n2,4.5\n3,6\n")
    run = cli("fit", "a.csv", *flags.split())
    assert run.status == 2 and "twice" in run.err and flags.split()[0] in run.err
    assert cli("fit", "a.csv", "--invert", 1, "--invert", 2, "--json", "--json").status == 0
