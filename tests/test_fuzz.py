"""Whatever a formula, a table or saved weights hold, only a result or a DataError comes out.

Set FUZZ to a number of runs for a longer search.
"""

import io
import json
import os
import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

import senbiki as sb
from senbiki.api.saving import save_rows
from senbiki.core.formula.parser import FUNCTIONS

RUNS = int(os.environ.get("FUZZ", 150))

WORDS = [
    *[
        "x",
        "y",
        "a",
        "b",
        "c",
        "pi",
        "e",
        "0",
        "1",
        "2",
        "1e308",
        "1e999",
        "1e-320",
        ".5",
        "(",
        ")",
        "+",
        "-",
        "*",
        "/",
        "^",
        "**",
        ",",
        "`",
        "=",
        "²",
        "_",
        "温",
        "[",
        "]",
        "np.",
        "\x00",
        "�",
        "\\",
    ],
    *(f"{name}(" for name in FUNCTIONS),
    " ",
    "__import__('os')",
]
CELLS = [
    *[
        r"1",
        r"-2.5",
        r"1,5",
        r"1.234,5",
        r"1e400",
        r"9007199254740993",
        r"nan",
        r"inf",
        r"NA",
        r"-",
        r'""',
        r'"',
        r"#",
        r"`",
        r"sep=;",
        r"Total",
        r"(mm)",
        r"a",
        r"^a.*$",
        r"*",
        r"温度",
        r"2024-01-31",
        r"31/02/2024",
        r"1:30",
        r"99999999:00",
        r"0001-01-01",
        r"=1+1",
        r"٣",
        r"²",
        r"True",
    ],
    *["", " ", "\n", "\r", "\t", ";", ",", "|", "\0", "\ufeff", "9" * 400],
]
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    2,
    1e308,
    10**400,
    "",
    "a",
    [],
    {},
    [[]],
    [1],
    ["a"],
    {"a": 1},
    [None],
]


def shown(result):
    return repr(result), result._repr_html_(), json.dumps(result.to_dict(True), allow_nan=False)


def grown(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(["x", "x", "a", "b", "0", "2", "1e308", "pi"])
    name, (left, right) = (
        rng.choice([*FUNCTIONS, *"+-*/^" * 6]),
        (grown(rng, depth - 1) for _ in "lr"),
    )
    if name in FUNCTIONS:
        return f"{name}({left}, {right})" if name in ("min", "max", "power") else f"{name}({left})"
    return f"({left} {name} {right})"


@pytest.mark.parametrize("seed", range(RUNS // 10))
def test_formulas(seed):
    rng, table = random.Random(seed), {"x": np.arange(9.0), "y": np.sqrt(np.arange(9.0)) + 1}
    line = sb.fit(data=table)
    for _ in range(10):
        text = (
            "".join(rng.choices(WORDS, k=rng.randint(0, 9)))
            if rng.random() < 0.5
            else grown(rng, 3)
        )
        for role in ("model", "y", "weights"):
            with suppress(sb.DataError):
                shown(sb.fit(**{"x": "x", "y": "y", "data": table, role: text}))
        with suppress(sb.DataError):
            repr(line.derive(text.replace("x", "slope")))


def spoiled_table(rng):
    rows = [
        ["x", "y", "g"],
        *([str(i), f"{rng.gauss(i, 1):.2f}", "ab"[i % 2]] for i in range(rng.choice([1, 3, 12]))),
    ]
    for _ in range(rng.randint(1, 6)):
        row, cell = rng.choice(rows), rng.choice(CELLS)
        match rng.randrange(5):
            case 0:
                rows.insert(rng.randint(0, len(rows)), rng.choices(CELLS, k=rng.randint(1, 4)))
            case 1:
                rows = [[*own[:-1], cell] if own is not rows[0] else own for own in rows]
            case 2:
                row.append(cell)
            case _:
                row[rng.randrange(len(row))] = cell
    return rows


def spoiled_bytes(rng, raw):
    place = rng.randrange(len(raw))
    return rng.choice([raw[:place], raw[:place] + rng.randbytes(3) + raw[place + 3 :]])


def as_file(rng, rows, suffix):
    if suffix == "csv":
        text = "\n".join(map(rng.choice(",;\t |").join, rows))
        return text.encode(rng.choice(["utf-8"] * 5 + ["utf-16", "cp932", "cp1252"]), "replace")
    frame, file = (
        pd.DataFrame(rows).map(lambda c: c and "".join(filter(str.isprintable, c))),
        io.BytesIO(),
    )
    if suffix == "xlsx":
        frame.to_excel(file, header=False, index=False, engine="xlsxwriter")
    elif suffix == "npy":
        np.save(file, frame.to_numpy(str))
    else:
        frame[1:].rename(columns=dict(enumerate("xyghijklmnopq"))).to_parquet(file)
    return file.getvalue()


@pytest.mark.parametrize("seed", range(RUNS))
def test_tables(seed, tmp_path, streaming):
    rng = random.Random(seed)
    suffix = rng.choice(["csv"] * 6 + ["xlsx", "parquet", "npy"])
    raw = as_file(rng, spoiled_table(rng), suffix)
    path = tmp_path / f"table.{suffix}"
    path.write_bytes(
        spoiled_bytes(rng, raw) if rng.random() < (0.2 if suffix == "csv" else 0.5) else raw
    )
    if rng.random() < 0.3:
        streaming(stretch=40)
    for verb in (
        lambda t: sb.fit(y="y", data=t),
        lambda t: sb.fit("g", "y", data=t),
        lambda t: sb.audit(t, "g"),
        lambda t: sb.modes("x", data=t),
    ):
        with suppress(sb.DataError):
            shown(result := verb(table := sb.read(path)))
            save_rows(
                table, [result], None, tmp_path / f"out.{rng.choice(['csv', 'xlsx', 'parquet'])}"
            )


def spoiled_json(rng, value):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice(ODD_VALUES)
    key, copy = (
        rng.choice(list(value) if isinstance(value, dict) else range(len(value))),
        value.copy(),
    )
    copy[key] = spoiled_json(rng, value[key])
    if rng.random() < 0.1:
        del copy[key]
    return copy


@pytest.mark.parametrize("seed", range(RUNS // 10))
def test_saved_weights(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "weights.json"
    raw = (ROOT / "tests" / "data" / "weights-version-1.json").read_bytes()
    columns = sb.load(ROOT / "tests" / "data" / "weights-version-1.json").indicators.values()
    rows = {found.column: list(found.levels[:1]) for found in columns}
    for _ in range(40):
        spoiled = json.dumps(spoiled_json(rng, json.loads(raw))).encode()
        path.write_bytes(spoiled if rng.random() < 0.8 else spoiled_bytes(rng, raw))
        with suppress(sb.DataError):
            shown(loaded := sb.load(path))
            loaded.score(dict.fromkeys(loaded.names, (1.0,)) | rows)
            loaded.save(path)
