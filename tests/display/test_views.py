import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import StepPatch
from problems import blobs, kmeans, two_groups
from pytest import approx

import senbiki as sb
from senbiki.core.phrases import coefficient, numbers, probability, with_error


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (2.05, 0.1323, "2.05 ± 0.13"),
        (-5780.8, 305.8, "-5780 ± 310"),
        (1.23456, 0.0996, "1.23 ± 0.10"),
        (-0.0004, 0.25, "0.00 ± 0.25"),
        (6.02214e23, 1.2e19, "6.02214e+23 ± 1.2e+19"),
        (1.6022e-19, 3.1e-22, "1.6022e-19 ± 3.1e-22"),
        (2, np.nan, "2 ± undefined"),
    ],
)
def test_values_are_rounded_to_their_errors(value, error, text):
    assert with_error(value, error) == text


def test_rounding_hides_nothing():
    assert probability(1e-300) == "< 1e-12"
    assert coefficient(0.9999968729) == "0.99999687"
    assert numbers([1000000.5, 1000003.25]) == "1000000.5, 1000003.2"


def test_users_text_stays_text(rng):
    hostile = ["<script>$x_{$", "_\x1b[2J[bold]"]
    X, codes = two_groups(rng, 200, 0.5, 8, width=2)
    frame = pd.DataFrame(X, columns=hostile).assign(g=np.array(hostile)[codes])
    for result in (sb.fit(frame), sb.split(frame, "g"), sb.audit(frame, "g")):
        assert "\x1b" not in repr(result) and "\\x1b[2J[bold]" in repr(result)
        assert "<script>" not in result._repr_html_() and "&lt;script&gt;" in result._repr_html_()
        sb.plot(result).savefig(io.BytesIO())  # would raise if the dollars were parsed


def test_a_fit_shows_points_bars_line_band_and_residuals():
    x, y = np.arange(4), np.array([0, 2, 4.5, 6])
    top, bottom = sb.plot(sb.fit(x, y, sigma=0.5)).axes
    points, _, (bars,) = top.containers[0]
    assert points.get_ydata() == approx(y)
    assert np.ptp(bars.get_segments(), axis=1)[:, 1] == approx([1] * 4)
    assert bottom.containers[0][0].get_ydata() == approx([-0.05, -0.1, 0.35, -0.2])
    drawn = dict(zip(*top.get_legend_handles_labels()[::-1], strict=True))
    assert drawn["fitted line"].get_ydata()[[0, -1]] == approx([0.05, 6.2])
    assert "95% confidence band" in drawn


def test_a_split_shows_the_pooled_rows_and_the_valley(banknotes):
    held_out, published = sb.plot(sb.split(banknotes, "label")).axes
    for axes in (held_out, published):
        outline = [patch for patch in axes.patches if isinstance(patch, StepPatch)][-1]
        assert outline.get_data().values.sum() == approx(200)
    assert 0.3 < held_out.lines[0].get_xdata()[0] < 0.7


def test_an_audit_shows_before_after_and_each_boundary(rng):
    X, _ = blobs(rng, [200, 200], 3, 8)
    audit = sb.audit(X, kmeans(X, 5))
    before, after, *boundaries = sb.plot(audit).axes
    assert (len(before.collections), len(after.collections)) == (5, 2)
    assert len(boundaries) == len(audit.pairs) == 4


def test_a_notebook_can_show_a_picture():
    assert sb.plot(sb.fit([0, 1, 2], [0, 1, 3]))._repr_png_().startswith(b"\x89PNG")


def test_degenerate_results_can_be_drawn(rng):
    for result in (
        sb.fit([0, 1], [1, 1]),
        sb.fit(np.arange(30_000), rng.normal(size=30_000)),
        sb.correlate([1, 2, 3], [1, 3, 2]),
        sb.modes([2.0] * 9),
        sb.split(np.ones((6, 2)), [0, 1] * 3),
        sb.audit(rng.normal(size=20), [0] * 20),
        sb.audit(np.ones((9, 3)), [0, 1, -1] * 3),
    ):
        sb.plot(result).savefig(picture := io.BytesIO(), format="svg")
        assert b"<svg" in picture.getvalue()
    with pytest.raises(sb.DataError, match="Cannot plot a list"):
        sb.plot([1, 2])
