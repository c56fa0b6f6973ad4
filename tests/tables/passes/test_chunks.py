"""Whatever the chunks, a pass gives the answer that one block gives."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import blobs, kmeans
from pytest import approx
from scipy import stats

import senbiki as sb
from senbiki.api.groups.features import Features
from senbiki.core.counter_rng import Purpose, uniform_by_row
from senbiki.core.moments import Moments
from senbiki.grouping.audit import audit_groups
from senbiki.grouping.prepare import sample
from senbiki.grouping.settings import Settings
from senbiki.grouping.split import split_groups

SETTINGS = Settings(alpha=0.05, external=False, criterion="valley", score="linear", seed=3)


def in_chunks(data, rows):
    return replace(data, source=replace(data.source, chunk_rows=rows))


@given(cuts=st.lists(st.integers(0, 40), max_size=6), seed=st.integers(0, 99))
def test_merged_moments_are_the_whole(cuts, seed):
    rows = np.random.default_rng(seed).normal(1000, 1, size=(40, 3))
    merged = Moments.merged(map(Moments.of, np.split(rows, sorted(cuts))))
    assert merged.weight == 40
    assert merged.mean == approx(rows.mean(axis=0))
    assert merged.covariance == approx(np.cov(rows.T), abs=1e-10)


@pytest.mark.parametrize("sampled_rows", [20_000, 600])
def test_audit_and_split(rng, monkeypatch, sampled_rows):
    monkeypatch.setattr(sample, "EVEN_ROWS", sampled_rows)
    X = np.round(blobs(rng, [3000, 2000, 100], 3, 5)[0])
    X[5, 1] = np.nan
    data = Features(X, None, None, None).labelled(kmeans(np.nan_to_num(X), 7))
    whole, parts = audit_groups(data, SETTINGS), audit_groups(in_chunks(data, 97), SETTINGS)
    assert parts.members == whole.members
    assert [p.pvalue for p in parts.pairs] == approx(
        [p.pvalue for p in whole.pairs], abs=0, rel=1e-6
    )
    whole, parts = (split_groups(d, (0, 1), SETTINGS) for d in (data, in_chunks(data, 97)))
    assert parts.score == approx(whole.score, nan_ok=True)


def test_medians_of_a_long_table_come_from_a_sample_and_say_so(rng):
    X, labels = blobs(rng, [50_001, 30_000, 40], 4, 12)
    labels[:100] = -1
    audit = sb.audit(X, labels)
    exact = np.array([np.median(X[audit.labels == g], axis=0) for g in range(3)])
    assert audit.medians == approx(exact, abs=0.06) and audit.medians[2] == approx(exact[2])
    assert audit.to_dict()["medians_sampled"] and "medians in a sample" in repr(audit)


def test_medians_of_a_short_table_are_exact_and_count_repeated_rows(rng):
    X, labels = blobs(rng, [6001, 3000], 4, 12)
    X[:500], labels[:500] = X[0], labels[0]
    audit = sb.audit(X, labels)
    assert (audit.medians == [np.median(X[labels == g], axis=0) for g in range(2)]).all()
    assert not audit.medians_sampled and "sample" not in repr(audit)


def test_every_row_counts_where_the_sample_leaves_doubt(rng):
    labels = (np.arange(600_000) < 400).astype(int)
    X = rng.normal(size=(labels.size, 2))
    X[:, 0] += 7 * labels
    (pair,) = sb.audit(X, labels).pairs
    assert pair.kept
    assert pair.histogram.counts[:2].sum(axis=1) == approx([400, 599_600], rel=0.01)


def test_row_draws_are_uniform_and_independent():
    rows = np.arange(50_000)
    draws = [uniform_by_row(rows, seed, purpose) for seed in (0, 1) for purpose in Purpose]
    assert min(stats.kstest(draw, "uniform").pvalue for draw in draws) > 1e-3
    assert np.abs(np.corrcoef([*draws, np.roll(draws[0], 1)]) - np.eye(7)).max() < 0.02
    assert (uniform_by_row(rows[100:], 0, Purpose.SAMPLING) == draws[0][100:]).all()
