"""Forked workers, narrow encodings, and numba switched off."""

import ast
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES

import senbiki as sb

FAITHFUL = str(EXAMPLES / "faithful.csv")

FORKING = """
import multiprocessing, sys
import pandas, polars

path, frame = sys.argv[1], pandas.read_csv(sys.argv[1])
frame.insert(0, "kind", ["a", "b"] * 136)

def work(what):
    import senbiki as sb
    if what == "array":
        return sb.cluster(frame.iloc[:, 1:].to_numpy(float)).inputs.rows
    data = {"table": table, "file": path, "numbers": frame, "text": frame, "polars": own}[what]
    by = "kind" if what == "text" else None
    try:
        return sb.fit("eruptions", "waiting", data=data, by=by).inputs.rows
    except sb.DataError as error:
        return "spawn" if "spawn" in str(error) else str(error)

def in_pool(*jobs):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(*pool.map_async(work, jobs).get(60))

own = table = None
in_pool("file")
own = polars.read_csv(path)
in_pool("file")
import senbiki
table = senbiki.read(path)
in_pool("file", "table", "text", "polars", "numbers", "array")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_a_forked_worker_works_or_says_to_use_spawn():
    lines = subprocess.check_output([sys.executable, "-c", FORKING, FAITHFUL], text=True)
    assert lines.splitlines() == ["272", "spawn", "spawn spawn spawn spawn 272 272"]


def results():
    rng = np.random.default_rng(0)
    i = np.arange(60)
    x = rng.normal(size=60) + 9 * (i % 2)
    y = rng.normal(size=60) - 2 * x - 5
    chosen = i % 3 == rng.integers(3, size=60)[i // 3]
    line, audit = sb.fit(x, y, sigma=1), sb.audit(np.c_[x, y], i % 4)
    return [
        line,
        line.derive("-slope"),
        sb.fit(x, y, degree=2, by=i % 2),
        sb.fit(i / 20, np.exp(-i / 20) + y / 999, model="a*exp(-x/tau)"),
        sb.correlate(x, y),
        sb.split(np.c_[x, y], i % 2),
        audit,
        sb.cluster(np.c_[x, y]),
        sb.modes(x),
        sb.learn(x, i // 3, chosen),
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "cp932", "ascii"])
def test_results_print_in_any_encoding(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding))
    print(*(found := results()), *found[6].pairs, sep="\n", flush=True)
    text = stream.buffer.getvalue().decode(encoding)
    assert " x - (4." in text.splitlines()[0] and "?" not in text and "\\" not in text


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_commands_print_in_any_encoding(cli, monkeypatch, encoding):
    Path("t.csv").write_text("x,温度\n0,-1\n1,2\n2,3.5\n", "utf-8")
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), encoding, write_through=True))
    assert (cli("fit", "t.csv").status, cli("fit", "t.csv", "-x", "absent").status) == (0, 2)
    out, err = (stream.buffer.getvalue().decode(encoding) for stream in (sys.stdout, sys.stderr))
    assert " x - (0.75" in out and "?" not in out and r"\u6e29\u5ea6" in err


def test_each_symbol_in_a_string_of_the_source_has_a_spelling():
    from senbiki.core.results.charset import SPELL_OUT

    root = Path(sb.__file__).parent
    for file in (f for f in root.rglob("*.py") if not {"tables", "display"} & {*f.parts[-4:]}):
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in set(nodes) - docstrings:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                symbols = "".join(char for char in node.value if not char.isascii())
                assert b"\\" not in symbols.encode("ascii", SPELL_OUT), (file.name, node.value)


def test_every_verb_gives_the_same_without_numba():
    code = "import json, test_environments as t; print(json.dumps([str(r) for r in t.results()]))"
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": paths, "PYTHONUTF8": "1"}
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", code]
    printed = json.loads(subprocess.check_output(command, env=environment))
    assert [text.split("\n")[0] for text in printed] == [str(r).split("\n")[0] for r in results()]
