"""Whatever a formula, a table or saved weights hold, only a result or a DataError comes out.

Each test also has a floor of successes, well below what it reaches, so that refusing everything
fails. Set FUZZ to a larger number of runs for a longer search.
"""

import io
import json
import os
import random
import re
from collections import Counter
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

import senbiki as sb
from senbiki.api.saving import save_rows
from senbiki.core.formula.parser import FUNCTIONS

RUNS = int(os.environ.get("FUZZ", 150))

_TOKENS = """x y a b c pi e 0 1 2 1e308 1e999 1e-320 .5 ( ) + - * / ^ ** , ` = ² _ 温 [ ] np.
\0 \ufffd \\"""
WORDS = [*_TOKENS.split(), *(f"{name}(" for name in FUNCTIONS), " ", "__import__('os')"]
_ODD_CELLS = """1 -2.5 1,5 1.234,5 1e400 9007199254740993 nan inf NA - "" " # ` sep=; Total (mm)
a ^a.*$ * 温度 2024-01-31 31/02/2024 1:30 99999999:00 0001-01-01 =1+1 ٣ ² True"""
CELLS = [*_ODD_CELLS.split(), "", " ", "\n", "\r", "\t", ";", ",", "|", "\0", "\ufeff", "9" * 400]
_ODD_NUMBERS = [-1, 0, 2, 1e308, 10**400]
ODD_VALUES = [None, True, *_ODD_NUMBERS, "", "a", [], {}, [[]], [1], ["a"], {"a": 1}, [None]]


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


def test_formulas():
    table = {"x": np.arange(9.0), "y": np.sqrt(np.arange(9.0)) + 1}
    line, successes = sb.fit(data=table), Counter()
    for seed in range(RUNS):
        rng = random.Random(seed)
        text = "".join(rng.choices(WORDS, k=rng.randint(0, 9))) if seed % 2 else grown(rng, 3)
        for role in ("model", "y", "weights"):
            with suppress(sb.DataError):
                shown(sb.fit(**{"x": "x", "y": "y", "data": table, role: text}))
                successes[role] += 1
        with suppress(sb.DataError):
            repr(line.derive(re.sub(r"\bx\b", "slope", text)))
            successes["derive"] += 1
    assert all(successes[role] >= RUNS // 50 for role in ("model", "y", "weights", "derive"))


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
        np.save(file, np.rec.fromarrays(frame[1:].to_numpy(str).T, names=list("xyghijklmnopq")))
    else:
        frame[1:].rename(columns=dict(enumerate("xyghijklmnopq"))).to_parquet(file)
    return file.getvalue()


VERBS = {
    "fit": lambda t: sb.fit(y="y", data=t),
    "levels": lambda t: sb.fit("g", "y", data=t),
    "audit": lambda t: sb.audit(t, "g"),
    "modes": lambda t: sb.modes("x", data=t),
}


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(("suffix", "share"), [("csv", 2), ("xlsx", 8), ("parquet", 8), ("npy", 8)])
def test_tables(suffix, share, streamed, tmp_path, streaming):
    path, files, successes = tmp_path / f"table.{suffix}", RUNS // share, Counter()
    if streamed:
        streaming(segment=40)
    for seed in range(files):
        rng = random.Random(f"{suffix} {streamed} {seed}")
        raw = as_file(rng, spoiled_table(rng), suffix)
        path.write_bytes(spoiled_bytes(rng, raw) if rng.random() < 0.3 else raw)
        for verb in VERBS.values():
            with suppress(sb.DataError):
                table = sb.read(path)
                successes["read"] += 1
                shown(result := verb(table))
                out = tmp_path / f"out.{rng.choice(['csv', 'xlsx', 'parquet'])}"
                save_rows(table, [result], None, out)
                successes["saved"] += 1
    calls = files * len(VERBS)
    assert successes["read"] >= calls // 4 and successes["saved"] >= calls // 16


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


def test_saved_weights(tmp_path):
    path, original = tmp_path / "weights.json", ROOT / "tests" / "data" / "weights-version-1.json"
    raw, successes = original.read_bytes(), 0
    rows = {
        found["column"]: found["levels"][:1] for found in json.loads(raw)["indicators"].values()
    }
    for seed in range(4 * RUNS):
        rng = random.Random(seed)
        spoiled = json.dumps(spoiled_json(rng, json.loads(raw))).encode()
        path.write_bytes(spoiled if rng.random() < 0.8 else spoiled_bytes(rng, raw))
        with suppress(sb.DataError):
            shown(loaded := sb.load(path))
            loaded.score(dict.fromkeys(loaded.names, (1.0,)) | rows)
            loaded.save(path)
            successes += 1
    assert successes >= RUNS // 4
