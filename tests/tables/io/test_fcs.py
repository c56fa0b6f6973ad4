"""FCS files, written here byte by byte, against the standard's own formulas."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import senbiki as sb


def fcs(events, channels, more=False, extra_byte=False, **keywords):
    """Return one data set of FCS 3.1. With `more`, another is to follow it."""
    data, start = events.tobytes(), 2048
    end = start + len(data) - 1 + extra_byte
    text = {"BEGINDATA": start, "ENDDATA": end, "MODE": "L", "NEXTDATA": (end + 1) * more}
    text |= {"BYTEORD": "4,3,2,1" if events.dtype.byteorder == ">" else "1,2,3,4"}
    text |= {"DATATYPE": "F" if events.dtype.kind == "f" else "I"}
    text |= {"PAR": len(channels), "TOT": len(events)}
    for n, name in enumerate(channels, 1):
        text |= {f"P{n}N": name, f"P{n}B": 8 * events.itemsize, f"P{n}E": "0,0", f"P{n}R": 1024}
    body = "/" + "".join(f"${key}/{value}/" for key, value in (text | keywords).items())
    header = "FCS3.1    " + "".join(f"{n:8}" for n in (58, 57 + len(body), start, end, 0, 0))
    return (header + body).ljust(start).encode() + data + b"0" * extra_byte


def test_names_and_scales(cli, rng):
    stored = rng.integers(1024, size=(200, 5)).astype(">u2")
    channels = ["Time", "FSC-H", "FL1-H", "FL2-H", "FL3-H"]
    scales = {"TIMESTEP": 0.01, "P2G": 2, "P3E": "4,0", "P4E": "3,0.1", "P4G": 8}
    names = {"P3S": "CD3", "P4S": "dump", "P5S": "dump"}
    Path("t.fcs").write_bytes(fcs(stored, channels, extra_byte=True, **scales, **names))
    found = cli("cluster", "t.fcs", "--json", "--out", "o.csv").json
    assert found["columns"] == ["FSC-H", "CD3", "dump FL2-H", "dump FL3-H"]
    assert found["left_out"] == {"Time": "time of acquisition"}
    assert "no spillover matrix" in found["notes"][0]
    t, fsc, a, b, c = stored.T.astype(float)
    wanted = np.c_[t / 100, fsc / 2, 10 ** (4 * a / 1024), 0.1 * 10 ** (3 * b / 1024), c]
    assert pd.read_csv("o.csv").to_numpy()[:, :5] == approx(wanted)
    assert sb.fit("time", "fl1-h", data="t.fcs").columns == ("Time", "CD3")
    assert sb.fit(y="FL1-H", data="t.fcs").columns.count("CD3") == 1


@pytest.mark.parametrize(
    ("spillover", "note"),
    [
        ("2,B,A,1,0.03,0.4,1", "was applied"),
        ("2,B,A,1,0,0,1", "is the identity"),
        ("2,B,A", "not applied"),
        ("2,B,C,1,0.03,0.4,1", "not applied"),
        ("2,B,A,1,1,1,1", "not applied"),
    ],
)
def test_compensation(tmp_path, rng, spillover, note):
    a, b = rng.normal(500, 100, (2, 300))
    seen = np.c_[a + 0.03 * b, b + 0.4 * a]
    # Floats are linear, whatever $PnE says.
    (path := tmp_path / "t.fcs").write_bytes(
        fcs(seen.astype("<f4"), "AB", SPILLOVER=spillover, P1E="4,1")
    )
    result = sb.correlate(data=path)
    assert note in result.inputs.notes[0]
    assert result.r == approx(np.corrcoef((a, b) if note == "was applied" else seen.T)[0, 1], 1e-4)


def test_one_of_several_data_sets_must_be_chosen(cli, rng):
    events = rng.normal(size=(50, 2)).astype("<f4")
    Path("t.fcs").write_bytes(fcs(events[:20], "AB", more=True) + fcs(events[20:], "AB"))
    assert "holds 2 data sets" in cli("fit", "t.fcs").err
    assert cli("fit", "t.fcs", "--sheet", "2", "--json").json["rows"] == 30


def test_damage_and_a_missing_extra_get_a_message(cli, rng, monkeypatch):
    events = rng.normal(size=(50, 2)).astype("<f4")
    whole = fcs(events, "AB")
    wrong = [fcs(events, "AB", **bad) for bad in ({"TOT": 51}, {"BYTEORD": "3,4,1,2"}, {"PAR": 4})]
    for raw in (whole[:9], whole[:100], whole[:-1], whole[:-8], b"x,y\n1,2\n", *wrong):
        Path("t.fcs").write_bytes(raw)
        assert "not a whole FCS file" in cli("fit", "t.fcs").err
    monkeypatch.setitem(sys.modules, "flowio", None)
    assert "pip install '.[fcs]'" in cli("fit", "t.fcs").err
