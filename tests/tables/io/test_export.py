"""What the user gave comes back from --out, and no file is replaced that should not be."""

import csv
import datetime as dt
import os
import re
import stat
import tempfile
from pathlib import Path

import anndata
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import senbiki as sb
from senbiki.core.atomic_write import atomic_write
from senbiki.tables.io.export.rows import write_rows
from senbiki.tables.parse.columns import parsed

FORMATS = ["csv", "tsv", "txt", "xlsx", "parquet"]
ROWS = 6
FIT = ("-x", "x", "-y", "y")
LINE = "x,y\n0,0\n1,2\n2,5\n"

PIECES = [*"=+-@'\",;|/\\ a1é甲(", "+/-", "=1+1", "<r>", "</r>", "_x000D_", "&amp;", "http://a.b"]
words = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join).map(str.strip)
moments = st.datetimes(dt.datetime(1800, 1, 1), dt.datetime(2200, 1, 1))
VALUES = {
    "word": words.filter(lambda word: "1" not in word or "=" in word).filter(bool),
    "code": st.integers(0, 99).map("{:03}".format),
    "float": st.floats(allow_nan=False, allow_subnormal=False),
    "integer": st.integers(-(2**63) + 1, 2**63 - 1),
    "day": moments.map(dt.datetime.date),
    "second": moments.map(lambda moment: moment.replace(microsecond=0)),
    "moment": moments,
    "span": st.timedeltas(dt.timedelta(days=-2), dt.timedelta(days=500)),
    "hours": st.sampled_from([1, 2, 22, 23]).map(lambda hours: dt.timedelta(hours=hours)),
}
tables = st.fixed_dictionaries(
    {
        name: st.tuples(values, *[values | st.none()] * (ROWS - 1)).map(list)
        for name, values in VALUES.items()
    }
)


def values_of(table, name):
    if name in ("word", "code"):
        return table.columns[name].to_list()
    values = parsed(table, name)
    values = values.astype("M8[us]") if values.dtype.kind == "M" else values
    return [None if value != value else value for value in values.tolist()]


@settings(max_examples=25, phases=[Phase.generate])  # shrinking takes minutes
@given(tables, st.lists(st.sampled_from(FORMATS), min_size=3, max_size=3))
def test_any_table_reads_back_equal_through_any_formats(columns, formats):
    wanted = columns | {"day": [d and dt.datetime.combine(d, dt.time()) for d in columns["day"]]}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "given.parquet")
        pl.DataFrame({"x": np.arange(ROWS) ** 0.5} | columns).write_parquet(path)
        table = sb.read(path)
        for step, suffix in enumerate(formats):
            write_rows(
                table,
                {f"new{step}": np.cos(np.arange(ROWS) + 1)},
                path := path.with_name(f"{step}.{suffix}"),
            )
            table = sb.read(path)
            assert {name: values_of(table, name) for name in columns} == wanted, path.name


CELLS = ["+/-", "-/-", "-5%", "=1+1", "'=1+1", "-2+3", "@SUM(A1)", "+cmd|' /C calc'!A0", "'tis"]
CELLS += ["<r><t>a</t></r>"]


@pytest.mark.parametrize("streamed", [False, True])
def test_formulas_are_disarmed_and_read_back(cli, streaming, streamed):
    cells = CELLS * 200
    x = np.arange(len(cells))
    pl.DataFrame({"x": x, "y": x % 7, "=name": cells}).write_parquet("t.parquet")
    assert cli("fit", "t.parquet", *FIT, "--out", "o.xlsx").status == 0
    assert {c.data_type for c in openpyxl.load_workbook("o.xlsx").active["C"]} == {"s"}
    assert sb.read("o.xlsx").columns["=name"].to_list() == cells
    if streamed:
        streaming(segment=10_000)
    for source, out in (("t.parquet", "o.csv"), ("o.csv", "again.csv")):
        assert cli("fit", source, *FIT, "--out", out).status == 0
        written = [row[2] for row in csv.reader(Path(out).read_text().splitlines())]
        assert written[:4] == ["'=name", "+/-", "-/-", "-5%"]
        assert not any(re.match("[=+@-]", cell) for cell in written[4:10])
        assert list(sb.fit("x", "y", by="=name", data=out)) == CELLS


