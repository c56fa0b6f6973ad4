import csv
import runpy
import sys

import numpy as np
import pytest
from conftest import ROOT

import senbiki as sb

PAPER = ROOT / "examples" / "paper.py"


def test_the_paper_script_runs_without_the_published_table(monkeypatch, capsys, tmp_path):
    flags = ["--draws", "10", "--figures", str(tmp_path), "--table2", str(tmp_path / "absent")]
    monkeypatch.setattr(sys, "argv", [str(PAPER), *flags])
    runpy.run_path(str(PAPER), run_name="__main__")
    printed = capsys.readouterr().out
    assert all(f"Table {n}" in printed for n in (1, 2, 3, 4)) and "154.507, 6.6773" in printed
    assert sorted(path.name for path in tmp_path.iterdir()) == ["figure1.png", "figure2.png"]


def test_table_2_is_reproduced(shared, rng):
    draws = 200
    mixture_draws = runpy.run_path(str(PAPER))["mixture_draws"]
    with (shared / "paper" / "table2.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            row = {name: float(value) for name, value in row.items()}
            samples = mixture_draws(rng, row["share"], row["distance"], int(row["n"]), draws)
            means = np.mean([sb.biaverage(x) for x in samples], axis=0)
            for mean, end in zip(means, ("low", "high"), strict=True):
                allowed = 0.01 + 4 * row[f"sd_{end}"] / np.sqrt(draws)
                assert mean == pytest.approx(row[end], abs=allowed), row


def test_the_cells_example(monkeypatch, capsys, tmp_path):
    scanpy = pytest.importorskip("scanpy")
    monkeypatch.setattr(sys, "argv", ["cells.py", str(tmp_path)])
    runpy.run_path(str(ROOT / "examples" / "cells.py"))
    assert "The 11 labels make 5 groups" in capsys.readouterr().out
    obs = scanpy.read_h5ad(tmp_path / "cells.h5ad").obs
    assert obs.real[obs.bulk_labels == "CD4+/CD25 T Reg"].nunique() == 1
