"""Frames of every kind, AnnData, and batches."""

import sys

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from problems import blobs, kmeans
from pytest import approx
from scipy import sparse

import senbiki as sb


@pytest.mark.parametrize(
    "kind",
    [
        pl.from_pandas,
        lambda t: pl.from_pandas(t).lazy(),
        pa.Table.from_pandas,
        pa.RecordBatch.from_pandas,
        pd.DataFrame.convert_dtypes,
    ],
)
def test_every_verb_takes_every_frame(iris, kind):
    iris = iris.assign(label=iris.label.astype("category"), case=np.arange(150) % 50)
    iris["chosen"] = iris.index // 50 == iris.case % 3
    a, b = iris.columns[:2]
    for verb in (
        lambda t: sb.correlate(a, b, data=t),
        lambda t: sb.fit([a, "label"], b, data=t),
        lambda t: sb.modes(a, data=t),
        lambda t: sb.split(t, "label", groups="setosa,virginica", columns=[a, b]),
        lambda t: sb.audit(t, "label", columns=[a, b]),
        lambda t: sb.cluster(t, columns=[a, b]),
        lambda t: sb.learn([a, b], "case", "chosen", data=t),
    ):
        assert verb(kind(iris)).to_dict(per_row=True) == verb(iris).to_dict(per_row=True)


@pytest.fixture
def cells(rng):
    X, _ = blobs(rng, [300, 200], 8, 9)
    obs = pd.DataFrame(
        {"leiden": pd.Categorical(kmeans(X, 5).astype(str))}, [f"c{i}" for i in range(500)]
    )
    obs["counts"] = rng.normal(size=500)
    obsm = {"X_pca": X.astype(np.float32), "X_umap": X[:, :2], "X_scvi": rng.normal(size=(500, 6))}
    return anndata.AnnData(sparse.random(500, 60, 0.1, "csr", random_state=rng), obs, obsm=obsm)


def test_the_representation_is_chosen_and_named(cells):
    audit = sb.audit(cells, "leiden")
    assert (audit.labels == sb.audit(cells.obsm["X_pca"], cells.obs.leiden).labels).all()
    assert "'X_pca'" in repr(audit) and not audit.warnings
    assert (audit.predict(cells) == audit.labels).all()
    assert list(cells.obs) == ["leiden", "counts"] and not cells.uns
    cells.uns["neighbors"] = {"params": {"n_pcs": 3}}
    assert sb.audit(cells, "leiden").columns == ("X_pca_1", "X_pca_2", "X_pca_3")
    cells.uns["neighbors"] = {"params": {"use_rep": "X_scvi"}}
    assert sb.audit(cells, "leiden").to_dict()["use_rep"] == "X_scvi"
    assert len(sb.audit(cells, "leiden", use_rep="X").columns) == 60
    assert "invent valleys" in sb.cluster(cells, use_rep="umap").warnings[0]
    with pytest.raises(sb.DataError, match=r"no representation 'X_tsne'.*'X_pca'"):
        sb.audit(cells, "leiden", use_rep="X_tsne")


@pytest.mark.parametrize("use_rep", ["X_pca", "X_scvi"])
def test_groups_and_evidence_are_written_and_saved(cells, tmp_path, use_rep):
    cells.obs.loc["c0", "leiden"] = np.nan
    audit = sb.audit(cells, "leiden", use_rep=use_rep, key_added="real")
    found = sb.cluster(cells, use_rep=use_rep, key_added="found")
    cells.write_h5ad(tmp_path / "cells.h5ad")
    saved = anndata.read_h5ad(tmp_path / "cells.h5ad")
    for key, result in {"real": audit, "found": found}.items():
        assert (saved.obs[key].cat.codes == result.labels).all()
        assert list(saved.uns[key]["pairs"].pvalue) == [pair.pvalue for pair in result.pairs]
        assert saved.uns[key]["params"]["use_rep"] == use_rep


