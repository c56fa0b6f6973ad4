import numpy as np
import pytest
from problems import HILLS, kmeans, two_groups

import senbiki as sb
from senbiki.grouping.pairtest import vetoes


def cut_curve(hill, draw):
    """Return one curved hill of a random size, and its k-means pieces."""
    rng = np.random.default_rng([17, draw])
    X = HILLS[hill](rng, rng.choice([300, 1000, 3000, 6000]), rng.choice([2, 3, 5, 10, 20]))
    return X, kmeans(X, int(rng.choice([2, 2, 3, 4, 6, 12])), draw)


# Draws that are split if that part of the principal curve is left out.
CURVES = {
    "the geodesic": ("ring", [4, 7, 16, 19]),
    "the columns' weights": ("ring", [1, 10, 22]),
    "the second metric": ("ring", [13, 139, 250]),
    "slices of the straight score": ("trajectory", [26, 257, 299, 443]),
}


@pytest.mark.parametrize("part", CURVES)
def test_a_bend_is_no_valley(part):
    hill, draws = CURVES[part]
    assert [sb.audit(*cut_curve(hill, draw)).k for draw in draws] == [1] * len(draws)


@pytest.mark.parametrize("rows", [1000, 3000])
def test_a_curved_cloud_has_one_p_value_at_any_alpha(rng, rows):
    angle = rng.uniform(0, np.pi, rows)
    X = np.column_stack([np.cos(angle), np.sin(angle)]) + 0.05 * rng.normal(size=(rows, 2))
    splits = [sb.split(X, angle > np.pi / 2, alpha=alpha) for alpha in (0.2, 0.05, 1e-3, 1e-9)]
    assert len({split.pvalue for split in splits}) == 1
    assert all(split.verdict != "separate" for split in splits)
    assert splits[0].boundary.vetoed and splits[0].pvalue <= 0.2
    assert "but vetoed" in splits[0].headline and splits[0].boundary.note


def test_a_waist_is_no_valley(rng):
    X = rng.uniform(-1, 1, (6000, 2))
    X = X[np.abs(X[:, 1]) < 0.25 + 0.75 * np.abs(X[:, 0])]
    audit = sb.audit(X, X[:, 0] > 0)
    (pair,) = audit.pairs
    assert pair.verdict == "undecided" and "narrows" in pair.note
    assert pair.vetoed and pair.pvalue < 1e-6 and "lack of rows" not in audit.headline


def test_balls_wider_than_a_valley_do_not_make_it_a_neck(rng):
    splits = [sb.split(*two_groups(rng, 300, 0.5, 4)) for _ in range(10)]
    assert all(split.verdict == "separate" for split in splits)


def test_an_empty_valley_is_spared_the_vetoes(rng, monkeypatch):
    monkeypatch.setattr(vetoes, "along_curve", lambda *_: pytest.fail("the curve was fitted"))
    assert sb.split(*two_groups(rng, 400, 0.5, 12)).verdict == "separate"