def test_a_workbook_keeps_the_type_of_each_cell(cli):
    day, moment = dt.datetime(2024, 1, 3), dt.datetime(2024, 1, 3, 10, 30)
    rows = [
        ("x", "y", "day", "moment", "due", "reading", "done", "code", "took"),
        (0, 0.1, day, moment, day, 1.5, True, "007", dt.timedelta(hours=1)),
        (1, 2.5, None, day, "pending", "n.d.", False, "120", dt.timedelta(hours=2, seconds=5)),
        (2, 1e-120, day, moment, moment, 3, None, "010", dt.timedelta(hours=66)),
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("t.xlsx")
    for out in ("o.xlsx", "o.parquet"):
        assert cli("fit", "t.xlsx", *FIT, "--out", out).status == 0
    assert [row[:-1] for row in openpyxl.load_workbook("o.xlsx").active.values] == rows
    assert pl.read_parquet("o.parquet").row(0)[:4] == (0, 0.1, day.date(), moment)


def test_text_becomes_dates_and_numbers_only_where_that_is_sure(cli):
    Path("t.csv").write_text(
        "x,y,day,part,zoned,gap\n0,0,31.01.2024,13-01-45,2024-01-01 10:00+02:00,NA\n"
        "1,2,01.02.2024,14-01-45,2024-01-01 11:00+02:00,4\n2,5,,15-01-45,,5\n"
    )
    assert cli("fit", "t.csv", *FIT, "--out", "o.parquet").status == 0
    wanted = (dt.date(2024, 1, 31), "13-01-45", "2024-01-01 10:00+02:00", None)
    assert pl.read_parquet("o.parquet").row(0)[2:6] == wanted


@pytest.mark.parametrize("kind", [str, "category"])
def test_a_cell_too_long_for_a_worksheet_is_refused(cli, kind):
    notes = pd.Series(["a", "b" * 32_768, "c"], dtype=kind)
    pd.DataFrame({"note": notes, "x": [0, 1, 2], "y": [0, 2, 5]}).to_parquet("t.parquet")
    assert "'note' has a cell of 32,768" in cli("fit", "t.parquet", "--out", "o.xlsx").err
    assert not Path("o.xlsx").exists()


def test_annotations_come_back_from_h5ad(cli, rng):
    obs = pd.DataFrame({"x": rng.normal(size=40), "y": rng.normal(size=40)}).rename("c{}".format)
    obs["kind"] = pd.Categorical(["+/-", "=a", None, "b"] * 10)
    obs["count"] = pd.array([2**60 + 1, None] * 20, "Int64")
    obs["note"] = pd.array([None, *map("n{}".format, range(39))], "string")
    with anndata.settings.override(allow_write_nullable_strings=True):
        anndata.AnnData(obs=obs).write_h5ad("t.h5ad")
    for out in ("o.h5ad", "o.parquet", "o.csv"):
        assert cli("cluster", "t.h5ad", "--columns", "x,y", "--out", out).status == 0
        back = sb.read(out)
        assert back.columns["kind"][:4].to_list() == ["+/-", "=a", None, "b"]
        assert parsed(back, "count")[:2].tolist() == [2**60 + 1, None]
    given, saved = (anndata.read_h5ad(name).obs for name in ("t.h5ad", "o.h5ad"))
    pd.testing.assert_frame_equal(saved.drop(columns="group"), given)


def test_a_write_protected_file_is_never_replaced(cli):
    Path("t.csv").write_text("x,y,case,won\n0,0,0,1\n1,2,0,0\n2,5,1,0\n3,5,1,1\n")
    learned = sb.learn("x", "case", "won", data="t.csv")
    names = {"--out": "o.csv", "--plot": "o.png", "--report": "o.html", "--save": "o.json"}
    for flag, name in names.items():
        Path(name).write_text("mine")
        Path(name).chmod(0o444)
        # Before any work: the columns are not even looked for.
        run = cli("learn", "t.csv", "--case", "absent", "--chosen", "won", flag, name)
        assert run.status == 2 and "write-protected" in run.err
    for write in (lambda: learned.save("o.json"), lambda: sb.report(learned, "o.html")):
        with pytest.raises(sb.DataError, match="write-protected"):
            write()
    assert {Path(name).read_text() for name in names.values()} == {"mine"}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "o.csv").touch()
    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, 1234, 1234)
    before = path.stat()
    with atomic_write(path) as draft:
        draft.write_text(LINE)
        assert not draft.stat().st_mode & stat.S_IROTH
    after = path.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (0o100640, before.st_uid, before.st_gid)
    os.mkfifo(pipe := tmp_path / "pipe.html")
    with pytest.raises(sb.DataError, match="not a plain file"), atomic_write(pipe):
        pass