def test_nothing_given_is_overwritten(cells, iris):
    with pytest.raises(sb.DataError, match="would overwrite"):
        sb.audit(cells, "leiden", key_added="leiden")
    with pytest.raises(sb.DataError, match="into an AnnData"):
        sb.audit(iris, "label", key_added="real")


def test_the_command_line_reads_and_writes_h5ad(cells, cli, monkeypatch, tmp_path):
    cells.write_h5ad("cells.h5ad")
    before, wanted = (tmp_path / "cells.h5ad").read_bytes(), sb.audit(cells, "leiden").labels
    assert cli("audit", "cells.h5ad", "--by", "leiden", "--out", "o.csv", "--json").json["k"] == 2
    assert pd.read_csv("o.csv", index_col=0).group.equals(pd.Series(wanted, cells.obs_names))
    assert (
        cli(
            "audit", "cells.h5ad", "--by", "leiden", "--key-added", "real", "--out", "o.h5ad"
        ).status
        == 0
    )
    saved = anndata.read_h5ad("o.h5ad")
    assert (saved.obs.real.cat.codes == wanted).all() and (saved.X != cells.X).nnz == 0
    assert cli("cluster", "cells.h5ad", "--use-rep", "X", "--json").json["k"] == 1
    assert (tmp_path / "cells.h5ad").read_bytes() == before
    (tmp_path / "cut.h5ad").write_bytes(before[:9000])
    assert "not a whole .h5ad" in cli("cluster", "cut.h5ad").err
    monkeypatch.setitem(sys.modules, "anndata", None)
    assert "pip install '.[anndata]'" in cli("cluster", "cells.h5ad").err


def two_kinds_in_two_batches(rng, shift):
    kind, batch = np.arange(1200) % 2, np.arange(1200) // 600
    return (
        rng.normal(size=(1200, 4)) + np.c_[8 * kind, shift * batch, 0 * kind, 0 * kind],
        kind,
        batch,
    )


def test_a_boundary_between_batches_is_confounded(rng, tmp_path, streaming):
    X, kind, batch = two_kinds_in_two_batches(rng, 8)
    audit = sb.audit(X, kind + 2 * batch, batch=batch)
    assert audit.k == 4 and audit.columns == ("x1", "x2", "x3", "x4")
    for pair in audit.pairs:
        assert pair.confounded == (pair.first[0] // 2 != pair.second[0] // 2)
        assert pair.confounded or pair.batch_pvalue < 1e-6
    assert "confounded with the batch" in audit.headline
    assert sb.split(X, batch, batch=batch).confounded and sb.cluster(X, batch=batch).confounded

    frame = pl.DataFrame(X).with_columns(g=kind + 2 * batch, run=np.array(["01", "02"])[batch])
    frame.write_csv(tmp_path / "t.csv")
    streaming(segment=20_000)
    streamed = sb.audit(tmp_path / "t.csv", "g", batch="run")
    assert [p.batch_pvalue for p in streamed.pairs] == approx([p.batch_pvalue for p in audit.pairs])


def test_a_true_boundary_holds_within_batches(rng):
    X, kind, batch = two_kinds_in_two_batches(rng, 1)
    frame = pd.DataFrame(X).assign(kind=kind, run=np.where(np.arange(1200) == 7, np.nan, batch))
    split = sb.split(frame, "kind", batch="run")
    assert (split.boundary.batches, split.confounded, split.boundary.batch_note) == (2, False, None)
    assert split.dropped == (7,) and "run" not in split.columns


def test_a_valley_that_a_shift_makes_is_seldom_shown_within_batches(rng):
    shown = []
    for _ in range(40):
        batch = np.arange(3000) % 2
        X = rng.normal(size=(3000, 3)) + np.outer(batch, [3.4, 0, 0])
        (pair,) = sb.audit(X, X[:, 0] > 1.7, batch=batch).pairs
        assert pair.kept
        shown.append(pair.batch_note is None)
    assert sum(shown) <= 4
