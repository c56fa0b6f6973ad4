import numpy as np
import pytest
from pytest import approx

import senbiki as sb

X = np.linspace(0, 10, 200)


def test_anscombe(shared):
    fits = [sb.fit(f"x{i}", f"y{i}", data=shared / "lines/anscombe.csv") for i in range(1, 5)]
    assert [fit.params["slope"] for fit in fits] == approx([0.5] * 4, abs=1e-3)
    assert [len(fit.warnings) for fit in fits] == [0, 1, 1, 1]
    for fit, words in zip(
        fits[1:], ["curve", "outlier in data row 3", "row 8, fixes"], strict=True
    ):
        assert words in fit.warnings[0]


@pytest.mark.parametrize(
    ("words", "spoil"),
    [
        ("follow a curve", lambda noise: noise + 0.1 * X**2),
        ("scatter grows with x", lambda noise: noise * (1 + X / 4)),
        ("runs of one sign", lambda noise: noise + 0.8 * np.roll(noise, 1)),
        ("outlier in data row 51", lambda noise: noise + 8 * (np.arange(200) == 50)),
        ("two bands", lambda noise: noise + 6 * (np.arange(200) % 2)),
    ],
)
def test_each_fault_is_named(rng, words, spoil):
    assert words in " ".join(sb.fit(X, X + spoil(rng.normal(size=200))).warnings)


def test_an_outlier_among_more_rows_than_are_kept(rng):
    x, y = rng.normal(size=(2, 50_000))
    y[31_337] = 12
    assert "data row 31,338" in sb.fit(x, y).warnings[0]


@pytest.mark.parametrize(("rows", "degree"), [(8, None), (25, None), (200, None), (40, 3)])
def test_clean_data_seldom_draw_a_warning(rng, rows, degree):
    fits = [sb.fit(*rng.normal(size=(2, rows)), degree=degree) for _ in range(400)]
    assert np.mean([bool(fit.warnings) for fit in fits]) <= 0.05


@pytest.mark.parametrize(("slope", "intercept"), [(1, 7), (-2, 15)])
def test_two_lines_are_found(rng, slope, intercept):
    second = rng.random(200) < 0.4
    fits = sb.fit(X, np.where(second, slope * X + intercept, X) + rng.normal(size=200), lines=2)
    slopes = sorted(fit.params["slope"] for fit in fits.values())
    assert fits.verdict == "separate" and slopes == approx(sorted([1, slope]), abs=0.15)
    assert abs(np.mean(fits.labels == second) - 0.5) > 0.43 and "two lines" in repr(fits)


def test_one_band_is_seldom_two_lines(rng):
    noises = rng.normal, rng.exponential, rng.uniform, lambda size: rng.poisson(1, size)
    fits = [sb.fit(X, noise(size=200), lines=2) for noise in noises for _ in range(8)]
    assert sum(fit.verdict == "separate" for fit in fits) <= 2
    assert "not shown to be real" in fits[0].warnings[0]
