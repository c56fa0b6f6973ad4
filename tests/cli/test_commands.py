import subprocess
import sys
from pathlib import Path

import fastexcel
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import EXAMPLES
from pytest import approx

import senbiki as sb

LINE = "time,volts,err\n0,0,0.1\n1,2,0.1\n2,4.5,1\n3,6,1\n"
BANKNOTES, IRIS, FAITHFUL = (EXAMPLES / f"{name}.csv" for name in ("banknote", "iris", "faithful"))
COMMANDS = {
    "fit": ("fit", FAITHFUL),
    "split": ("split", BANKNOTES, "--by", "label"),
    "audit": ("audit", IRIS, "--by", "label"),
    "modes": ("modes", FAITHFUL, "-x", "waiting"),
    "demo": ("demo",),
}


def test_fit_leads_with_the_rounded_answer(cli):
    Path("run.csv").write_text(LINE)
    run = cli("fit", "run.csv", "--ignore", "err")
    assert run.out.startswith("volts = (2.05 ± 0.13) × time + (0.05 ± 0.25)\n")
    assert cli("fit", "run.csv", "--sigma", "err", "--json").json["params"]["slope"] == approx(
        2.012668
    )
    by_number = cli("fit", "run.csv", "-x", "time", "-y", "volts", "--sigma", "10", "--json")
    assert by_number.json["stderr"]["slope"] == approx(4.472136)


def test_correlate(cli):
    assert cli("correlate", FAITHFUL, "--json").json["r"] == approx(0.9008112)
    assert "single rows" in cli("correlate", FAITHFUL, "--out", "rows.csv").err


def test_out_keeps_legacy_text_odd_names_and_long_integers(cli):
    Path("run.csv").write_bytes("温度,^y.*$,*\n0,0,甲\n1,2,乙\n2,5,丙\n".encode("cp932"))
    assert cli("fit", "run.csv", "--out", "rows.csv").status == 0
    assert Path("rows.csv").read_text("utf-8").startswith("\ufeff温度,^y.*$,*,residual\n0,0,甲,")
    pl.DataFrame({"x": [0, 1, 2], "y": [0, 2, 5], "id": [2**60 + 1] * 3}).write_parquet("t.parquet")
    assert cli("fit", "t.parquet", "--ignore", "id", "--out", "rows.xlsx").status == 0
    assert pl.read_excel("rows.xlsx")["id"][0] == str(2**60 + 1)


def test_json_is_what_python_gives(cli):
    flags = "--groups virginica,versicolor --external --alpha 0.1 --seed 4 --score quadratic"
    expected = sb.split(
        IRIS,
        "label",
        groups=("virginica", "versicolor"),
        external=True,
        alpha=0.1,
        seed=4,
        score="quadratic",
        columns=["Petal.Length", "Petal.Width"],
    )
    columns = ("--columns", "petal.length, petal.width")
    assert (
        cli("split", IRIS, "--by", "label", *flags.split(), *columns, "--json").json
        == expected.to_dict()
    )
    assert cli(*COMMANDS["audit"], "--criterion", "ui1", "--json").json["k"] == 3
    assert "labels" not in cli(*COMMANDS["audit"], "--json").json


@pytest.mark.parametrize("command", ["split", "audit", "modes", "demo"])
def test_the_terminal_draws_a_histogram(cli, command):
    run = cli(*COMMANDS[command])
    assert (run.status, run.err) == (0, "") and "██" in run.out


@pytest.mark.parametrize(
    ("command", "added"),
    [
        ("fit", ["residual"]),
        ("split", ["score"]),
        ("audit", ["group"]),
        ("modes", ["peak"]),
        ("demo", ["residual", "score"]),
    ],
)
def test_every_command_has_every_output(cli, command, added):
    assert cli(*COMMANDS[command], "--json", "--out", "rows.csv", "--plot", "picture.png").json
    assert list(pd.read_csv("rows.csv").columns[-len(added) :]) == added
    assert Path("picture.png").read_bytes().startswith(b"\x89PNG")
    assert sorted(path.name for path in Path().iterdir()) == ["picture.png", "rows.csv"]


