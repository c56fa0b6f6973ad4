from itertools import combinations

import numpy as np
import pytest
from calibration import flat_statistics
from conftest import EXAMPLES
from hypothesis import assume, given
from hypothesis import strategies as st
from problems import HILLS
from pytest import approx
from scipy import optimize, stats
from sklearn.mixture import GaussianMixture

import senbiki as sb
from senbiki.modality.mixtures import fit_mixtures
from senbiki.modality.valley import valley_pvalue

NORMAL = stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000)


@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_k_average_minimises_its_product(rng, k):
    x = rng.exponential(size=80)
    # The best monic polynomial is a least-squares problem; its roots are the points.
    lower = np.linalg.lstsq(np.vander(x, k), -(x**k))[0]
    assert sb.k_average(x, k) == approx(np.sort(np.roots([1, *lower])))


def test_biaverage_minimises_its_product(rng):
    x = rng.gamma(2, size=100)
    best = optimize.minimize(lambda p: np.mean(((x - p[0]) * (x - p[1])) ** 2), [0, 5], tol=1e-10)
    assert sb.biaverage(x) == approx(best.x, abs=1e-5)
    assert sb.modes(x).biaverage_sd == approx(best.fun**0.25)


def test_points_of_a_normal():
    assert sb.biaverage(NORMAL) == approx([-1, 1], abs=1e-4)
    assert sb.k_average(NORMAL, 3) == approx([-(3**0.5), 0, 3**0.5], abs=1e-3)
    assert sb.principal_points(NORMAL, 2) == approx([-0.7979, 0.7979], abs=1e-4)
    nodes = np.polynomial.legendre.leggauss(30)[0]
    assert sb.k_average(NORMAL.argsort() / 99_999.5 - 1, 30) == approx(nodes, abs=1e-4)


@given(values=st.lists(st.integers(-50, 50), min_size=1, max_size=11), k=st.integers(1, 4))
def test_principal_points_match_exhaustive_search(values, k):
    assume(len(set(values)) >= k)
    x = np.sort(values) * 1.0
    least = min(
        sum(piece.var() * piece.size for piece in np.split(x, cuts))
        for cuts in combinations(range(1, x.size), k - 1)
    )
    points = sb.principal_points(values, k)
    assert np.square(x[:, None] - points).min(axis=1).sum() == approx(least, abs=1e-8)


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e200), (0, 1e-200)])
def test_points_follow_offset_and_scale(rng, offset, scale):
    x = np.r_[rng.normal(size=100), rng.normal(8, 1, 100)]
    for verb in (sb.biaverage, sb.k_average, sb.principal_points, lambda v: sb.modes(v).locations):
        assert (verb(x * scale + offset) - offset) / scale == approx(verb(x), abs=1e-4)


def test_too_few_distinct_values():
    with pytest.raises(sb.DataError, match="only 2 distinct values"):
        sb.k_average([1, 1, 2, 2], 3)
    with pytest.raises(sb.DataError, match="whole number"):
        sb.principal_points([1, 2], 0)
    assert sb.biaverage([3, 3, np.nan]).tolist() == [3, 3]


@given(gap=st.floats(0.1, 12), sd=st.floats(0.1, 6), weight=st.floats(0.005, 0.995))
def test_mode_count_matches_a_fine_grid(gap, sd, weight):
    mixture = sb.Mixture(np.array([0, gap]), np.array([1, sd]), np.array([weight, 1 - weight]))
    grid = np.linspace(-0.01, gap + 0.01, 40_001)
    density = np.logaddexp(
        np.log(weight) + stats.norm.logpdf(grid),
        np.log(1 - weight) + stats.norm.logpdf(grid, gap, sd),
    )
    assume(abs(gap - 2) > 1e-3 or sd != 1)  # the knife edge
    rising = np.diff(density) > 0
    assert mixture.modes == np.count_nonzero(rising[:-1] & ~rising[1:])


@pytest.mark.parametrize(("rows", "apart"), [(300, 4), (300, 2), (20_000, 3)])
def test_mixtures_reach_scikit_learns_maximum(rng, rows, apart):
    x = np.r_[rng.normal(size=rows * 7 // 10), rng.normal(apart, 0.6, rows * 3 // 10)]
    for ours, kind in zip(fit_mixtures(x), ("tied", "full"), strict=True):
        theirs = GaussianMixture(
            2, covariance_type=kind, tol=1e-12, max_iter=5000, reg_covar=0, random_state=0
        ).fit(x[:, None])
        assert np.log(ours.density(x)).mean() >= theirs.score(x[:, None]) - 1e-9
        assert ours.means == approx(np.sort(theirs.means_[:, 0]), abs=1e-3)


@pytest.mark.parametrize("rows", [40, 300, None])
def test_p_values_hold_on_a_flat_score(rows):
    p = np.array([valley_pvalue(t) for t in flat_statistics(rows, 6000, seed=99)])
    assert 0.025 < np.mean(p <= 0.05) < 0.058
    assert 0.002 < np.mean(p <= 0.01) < 0.014


def test_old_faithful_has_two_peaks():
    modes = sb.modes("waiting", data=EXAMPLES / "faithful.csv")
    assert modes.k == 2 and modes.pvalue < 0.001
    assert modes.locations == approx([54, 80], abs=1.5)
    assert modes.cuts == approx([66], abs=3)


@pytest.mark.parametrize("hill", ["normal", "flat", "lognormal", "t3", "rounded", "resampled"])
def test_one_hill_has_one_peak(rng, hill):
    found = [sb.modes(HILLS[hill](rng, rows, 1)).k for rows in (50, 500, 5000) * 15]
    assert found.count(1) >= 41


@pytest.mark.parametrize("k", [2, 3, 7])
def test_several_peaks_are_found_and_placed(rng, k):
    peak = np.arange(200 * k) % k
    modes = sb.modes(np.r_[rng.normal(size=peak.size) + 6 * peak, 1e6, np.nan])
    assert modes.locations == approx(6 * np.arange(k), abs=0.6)
    assert np.mean(modes.labels[:-2] == peak) > 0.98
    assert modes.labels[-1] == -1


@pytest.mark.parametrize("x", [[5.0] * 50, [0, 1] * 100, [1, 2, 4]])
def test_degenerate_columns_have_one_peak(x):
    modes = sb.modes(x)
    assert modes.k == modes.to_dict()["k"] == 1
    assert "one peak" in repr(modes)


@pytest.mark.parametrize(
    "arguments",
    [
        {"x": "a", "data": {"a": [1, 2, 3], "b": [1, 2, 4]}, "columns": "b"},
        {"x": [1, 2, 3], "ignore": "b"},
        {"x": [1, 2, 3], "data": {"a": [1, 2, 4]}},
    ],
)
def test_an_argument_that_would_do_nothing_is_refused(arguments):
    with pytest.raises(sb.DataError, match=r"[Ll]eave .* out"):
        sb.modes(**arguments)
