"""The same passes on worker processes."""

import logging
import os
import signal
import socket

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from problems import blobs, kmeans
from pytest import approx

import senbiki as sb
from senbiki.tables.passes import workers

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "silence_logs": logging.CRITICAL,
}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster) as own,
    ):
        yield own


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    X, _ = blobs(rng, [30_000, 20_000, 150], 3, 8)
    table = pd.DataFrame(X, columns=["a", "b", "c"]).assign(g=kmeans(X, 6))
    table = table.sort_values("g", ignore_index=True)
    table.loc[::1000, "b"] = np.nan
    return table


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_frames(client, frame):
    lazy, before = dd.from_pandas(frame, npartitions=5), tasks_run(client)
    fit, wanted = (sb.fit(["a", "b"], "c", data=table) for table in (lazy, frame))
    assert tasks_run(client) >= before + 3 * 5
    assert fit.params == approx(wanted.params, rel=1e-10)
    assert fit.cov == approx(wanted.cov, rel=1e-10)
    assert fit.residuals == approx(wanted.residuals, nan_ok=True, abs=1e-10)
    assert (sb.audit(lazy, "g").labels == sb.audit(frame, "g").labels).all()
    assert sb.audit(lazy, lazy.g).columns == ("a", "b", "c")
    assert sb.correlate(lazy.a, lazy.b).r == approx(frame.a.corr(frame.b), rel=1e-10)
    assert sb.modes("a", data=lazy).k == sb.modes(frame.a).k


def test_a_wide_frame_read_from_files(client, frame, tmp_path):
    wide = frame.assign(**{f"z{j}": frame.c for j in range(20)})
    dd.from_pandas(wide, npartitions=12).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    wanted = sb.audit(frame, "g", columns="a,b").labels
    for labels in ("g", lazy.g, frame.g):
        assert (sb.audit(lazy, labels, columns="a,b").labels == wanted).all()


def test_empty_partitions_and_text_labels(client, frame):
    named = frame.assign(g=frame.g.map("piece {}".format))
    lazy = dd.from_pandas(named, npartitions=9)
    got, wanted = (sb.audit(t[t.g > "piece 1"], "g") for t in (lazy, named))
    assert got.members == wanted.members and (got.labels == wanted.labels).all()


def test_arrays_with_unlike_chunks(client, frame):
    X, g = frame[["a", "b", "c"]].to_numpy(), frame.g.to_numpy()
    lazy = da.from_array(X, chunks=(9000, 2))
    for labels in (g, da.from_array(g, chunks=7000)):
        assert (sb.audit(lazy, labels).labels == sb.audit(X, g).labels).all()
    assert sb.fit(lazy[:, :2], lazy[:, 2]).params == approx(
        sb.fit(X[:, :2], X[:, 2]).params, rel=1e-10
    )
    assert sb.fit(lazy[:, 0], X[:, 2]).params == approx(sb.fit(X[:, 0], X[:, 2]).params, rel=1e-10)
    assert sb.split(lazy, g, groups=(0, 1)).score == approx(
        sb.split(X, g, groups=(0, 1)).score, nan_ok=True
    )
    assert (sb.cluster(lazy[lazy[:, 0] > -99]).labels == sb.cluster(X).labels).all()
    with pytest.raises(sb.DataError, match="differ in length"):
        sb.audit(lazy, g[1:])


@pytest.mark.parametrize("name", ["t.parquet", "t.csv"])
def test_the_command_line(client, frame, cli, streaming, name):
    frame.to_csv("t.csv", index=False)
    frame.to_parquet("t.parquet", row_group_size=9000)
    wanted = cli("audit", name, "--by", "g", "--json", "--out", "here.csv").json
    streaming()
    before = tasks_run(client)
    address = client.scheduler.address
    got = cli(
        "audit", name, "--by", "g", "--json", "--out", "there.csv", "--scheduler", address
    ).json
    assert tasks_run(client) > before + 10
    assert got["profile"] == wanted["profile"]
    assert pd.read_csv("there.csv").equals(pd.read_csv("here.csv"))


def test_a_worker_that_is_killed_changes_nothing(client, frame, tmp_path):
    X, g = frame[["a", "b", "c"]].to_numpy(), frame.g.to_numpy()
    visits, killed = tmp_path / "visits", tmp_path / "killed"

    def fatal(block, block_id=None):
        if block_id == (3, 0):
            with visits.open("a") as log:
                log.write("x")
            if visits.stat().st_size == 2:  # in the second pass
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return block

    lazy = da.from_array(X, chunks=(9000, 3)).map_blocks(fatal, meta=X[:0])
    got, wanted = sb.audit(lazy, g), sb.audit(X, g)
    assert killed.exists()
    assert (got.labels == wanted.labels).all() and (got.medians == wanted.medians).all()


def test_a_scheduler_that_does_not_answer(frame, cli, monkeypatch, tmp_path):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.5)
    frame.to_parquet("t.parquet")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        run = cli("audit", "t.parquet", "--by", "g", "--out", "o.csv", "--scheduler", address)
    assert (run.status, run.err.count("\n")) == (2, 1) and address in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["t.parquet"]


def test_a_scheduler_without_workers_or_that_stops(frame, monkeypatch, tmp_path):
    monkeypatch.setattr(workers, "IDLE_SECONDS", 1)
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 2)
    frame.to_parquet(path := tmp_path / "t.parquet")
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        table = sb.read(path, scheduler=cluster.scheduler_address)
        with pytest.raises(sb.DataError, match="no workers"):
            sb.audit(table, "g")
    with pytest.raises(sb.DataError, match="stopped answering"):
        sb.audit(table, "g")