AWKWARD = "code;x;y;residual\n007;0;0,00;=1+1\n008;1;2;-a\n009;;5;@b\n010;2;4,50;-1\n011;3;6;ok\n"


def test_out_keeps_the_users_cells_and_disarms_formulas(cli):
    Path("run.csv").write_text(AWKWARD)
    assert cli("fit", "run.csv", "-x", "x", "-y", "y", "--out", "rows.csv").status == 0
    rows = [line.split(";") for line in Path("rows.csv").read_text().splitlines()]
    assert rows[0] == ["code", "x", "y", "residual", "residual_2"]
    assert [row[:3] for row in rows] == [line.split(";")[:3] for line in AWKWARD.splitlines()]
    assert [row[3] for row in rows[1:]] == ["'=1+1", "'-a", "'@b", "-1", "ok"]
    residuals = [float(row[4].replace(",", ".") or "nan") for row in rows[1:]]
    assert residuals == approx([-0.05, -0.1, np.nan, 0.35, -0.2], nan_ok=True)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("rows.xlsx", lambda path: fastexcel.read_excel(path).load_sheet(0).to_polars()),
        ("rows.parquet", pl.read_parquet),
    ],
)
def test_out_keeps_text_as_text_and_numbers_as_numbers(cli, name, read):
    Path("run.csv").write_text(AWKWARD)
    assert cli("fit", "run.csv", "-x", "x", "-y", "y", "--out", name).status == 0
    assert read(name).row(3)[:4] == ("010", 2, 4.5, "-1")
    assert read(name)["residual"][0] == "=1+1"


def test_the_input_is_never_overwritten(cli):
    Path("run.csv").write_text(LINE)
    Path("link.csv").symlink_to("run.csv")
    for name in ("run.csv", "./run.csv", "link.csv"):
        run = cli("fit", "run.csv", "--sigma", "err", "--out", name)
        assert run.status == 2 and "is the input file" in run.err
    assert Path("run.csv").read_text() == LINE


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        ("fit absent.csv", LINE, "no file 'absent.csv'"),
        ("fit run.csv/x", LINE, "Cannot read"),
        ("fit run.csv -x time -y vlots", LINE, "Did you mean 'volts'?"),
        ("fit run.csv", "x,y\n0,1\n1,abc\n2,3\n", "'y' holds the text 'abc' in data row 2"),
        ("audit run.csv --by g", "a,b,g\n0,1,p\n1,?!,q\n2,3,p\n7,4,q\n", "'b' holds the text '?!'"),
        ("fit run.csv", "x,y\n0.1,1\n0.1,2\n0.1,3\n", "'x' does not vary"),
        ("split run.csv --by g", "x,g\n1.5,a\n2,a\n4,a\n", "needs two groups"),
        ("modes run.csv", LINE, "Choose one with -x"),
        ("fit run.csv --plot fit.doc", LINE, ".png"),
        ("fit run.csv --out nowhere/rows.csv", LINE, "needs the folder"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(cli, arguments, text, message):
    Path("run.csv").write_text(text)
    run = cli(*arguments.split())
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err


def test_a_real_process_reads_standard_input():
    command = [sys.executable, "-m", "senbiki", "fit", "-", "--sigma", "err"]
    done = subprocess.run(command, input=LINE.encode(), capture_output=True, check=True)
    assert b"2.01" in done.stdout and not done.stderr


def test_importing_loads_nothing_heavy():
    code = "import sys, senbiki; print(*{'numpy', 'numba', 'polars'} & set(sys.modules))"
    assert not subprocess.check_output([sys.executable, "-c", code]).strip()
    assert all(getattr(sb, name) for name in sb.__all__)
