"""The command as a process: start-up, the first run, Ctrl-C, and refusals under a cap."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest
from conftest import EXAMPLES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and limits")

SENBIKI = [sys.executable, "-m", "senbiki"]


def test_help_loads_no_heavy_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *SENBIKI[1:], "fit", "--help"],
        capture_output=True,
        text=True,
    )
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "--sigma" in run.stdout and "typer" in loaded
    assert not loaded & {"numpy", "polars", "numba", "scipy", "matplotlib"}


def test_only_the_first_run_compiles_and_it_says_so(tmp_path):
    command = [*SENBIKI, "split", EXAMPLES / "banknote.csv", "--by", "label"]
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run(command, capture_output=True, text=True, env=fresh) for _ in "12"
    )
    assert first.stderr.count("Compiling") == 1 and second.stderr == ""
    assert first.stdout == second.stdout != ""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_write_and_leaves_the_old_file(rng, tmp_path, number):
    frame = pl.DataFrame(rng.normal(size=(1_000_000, 2)), ["x", "y"])
    frame.write_parquet(tmp_path / "t.parquet")
    (tmp_path / "out.csv").write_text("old")
    command = [*SENBIKI, "fit", "t.parquet", "--out", "out.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not list(tmp_path.glob(".*.csv")):
            assert process.poll() is None
            time.sleep(0.001)
        process.send_signal(number)
        assert process.wait(10) == 128 + number
        assert "Traceback" not in process.stderr.read()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "t.parquet"]
    assert (tmp_path / "out.csv").read_text() == "old"


PAST_A_LIMIT = {
    "20,000": "sb.cluster('wide.csv')",
    "limit is 20,000": "sb.audit(np.zeros((3, 500_000)), [0, 1, 0])",
    "more than 1,000": "sb.audit(x, x)",
    "more than 100,000": "sb.fit(x, x, by=x)",
    "limit is 2,000": "sb.fit(np.zeros((5, 19_000)), x[:5])",
    "to 30": "sb.fit(x, x, degree=10**9)",
    "5,000 characters": "sb.fit(x, x, model='a*x' + '+x' * 10**7)",
    "50 deep": "sb.fit(x, x, model='(' * 2000 + 'a*x' + ')' * 2000)",
    "200": "sb.fit(x, x, model='x+' + '+'.join(f'a{i}' for i in range(900)))",
    "search is 30": "sb.fit(x, x, model='+'.join(f'exp(a{i}*x)' for i in range(99)))",
    "to 100": "sb.principal_points(x, 10**6)",
}
UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import numpy as np, senbiki as sb
x = np.arange(1e6)
for call in sys.argv[1:]:
    try:
        print(type(eval(call)))
    except sb.DataError as error:
        print(error)
"""


def test_past_a_limit_the_refusal_needs_little_memory_or_time(tmp_path):
    row = ",".join(np.arange(300_000).astype(str))
    (tmp_path / "wide.csv").write_text(f"{row}\n" * 5)
    command = [sys.executable, "-c", UNDER_A_CAP, *PAST_A_LIMIT.values()]
    few_threads = os.environ | {"OPENBLAS_NUM_THREADS": "2", "POLARS_MAX_THREADS": "2"}
    said = subprocess.check_output(command, cwd=tmp_path, text=True, env=few_threads).splitlines()
    for words, message in zip(PAST_A_LIMIT, said, strict=True):
        assert words in message
