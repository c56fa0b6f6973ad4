"""Every verb and option, through Python and the command line, small and large, beside its peer.

Set ONLY to a pattern to run only the races whose names match it.
"""

import os
import re
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from pathlib import Path

import numpy as np
import polars as pl
from harness import duration, run, seconds, table
from races import RACES

import senbiki as sb

SENBIKI = str(Path(sys.executable).with_name("senbiki"))
READING = (
    "import numpy as np, pandas as pd; t = pd.read_csv('table.csv'); "
    "globals().update({name: t[name].to_numpy() for name in t}); "
    "X = np.ascontiguousarray(t.filter(regex='^f'))"
)


def _chosen():
    return [race for race in RACES if re.search(os.environ.get("ONLY", ""), race.name)]


def _cell(ours, theirs):
    return duration(ours) + (f" ({float(f'{theirs / ours:.2g}'):g}×)" if theirs else "")


def _in_python(race, columns, effort):
    X = np.column_stack([v for name, v in columns.items() if name[0] == "f"] or [columns["x"]])
    names = {"sb": sb, "np": np, "X": X, **columns}

    def timed(call):
        code = compile(call, race.name, "exec")
        first = seconds(lambda: exec(code, names), 0)
        return min(first, seconds(lambda: exec(code, names), effort / 2)) if first < 20 else first

    if race.peer:
        exec(race.peer[1], names)
    return _cell(timed(race.call), race.peer and timed(race.peer[2]))


def _process(*arguments, budget=0.0, **options):
    return seconds(
        lambda: subprocess.run(arguments, check=True, capture_output=True, **options), budget
    )


def _as_commands(race, columns, effort):
    pl.DataFrame(columns).write_csv("table.csv", float_precision=6)
    verb, *flags = race.command.split()
    ours = min(_process(SENBIKI, verb, "table.csv", *flags) for _ in range(2))
    script = race.peer and "\n".join([READING, *race.peer[1:]])
    return _cell(ours, script and _process(sys.executable, "-c", script, budget=1.5 * effort))


def _races(title, timer, takes_part, seed, effort):
    warnings.simplefilter("ignore")
    rows = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for race in filter(takes_part, _chosen()):
            cells = [
                timer(race, race.make(np.random.default_rng(seed), *size), effort)
                for size in race.sizes
            ]
            sizes = ["×".join(f"{n:,}" for n in size[:2]) for size in race.sizes]
            rows.append(
                [
                    race.name,
                    race.peer[0] if race.peer else "",
                    sizes[0],
                    cells[0],
                    sizes[1],
                    cells[1],
                ]
            )
    table(title, ["work", "peer", "small", "time", "large", "time"], rows)


def python(seed, effort):
    _races("In Python, warm", _in_python, lambda race: race.call, seed, effort)


def commands(seed, effort):
    _races("Whole commands", _as_commands, lambda race: race.command, seed, effort)


def start(seed, effort):
    """Start-up, and each command's first run, whose kernels are compiled from nothing."""
    small = str(Path(__file__).parent.parent / "examples" / "data" / "faithful.csv")
    calls = {
        "import senbiki": (sys.executable, "-c", "import senbiki"),
        "senbiki --help": (SENBIKI, "--help"),
        "senbiki fit, on a small file": (SENBIKI, "fit", small),
        "import statsmodels.api": (sys.executable, "-c", "import statsmodels.api"),
    }
    times = [[name, duration(_process(*call, budget=5 * effort))] for name, call in calls.items()]
    table("Start-up", ["process", "time"], times)
    firsts = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for race in filter(lambda race: race.command, _chosen()):
            pl.DataFrame(race.make(np.random.default_rng(seed), *race.sizes[0])).write_csv("t.csv")
            verb, *flags = race.command.split()
            fresh = os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}
            cold, warm = (_process(SENBIKI, verb, "t.csv", *flags, env=fresh) for _ in range(2))
            firsts[race.name] = cold - warm
    slowest = sorted(firsts.items(), key=lambda item: -item[1])
    table(
        "Compiling, on a first run", ["work", "time"], [[n, duration(abs(t))] for n, t in slowest]
    )


if __name__ == "__main__":
    run(__doc__, {"python": python, "commands": commands, "start": start})
