import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import senbiki as sb


@pytest.mark.parametrize("rows", [12, 100, 5000, 40_000])
@pytest.mark.parametrize("hidden", [False, True], ids=["made", "hidden"])
def test_a_few_placeholders_that_decide_r_are_in_the_headline(rng, rows, hidden):
    x, y = rng.normal(size=(2, rows))
    y += 3 * x * hidden
    x[0], far = np.nan, [3, 4, 7]
    rest = stats.linregress(np.delete(x, [0, *far]), np.delete(y, [0, *far]))
    x[far], y[far] = -999, y[far] if hidden else -999
    found = sb.correlate(x, y)
    assert "made by 3 rows far from the rest (data row 4, 5, 8)" in found.headline
    assert found.to_dict()["r_without_far_rows"] == approx(rest.rvalue)
    assert float(found.headline.rsplit("= ")[-1][:-1]) == approx(rest.rvalue, abs=1e-3)
    line = pickle.loads(pickle.dumps(sb.fit(x, y))).headline
    assert "made by 3 rows" in line and float(line.split()[-1][:-1]) == approx(rest.slope, rel=6e-3)
    assert "made by" not in sb.fit(x, y, loss="theil-sen").headline


def test_one_row_beside_a_constant_x(rng):
    x = np.r_[np.full(10, 8.0), 19]
    assert "does not vary" in sb.correlate(x, x + rng.normal(size=11)).headline


def test_ordinary_data_are_left_alone(rng):
    def flagged(x, y):
        return "made by" in sb.correlate(x, y).headline

    assert np.mean([flagged(*rng.normal(size=(2, 15))) for _ in range(500)]) < 0.01
    for x in (np.geomspace(1, 1e4, 40), rng.lognormal(size=3000), rng.random(900) < 0.05):
        assert not flagged(x, x * rng.normal(1, 0.1, x.size) + 0.1 * rng.normal(size=x.size))
