"""A table that is streamed gives what it gives in memory."""

import errno
import gzip
import logging
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from problems import blobs, kmeans
from pytest import approx

import senbiki as sb
from senbiki.grouping.prepare import sample
from senbiki.tables import validate
from senbiki.tables.passes.deferred import Deferred
from senbiki.tables.passes.stream import Stream

ROWS = 12_000


@pytest.fixture
def frame(rng):
    """Sorted by label, with gaps that start far down."""
    X, _ = blobs(rng, [7000, 4900, 100], 3, 7)
    table = pd.DataFrame(X, columns=["a", "b", "c"]).assign(g=[f"p{k}" for k in kmeans(X, 7)])
    table = table.sort_values("g", ignore_index=True)
    table["y"] = 2 * table.a - table.b + (table.g == "p3") + rng.normal(size=ROWS)
    table["s"] = rng.uniform(1, 2, ROWS)
    table["id"] = rng.permutation(ROWS)
    table["when"] = pd.Timestamp("2024-01-13") + pd.to_timedelta(np.arange(ROWS) // 9, "D")
    table.loc[ROWS - 1, "when"] += pd.Timedelta(hours=3)
    table.loc[5000:5400:7, "b"] = np.nan
    table.loc[9000:9010, "g"] = None
    return table


def write(frame, kind, folder):
    path = folder / f"table.{kind}"
    if kind == "parquet":
        frame.to_parquet(path, row_group_size=1700)
    elif kind == "csv":
        frame.to_csv(path, index=False)
    elif kind == "txt":
        text = frame.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
        lines = text.splitlines(keepends=True)
        lines[6000:6000] = ["\r\n", ";;;\r\n", "# a pause\r\n"]
        path.write_bytes("".join(["Messung für März\r\n", *lines, "Total;1\r\n"]).encode("cp1252"))
    else:
        path.mkdir()
        (path / "_SUCCESS").touch()
        if kind == "csvs":
            frame[:0].to_csv(path / "part-00.csv", index=False)
        else:
            frame[:0].to_parquet(path / "part.00.parquet", index=False)
        for k, start in enumerate(range(0, ROWS, 1000)):
            part = frame[start : start + 1000]
            if kind == "parquets":
                part.to_parquet(path / f"part.{k}.parquet", index=False)
            else:
                part = part.rename(columns=str.upper).iloc[:, ::-1] if k == 3 else part
                part.to_csv(path / f"part-{k}.csv{'.gz' * (k == 5)}", index=False)
    return path


def same(got, wanted):
    assert got.keys() == wanted.keys()
    for key, value in wanted.items():
        if isinstance(value, dict):
            same(got[key], value)
        elif isinstance(value, list) and value and isinstance(value[0], dict | list):
            same(dict(enumerate(got[key])), dict(enumerate(value)))
        elif float in map(type, value if isinstance(value, list) else [value]):
            pair = (np.array(numbers, dtype=float) for numbers in (got[key], value))
            np.testing.assert_allclose(*pair, rtol=1e-10, atol=1e-11, err_msg=key)
        elif key != "notes":
            assert got[key] == value, key


VERBS = {
    "correlate": lambda t: sb.correlate("a", "b", data=t),
    "line": lambda t: sb.fit("b", "y", sigma="s", data=t),
    "dates": lambda t: sb.fit("when", "y", data=t),
    "cubic": lambda t: sb.fit("a", "y", degree=3, weights="1/s^2", data=t),
    "levels": lambda t: sb.fit(["a", "b", "g"], "y", intercept=False, data=t),
    "lasso": lambda t: sb.fit(["a", "b", "c"], "y", penalty="lasso", data=t),
    "huber": lambda t: sb.fit("b", "y", loss="huber", data=t),
    "by": lambda t: sb.fit("b", "y", by="g", data=t),
    "modes": lambda t: sb.modes("b", data=t),
    "split": lambda t: sb.split(t, "g", groups="p0,p1", ignore="y,s"),
    "audit": lambda t: sb.audit(t, "g", ignore="y,s"),
    "cluster": lambda t: sb.cluster(t, columns="a,b,c"),
}


@pytest.mark.parametrize("kind", ["parquet", "csv", "txt", "parquets", "csvs"])
def test_every_verb_agrees_with_memory(frame, kind, tmp_path, streaming, monkeypatch):
    monkeypatch.setattr(sample, "EVEN_ROWS", 1500)
    verbs = (
        VERBS if kind == "parquet" else {k: VERBS[k] for k in ("dates", "by", "levels", "audit")}
    )
    path = write(frame, kind, tmp_path)
    streaming()
    table = sb.read(path)
    assert len(table.partitions.lengths) > 3
    for name, verb in verbs.items():
        got, wanted = verb(table), verb(frame)
        streamed = all(isinstance(values, Deferred) for values in got._per_row().values())
        assert streamed == (name not in ("huber", "by", "modes"))
        same(got.to_dict(per_row=True), wanted.to_dict(per_row=True))


def test_a_fit_agrees_with_lstsq_on_sorted_rows_far_from_zero(rng, tmp_path, streaming):
    X = np.sort(rng.normal(size=(30_000, 3)), axis=0) * [1, 0, 0] + rng.normal(size=(30_000, 3))
    y = X @ [1, 2, 3] + rng.normal(size=len(X))
    X += 2.0**20
    pl.DataFrame(X, ["a", "b", "c"]).with_columns(y=y).write_parquet(
        tmp_path / "t.parquet", row_group_size=4000
    )
    streaming()
    fit = sb.fit(y="y", data=tmp_path / "t.parquet")
    wanted = np.linalg.lstsq(np.c_[np.ones(len(X)), X - 2.0**20], y)[0]
    assert [fit.params[name] for name in "abc"] == approx(wanted[1:], rel=1e-11)


def passes(caplog, work):
    caplog.clear()
    with caplog.at_level(logging.INFO, "senbiki"):
        work()
    return sum(message.startswith("Read part 1 of") for message in caplog.messages)


def test_the_passes_are_as_documented(rng, tmp_path, streaming, caplog):
    X, truth = blobs(rng, [60_000, 60_000, 150], 4, 9)
    frame = pl.DataFrame(X, list("abcd")).with_columns(g=truth)
    frame.write_parquet(path := tmp_path / "t.parquet", row_group_size=20_000)
    streaming()
    assert passes(caplog, lambda: repr(sb.correlate("a", "b", data=path))) == 2
    assert passes(caplog, lambda: repr(sb.fit(["a", "b"], "c", data=path))) == 3
    assert passes(caplog, lambda: repr(sb.audit(path, "g"))) == 3
    assert sb.audit(path, "g").sizes == (60_000, 60_000, 150)


def test_the_boundaries_of_small_groups_are_counted_in_one_pass(tmp_path, streaming, caplog):
    X, truth = blobs(np.random.default_rng(0), [400_000, 80, 80], 8, 9)
    pl.DataFrame(X).with_columns(g=truth).write_parquet(path := tmp_path / "t.parquet")
    streaming()
    assert passes(caplog, lambda: sb.audit(path, "g")) == 3


def test_summaries_come_from_a_sample_where_few_values_fit(rng, tmp_path, streaming, monkeypatch):
    monkeypatch.setattr(Stream, "spare_values", 3000)
    X, labels = blobs(rng, [90_001, 70_000, 40], 3, 12)
    X[:, 1] = np.round(X[:, 1], 1)
    pl.DataFrame(X).with_columns(g=labels).write_parquet(path := tmp_path / "t.parquet")
    streaming()
    audit = sb.audit(path, "g")
    assert audit.medians_sampled and (audit.medians == sb.audit(X, labels).medians).all()
    split, whole = sb.split(path, "g", groups=(0, 1)), sb.split(X, labels, groups=(0, 1))
    assert split.ui1 == approx(whole.ui1, rel=1e-10) and "drawn evenly" in split.warnings[0]


def test_only_the_columns_used_count_towards_streaming(frame, tmp_path, monkeypatch):
    monkeypatch.setattr("senbiki.tables.passes.partitions.MOST_BYTES_IN_MEMORY", 8 * ROWS * 3)
    path = write(frame, "parquet", tmp_path)
    assert isinstance(sb.fit("a", "y", data=path)._residuals, np.ndarray)
    assert isinstance(sb.fit(["a", "b", "c"], "y", data=path)._residuals, Deferred)


def test_arrays_go_beside_a_file(frame, tmp_path, streaming):
    path = write(frame, "txt", tmp_path)
    streaming()
    labels = np.arange(ROWS) // 7000
    audit, wanted = (sb.audit(t, labels, columns="a,b") for t in (path, frame))
    labels[:] = 0
    assert (pickle.loads(pickle.dumps(audit)).labels == wanted.labels).all()
    assert (
        sb.audit(path, frame.g, columns="a,b").labels == sb.audit(frame[["a", "b"]], frame.g).labels
    ).all()
    with pytest.raises(sb.DataError, match="differ in length"):
        sb.audit(path, [0, 1])


def test_what_the_first_rows_hide(rng, tmp_path, streaming):
    n = 80_000
    late = np.where(np.arange(n) < 70_000, np.nan, rng.normal(size=n))
    labels = ["1"] * 70_000 + ["01", "x"] * 5000
    big = 2**60 + np.arange(n) % 1000
    frame = pl.DataFrame({"a": rng.normal(size=n), "late": late, "g": labels, "big": big})
    frame.write_parquet(path := tmp_path / "t.parquet", row_group_size=10_000)
    streaming()
    assert sb.audit(path, "g", ignore="big").to_dict()["left_out"]["late"] == "mostly empty"
    audit = sb.audit(path, "g", columns="a,late")
    assert audit.columns == ("a", "late") and audit.given == ("01", "x")
    assert sb.fit("big", "a", data=path).params == approx(sb.fit("big", "a", data=frame).params)


def test_a_long_list_of_dropped_rows_is_cut_but_counted(frame, tmp_path, streaming, monkeypatch):
    monkeypatch.setattr(validate, "MOST_DROPPED_LISTED", 10)
    path = write(frame, "parquet", tmp_path)
    streaming()
    fit = sb.fit("b", "y", data=path)
    assert fit.dropped == tuple(range(5000, 5070, 7)) and "58 rows left out" in repr(fit)


@pytest.mark.parametrize("streamed", [False, True])
def test_a_huge_value_in_a_dropped_row_changes_nothing(rng, tmp_path, streaming, streamed):
    x, y = rng.normal(size=(2, 50))
    frame = pd.DataFrame({"x": np.r_[1e300, x], "y": np.r_[np.nan, y]})
    frame.to_parquet(path := tmp_path / "t.parquet")
    if streamed:
        streaming()
    assert sb.fit("x", "y", data=path).params["slope"] == approx(np.polyfit(x, y, 1)[0])


def test_quoted_line_breaks_never_end_a_part(rng, tmp_path, streaming):
    frame = pd.DataFrame({"x": rng.normal(size=9000), "y": rng.normal(size=9000)})
    frame.rename(columns={"x": "^y$"}).to_csv(tmp_path / "odd.csv", index=False)
    frame.assign(note='1,2\n3,"4"\n').to_csv(path := tmp_path / "t.csv", index=False)
    streaming()
    fit = sb.fit("x", "y", data=path)
    assert fit.inputs.rows == 9000
    assert sb.fit("^y$", "y", data=tmp_path / "odd.csv").params == approx(fit.params)
    assert fit.params["slope"] == approx(np.polyfit(frame.x, frame.y, 1)[0], rel=1e-10)


def test_folders_named_by_key_give_a_column(frame, tmp_path):
    frame.dropna().to_parquet(tmp_path / "t", partition_cols=["g"], index=False)
    got, wanted = (sb.audit(t, "g", columns="a,b,c") for t in (tmp_path / "t", frame))
    assert (got.members, got.sizes) == (wanted.members, wanted.sizes)


@pytest.mark.parametrize("out", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize("kind", ["parquet", "txt"])
def test_out_streams_the_same_file(frame, kind, out, tmp_path, streaming, cli):
    path = write(frame, kind, tmp_path)
    command = "audit", path, "--by", "g", "--columns", "a,b,c", "--out"
    assert cli(*command, f"whole.{out}").status == 0
    streaming()
    assert cli(*command, f"parts.{out}").status == 0
    read = {
        "csv": lambda name: pl.Series(Path(name).read_text().split("\n")),
        "parquet": pl.read_parquet,
        "xlsx": pl.read_excel,
    }[out]
    assert read(f"parts.{out}").equals(read(f"whole.{out}")) and len(read(f"parts.{out}")) >= ROWS


def damage(path, how):
    raw = path.read_bytes()
    middle = raw.index(b"\n", len(raw) // 2) + 1 if path.suffix == ".csv" else len(raw) // 2
    path.write_bytes(
        {
            "cut": raw[: middle + 25],
            "holed": raw[:middle] + bytes(60_000) + raw[middle + 60_000 :],
            "text": raw[:middle] + b"oops" + raw[middle:],
            "wide": raw[:middle] + b"1," + raw[middle:],
            "inf": raw[:middle] + b"inf" + raw[raw.find(b",", middle) :],
        }[how]
    )
    return raw[:middle].count(b"\n") + 1


@pytest.mark.parametrize(
    ("kind", "how", "message"),
    [
        ("parquet", "cut", "not a whole .parquet"),
        ("parquet", "holed", "not a whole .parquet"),
        ("csv", "cut", "cut short"),
        ("csv", "text", "in line {} of table.csv"),
        ("csv", "wide", "Line {} of table.csv has more fields"),
        ("csv", "inf", "infinite in line {}"),
    ],
)
def test_a_damaged_file_is_named_and_nothing_is_written(
    frame, kind, how, message, tmp_path, streaming, cli
):
    line = damage(path := write(frame, kind, tmp_path), how)
    streaming()
    run = cli("fit", path, "-x", "a", "-y", "y", "--out", "out.csv")
    assert run.status == 2 and message.format(line) in run.err
    assert list(tmp_path.iterdir()) == [path]


def test_text_in_a_streamed_parquet_file_heeds_the_options(tmp_path, streaming):
    columns = {"day": ["01/02/2024", "02/02/2024", "03/02/2024"], "y": ["1.000", "2.000", "3.000"]}
    pl.DataFrame(columns).write_parquet(path := tmp_path / "t.parquet")
    streaming()
    fit = sb.fit("day", "y", data=sb.read(path, decimal=",", dates="dmy"))
    assert fit.params["slope"] == approx(1000)


def test_a_changed_file_is_not_read_again(frame, tmp_path, streaming):
    path = write(frame, "parquet", tmp_path)
    streaming()
    fit = sb.fit("a", "y", data=path)
    frame[::-1].to_parquet(path)
    with pytest.raises(sb.DataError, match="has changed"):
        _ = fit.residuals


def test_files_of_another_table_are_refused(frame, tmp_path, cli):
    folder = write(frame, "csvs", tmp_path)
    assert "input folder" in cli("fit", folder, "--out", folder / "out.csv").err
    (folder / "results.csv.gz").write_bytes(gzip.compress(b"k,v\n1,2\n3,5\n"))
    assert "results.csv.gz has the columns 'k', 'v'" in cli("fit", folder).err


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
@pytest.mark.parametrize(
    "output", ["--out o.csv", "--out o.parquet", "--out o.xlsx", "--report o.html", "--plot o.png"]
)
def test_a_disk_that_fills_leaves_the_old_output(frame, tmp_path, cli, streaming, output):
    import resource

    path, (flag, name) = write(frame, "parquet", tmp_path), output.split()
    streaming()
    command = "fit", path, "-x", "a", "-y", "y", flag, name
    assert cli(*command).status == 0
    Path(name).write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        run = cli(*command)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert run.status == 2 and f"Cannot write {name!r}: {os.strerror(errno.EFBIG)}" in run.err
    assert sorted(p.name for p in tmp_path.iterdir()) == [name, path.name]
    assert Path(name).read_text() == "old"
