"""A frame's index is no feature and is never ignored, and an unused column fails no run."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import anndata
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import senbiki as sb

N = 60


@pytest.fixture
def filtered(rng):
    """One cloud, whose index makes two."""
    frame = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["a", "b"])
    return frame[(frame.index < 150) | (frame.index >= 2850)]


INDEXES = {
    "unnamed": lambda t: t,
    "named": lambda t: t.rename_axis("dose"),
    "floats": lambda t: t.set_axis(t.index * 0.37),
    "dates": lambda t: t.set_axis(pd.to_datetime(t.index, unit="D")),
    "levels": lambda t: t.set_axis(
        pd.MultiIndex.from_arrays([t.index, t.index / 7], 0, ["p", None])
    ),
}


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("index", INDEXES)
def test_parquet_reads_as_its_frame_and_keeps_its_index(cli, filtered, streaming, index, streamed):
    frame = INDEXES[index](filtered)
    frame.to_parquet("t.parquet")
    if streamed:
        streaming()
    assert cli("fit", "t.parquet", "--json", "--out", "o.parquet").json["columns"] == ["a", "b"]
    pd.testing.assert_frame_equal(pd.read_parquet("o.parquet").drop(columns="residual"), frame)
    for data in ("t.parquet", pa.Table.from_pandas(frame)):
        found = sb.cluster(data)
        assert (found.k, found.columns) == (1, ("a", "b"))


def test_an_index_is_used_only_when_named(filtered, tmp_path):
    filtered.to_parquet(path := tmp_path / "t.parquet")
    for data in (path, pl.read_parquet(path)):
        assert sb.cluster(data).to_dict() == sb.cluster(filtered).to_dict()
    filtered.rename_axis("dose").to_parquet(path)
    assert sb.cluster(path).inputs.left_out == {"dose": "the frame's index"}
    assert sb.fit("dose", "a", data=path).params == sb.fit(filtered.index, filtered.a).params


def test_folders_whose_files_differ_in_index_or_in_an_unused_type(cli, filtered):
    Path("parts").mkdir()
    filtered[:100].reset_index(drop=True).assign(seen=None).to_parquet("parts/1.parquet")
    filtered[100:].assign(seen=pd.Timestamp("2024-05-06")).to_parquet("parts/2.parquet")
    dd.from_pandas(filtered, 3).to_parquet("dask")
    for folder in ("dask", "parts"):
        assert cli("cluster", folder, "--json", "--out", "o.parquet").json["columns"] == ["a", "b"]
        assert pd.read_parquet("o.parquet").a.tolist() == filtered.a.tolist()
    assert pd.read_parquet("o.parquet").seen.count() == 200


@pytest.fixture
def frame(rng):
    i = np.arange(N)
    x = rng.normal(size=N) + 9 * (i % 2)
    chosen = i % 3 == rng.integers(3, size=N)[i // 3]
    columns = {"x": x, "y": 2 * x + rng.normal(size=N), "s": 1 + i / N, "g": i % 2}
    return pd.DataFrame(columns | {"case": i // 3, "chosen": chosen}, 100 + i)


def lazy(table):
    return dd.from_pandas(table, 3, sort=False)


# Each takes a frame, and a function that gives one of its columns in some order.
PAIRINGS = {
    "y": lambda t, c: sb.fit(t.x, c("y")),
    "correlate": lambda t, c: sb.correlate(c("x"), t.y),
    "sigma": lambda t, c: sb.fit(t.x.to_numpy(), t.y, sigma=c("s")),
    "by": lambda t, c: sb.fit("x", "y", data=t, by=c("g")),
    "frame": lambda t, c: sb.fit(t[["x", "s"]], c("y")),
    "matrix": lambda t, c: sb.fit(t[["x", "s"]].to_numpy(), c("y"), data=t),
    "dict": lambda t, c: sb.fit(data={"x": t.x, "y": c("y")}),
    "beside a dict": lambda t, c: sb.fit("x", c("y"), data={"x": t.x}),
    "labels": lambda t, c: sb.audit(t[["x", "y"]], c("g")),
    "one feature": lambda t, c: sb.split(t.x, c("g")),
    "batch": lambda t, c: sb.cluster(t, columns="x,y", batch=c("chosen")),
    "chosen": lambda t, c: sb.learn("x", "case", c("chosen"), data=t),
    "features": lambda t, c: sb.learn(c("x"), t.case, t.chosen),
    "predict": lambda t, c: sb.learn("x", "case", "chosen", data=t).predict(t, c("case")),
    "dask series": lambda t, c: sb.fit(lazy(t).x, lazy(c("y")).repartition(npartitions=2)),
    "beside dask": lambda t, c: sb.fit("x", c("y"), data=lazy(t)),
}


@pytest.mark.parametrize("pairing", PAIRINGS)
def test_series_in_different_orders_are_refused(frame, pairing):
    call = PAIRINGS[pairing]
    assert repr(call(frame, lambda name: frame[name].copy()))
    swapped = frame.iloc[np.r_[:7, 8, 7, 9:N]]
    with pytest.raises(sb.DataError, match=r"different indexes.*reindex"):
        call(frame, lambda name: swapped[name])


def test_cells_have_an_index_and_arrays_have_none(frame):
    backwards = frame.y[::-1]
    assert sb.fit(frame.x.to_numpy(), backwards).params == sb.fit(frame.x, backwards.values).params
    cells = anndata.AnnData(obs=frame.rename(str), obsm={"X_pca": frame[["x", "y"]].to_numpy()})
    assert sb.audit(cells, cells.obs.g).k == 2
    with pytest.raises(sb.DataError, match="different indexes"):
        sb.audit(cells, cells.obs.g.sort_values())


def odd_columns():
    """Return a few values of each type, and how the first is spelled in a text file."""
    far = pa.array([2**31 - 1, None, 0], pa.int32()).cast(pa.date32())
    arrow = pa.Table.from_pandas(
        pd.DataFrame(
            {"p": pd.period_range("2024Q1", periods=3, freq="Q"), "i": pd.interval_range(0, 3)}
        )
    )
    big = "1234567890123456789012345678901234567890.12"

    def times(zone):
        return pa.array([0, None, 1], pa.timestamp("ms", zone))

    return {
        "offset": (times("+05:30"), "1970-01-01T00:00:00.000+0000"),
        "zone": (times("Asia/Tokyo"), "1970-01-01T09:00:00.000+0900"),
        "no zone": (times("Mars/Gale"), "1970-01-01T00:00:00.000+0000"),
        "far date": (far, "5881580-07-11"),
        "far time": (pa.array([10**15, None, 0], pa.timestamp("ms")), "33658-09-27T01:46:40.000"),
        "decimal256": (pa.array([Decimal(big), None, 1], pa.decimal256(50, 2)), big),
        "decimal": (pa.array([Decimal("1.50"), None, 1], pa.decimal128(9, 2)), "1.50"),
        "half": (pa.array(np.array([1.5, 2, 3], np.float16)), "1.5"),
        "time": (pa.array([dt.time(1, 2), None, dt.time(3)]), "01:02:00.000000000"),
        "span": (pa.array([237_600_500, None, 0], pa.duration("ms")), "066:00:00.500"),
        "list": (pa.array([[1, 2], None, []]), "[1, 2]"),
        "struct": (pa.array([{"a": 1}, None, {"a": 2}]), "{'a': 1}"),
        "map": (pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int8())), "[('k', 1)]"),
        "bytes": (pa.array([b"\xff", None, b"a"]), r"b'\xff'"),
        "null": (pa.nulls(3), ""),
        "period": (arrow["p"], "2024Q1"),
        "interval": (arrow["i"], "(0, 1]"),
    }  # fmt: skip


def arrow_with(frame, columns):
    odd = {name: values.take(np.arange(N) % 3) for name, values in columns.items()}
    return pa.table({name: frame[name].to_numpy() for name in frame} | odd)


@pytest.mark.parametrize("way", ["whole", "streamed", "folder"])
def test_unused_parquet_columns_come_back_in_every_format(cli, frame, streaming, way):
    odd = odd_columns()
    Path("parts").mkdir()
    pq.write_table(arrow_with(frame, {n: v for n, (v, _) in odd.items()}), "parts/t.parquet")
    path = "parts" if way == "folder" else "parts/t.parquet"
    if way == "streamed":
        streaming()
    wanted = sb.fit(frame.x, frame.y).params
    for out in ("o.csv", "o.xlsx", "o.parquet"):
        got = cli("fit", path, "-x", "x", "-y", "y", "--json", "--out", out).json
        assert got["params"] == pytest.approx(wanted)
    assert pq.read_table("o.parquet").drop(["residual"]).equals(pq.read_table("parts/t.parquet"))
    first = pd.read_csv("o.csv", dtype=str, keep_default_na=False).iloc[0]
    assert {name: first[name] for name in odd} == {name: text for name, (_, text) in odd.items()}
    left_out = sb.cluster(path).inputs.left_out
    assert {"period", "interval", "far date", "offset"} <= left_out.keys()
    assert sb.learn("x", "case", "chosen", data=path).converged


def test_what_has_no_spelling_still_comes_back_in_parquet(cli, frame):
    far = pa.ListArray.from_arrays([0, 1, 2, 3], odd_columns()["far date"][0])
    pq.write_table(arrow_with(frame, {"visits": far}), "t.parquet")
    assert cli("cluster", "t.parquet", "--out", "o.parquet").status == 0
    assert "'visits' holds list" in cli("cluster", "t.parquet", "--out", "o.csv").err


def test_unused_columns_of_frames(frame):
    frame, i = frame[["x", "y"]], np.arange(N)
    odd = {
        n: values for n, (values, _) in odd_columns().items() if "decimal" not in n and n != "half"
    }
    arrow = arrow_with(frame, odd)
    pandas = frame.assign(
        complex=i * 1j,
        arrays=[np.eye(2)] * N,
        offset=pd.date_range("2024-01-01", periods=N, tz=dt.timezone(dt.timedelta(hours=5.5))),
        far=(i * 10**11).astype("M8[s]"),
        period=pd.period_range("2024-01", periods=N, freq="M"),
        interval=pd.interval_range(0, N),
        bins=pd.cut(i, 3),
    )
    polars = pl.from_pandas(frame).with_columns(
        far=pl.lit(2**31 - 1).cast(pl.Date),
        nested=pl.struct(pl.lit(2**31 - 1).cast(pl.Date)),
        things=pl.Series([object()] * N),
        raw=pl.lit(b"\xff"),
    )
    backed = arrow.drop(["period", "interval", "no zone"]).to_pandas(types_mapper=pd.ArrowDtype)
    for data in (arrow, arrow.to_batches()[0], pandas, backed, polars):
        assert sb.cluster(data).columns == ("x", "y")
    cells = anndata.AnnData(obs=pandas.rename(str), obsm={"X_pca": frame.to_numpy()})
    assert sb.cluster(cells).k == 2
    with pytest.raises(sb.DataError, match="'complex' holds the text 'complex 0j'"):
        sb.fit("x", "complex", data=pandas)
