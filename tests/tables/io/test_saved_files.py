"""Each way that people save a table gives, through every command, what the clean file gives."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

COMMANDS = [
    "fit -x Day -y Größe",
    "correlate -x Mass -y Größe",
    "split --by Site --columns Größe,Mass",
    "audit --by Site --columns Größe,Mass",
    "cluster --columns Größe,Mass",
    "modes -x Größe",
    "learn --case Case --chosen Won --columns Größe,Mass",
]
NUMBERED = {"Day": 1, "Größe": 2, "Mass": 3, "Site": 4, "Case": 5, "Won": 6}


@pytest.fixture
def frame(rng):
    i = np.arange(60)
    return pd.DataFrame(
        {
            "Day": pd.date_range("2024-01-03", periods=60),
            "Größe": (rng.normal(1500, 90, 60) + 900 * (i % 2)).round(2),
            "Mass": rng.normal(0, 3, 60).round(2),
            "Site": np.array(["north", "south"])[i % 2],
            "Case": i // 3,
            "Won": (i % 3 == rng.integers(3, size=20)[i // 3]) * 1,
        }
    )


def text(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def workbook(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Measured in spring"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="Data", index=False, startrow=4, startcol=2)


SAVED = {
    "semicolons": lambda t: text(t, sep=";", decimal=",").encode(),
    "quoted": lambda t: text(t, quoting=1).encode(),
    "sep line": lambda t: f"sep=;\n{text(t, sep=';')}".encode(),
    "title": lambda t: f"Spring survey\n# by scale 2\n\n{text(t)}".encode(),
    "units": lambda t: text(t).replace("\n", "\n,mm,kg,,,\n", 1).encode(),
    "no header": lambda t: text(t, header=False).encode(),
    "empty rows": lambda t: text(t).replace("\n", ",,\n\n").encode(),
    "lower case": lambda t: text(t.rename(columns=str.lower)).encode(),
    "dotted dates": lambda t: text(t, date_format="%d.%m.%Y").encode(),
    "worded dates": lambda t: text(t, date_format="%b %d, %Y").encode(),
    "UTF-16": lambda t: text(t, sep="\t").encode("utf-16"),
    "Windows-1252": lambda t: text(t).encode("cp1252"),
    "Shift-JIS": lambda t: text(t).replace("Größe", "身長").encode("cp932"),
    "workbook": None,
}


def figures(value):
    if isinstance(value, dict | list):
        return [
            n
            for item in (value.values() if isinstance(value, dict) else value)
            for n in figures(item)
        ]
    return [value] if isinstance(value, int | float) else []


@pytest.mark.parametrize("way", SAVED)
def test_every_command(cli, frame, way):
    Path("clean.csv").write_text(text(frame), "utf-8")
    path = Path("saved.csv" if SAVED[way] else "saved.xlsx")
    path.write_bytes(SAVED[way](frame)) if SAVED[way] else workbook(frame, path)
    for command in COMMANDS:
        wanted = cli(*command.split(), "clean.csv", "--json").json
        if way == "no header":
            command = re.sub("|".join(NUMBERED), lambda name: f"column{NUMBERED[name[0]]}", command)
        command = command.replace("Größe", "身長") if way == "Shift-JIS" else command
        assert figures(cli(*command.split(), path, "--json").json) == figures(wanted), command
