import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from senbiki.cli.app import main
from senbiki.tables.io import files, parquet
from senbiki.tables.io.text import segments
from senbiki.tables.passes import partitions

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples" / "data"


@pytest.fixture
def rng():
    return np.random.default_rng(20190301)


@pytest.fixture
def shared():
    """Reference data whose terms do not allow a copy in this repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data in ../shared/data are absent")
    return folder


@pytest.fixture
def iris():
    return pd.read_csv(EXAMPLES / "iris.csv")


@pytest.fixture
def banknotes():
    return pd.read_csv(EXAMPLES / "banknote.csv")


@pytest.fixture
def streaming(monkeypatch):
    """Call it, and from then on even a small file is streamed, in many partitions."""

    def start(segment=50_000):
        monkeypatch.setattr(partitions, "MOST_BYTES_IN_MEMORY", 0)
        monkeypatch.setattr(files, "LONG_TEXT_BYTES", 0)
        monkeypatch.setattr(segments, "SEGMENT_BYTES", segment)
        monkeypatch.setattr(segments, "_FOOTER_BYTES", segment // 2)
        monkeypatch.setattr(parquet, "_FRAGMENT_BYTES", 100_000)

    return start


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["senbiki", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code, *capsys.readouterr())

    return run
