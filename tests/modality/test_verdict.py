from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import senbiki as sb
from senbiki.modality.verdict import Veto, combine, decide, untested, valley_result
from senbiki.modality.windows import bin_scores

SIDES = np.arange(4000) % 2


@pytest.fixture
def valley(rng):
    return valley_result(bin_scores(rng.normal(SIDES, 0.3), SIDES))


@pytest.fixture
def hill(rng):
    score = rng.normal(0.5, 0.7, 4000)
    return valley_result(bin_scores(score, score > 0.5))


def test_the_three_verdicts(valley, hill):
    assert decide(valley, valley.pvalue) == "separate"
    assert decide(valley, valley.pvalue / 2) == "undecided"
    assert decide(hill, 0.05) == "one" and decide(untested("no rows"), 0.05) == "undecided"


def test_a_veto_changes_the_verdict_and_not_the_p_value(valley, hill):
    for veto, verdict in (Veto("a neck"), "undecided"), (Veto("a bend", hill.histograms), "one"):
        vetoed = replace(valley, vetoes=(veto,))
        assert vetoed.pvalue == valley.pvalue and decide(vetoed, 0.05) == verdict


def test_two_tests_share_the_level(valley, hill):
    faint, vetoed = replace(valley, tail=0.02), replace(valley, vetoes=(Veto("a neck"),))
    assert combine(faint, hill, (0.8, 0.2)).pvalue == approx(0.025)
    assert combine(hill, faint, (0.8, 0.2)).pvalue == approx(0.1)
    assert combine(vetoed, faint, (0.8, 0.2)).pvalue == approx(0.1)
    assert combine(faint, vetoed, (0.8, 0.2)).pvalue == approx(0.025)


def test_a_valley_that_other_rows_fill_is_not_ruled_out(rng, valley):
    filled = valley.histograms + bin_scores(rng.normal(0.5, 0.3, 4000), 2)
    assert decide(valley_result(filled), 0.05) == "undecided"
    assert decide(valley_result(filled.sum(axis=0) * [[0.5], [0.5], [0]]), 0.05) == "one"


def test_a_narrow_gap_is_measured_at_its_own_width(rng):
    score = rng.uniform(-0.5, 1.5, 4000)
    assert valley_result(bin_scores(score[np.abs(score - 0.5) > 0.07])).depth > 0.9


def test_the_peaks_have_one_p_value_at_any_alpha(rng):
    x = rng.normal(3.5 * SIDES[:200])
    loose, strict = sb.modes(x, alpha=0.2), sb.modes(x, alpha=1e-9)
    assert (loose.k, strict.k) == (2, 1) and loose.pvalue == strict.pvalue
