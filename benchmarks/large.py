"""A 4 GB Parquet file, streamed and on Dask, beside loading it whole. Needs Linux and 12 GB."""

import json
import logging
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from harness import duration, run, table

import senbiki as sb

WIDTH, ROWS, RARE = 50, 10_000_000, 1000
VERBS = {
    "audit": lambda data: sb.audit(data, "label"),
    "fit": lambda data: sb.fit(y="x0", data=data, ignore="label"),
}
FOLDER = tempfile.TemporaryDirectory()


@cache
def sorted_file(seed, effort, compression):
    """Ten groups, each cut in three, and a rare one; a row group for each."""
    rng, path, writer = (
        np.random.default_rng(seed),
        Path(FOLDER.name) / f"{compression}.parquet",
        None,
    )
    size = int(ROWS * effort) // 10
    for g, rows in enumerate([size] * 5 + [RARE] + [size] * 4 + [size - RARE]):
        X = rng.normal(size=(WIDTH, rows))
        labels = 3 * g + ((X[0] > 0).astype(int) + (X[1] > 0.5)) * (rows > RARE)
        X += rng.normal(0, 1.2, (WIDTH, 1))
        part = pa.table({f"x{j}": X[j] for j in range(WIDTH)} | {"label": labels})
        writer = writer or pq.ParquetWriter(path, part.schema, compression=compression)
        writer.write_table(part)
    writer.close()
    return path


class Passes(logging.Handler):
    count = 0

    def emit(self, record):
        self.count += record.getMessage().startswith("Read part 1 of")


def measured(verb, data):
    logger, passes, began = logging.getLogger("senbiki"), Passes(), time.perf_counter()
    logger.addHandler(passes)
    logger.setLevel(logging.INFO)
    found = VERBS[verb](data()).to_dict()
    logger.removeHandler(passes)
    answer = found.get("sizes") or list(found["params"].values())
    return {"seconds": time.perf_counter() - began, "passes": passes.count, "answer": answer}


def peak_bytes():
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.split("VmHWM:")[1].split()[0])


def alone(verb, path, whole):
    """In a process of its own, so that the peak of resident memory is this work's."""
    import polars as pl

    found = measured(verb, lambda: pl.read_parquet(path) if whole else path)
    read = psutil.Process().io_counters().read_chars
    print(json.dumps(found | {"peak": peak_bytes(), "read": read}))


def agreement(verb, got, wanted):
    if verb == "audit":
        alike = "the same" if got == wanted else "OTHER"
        return f"{alike} {len(got)} groups, the least of {got[-1]:,} rows"
    gap = np.abs(np.divide(got, wanted) - 1).max()
    return f"{-np.log10(gap):.1f} digits" if gap else "every digit"


def files(seed, effort):
    rows = []
    for compression in ("snappy", "zstd"):
        path = sorted_file(seed, effort, compression)
        for verb in VERBS:
            calls = (
                f"import large; large.alone({verb!r}, {str(path)!r}, {whole})"
                for whole in (True, False)
            )
            whole, parts = (
                json.loads(
                    subprocess.check_output([sys.executable, "-c", call], cwd=Path(__file__).parent)
                )
                for call in calls
            )
            rows.append(
                [
                    f"{verb}, {compression} ({path.stat().st_size / 1e9:.1f} GB)",
                    f"{duration(parts['seconds'])}, {parts['peak'] / 1e6:,.0f} MB",
                    f"{duration(whole['seconds'])}, {whole['peak'] / 1e6:,.0f} MB",
                    f"{parts['seconds'] / whole['seconds']:.2f}",
                    f"{parts['passes']}, {parts['read'] / 1e9:.1f} GB",
                    agreement(verb, parts["answer"], whole["answer"]),
                ]
            )
    table(
        "Streamed",
        ["work", "streamed", "loaded whole", "time ratio", "passes, read", "agreement"],
        rows,
    )


def workers(seed, effort):
    from distributed import Client, LocalCluster

    def sent():
        return psutil.net_io_counters(pernic=True)["lo"].bytes_sent

    path, rows = sorted_file(seed, effort, "snappy"), []
    for verb in VERBS:
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with (
            LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
            Client(cluster) as client,
        ):
            before = sent()
            found = measured(verb, lambda client=client: sb.read(path, scheduler=client))
            moved, peak = sent() - before, max(client.run(peak_bytes).values())
        wanted = measured(verb, lambda: path)["answer"]
        figures = (
            duration(found["seconds"]),
            found["passes"],
            f"{moved / 1e6:,.1f} MB",
            f"{peak / 1e6:,.0f} MB",
        )
        rows.append([verb, *figures, agreement(verb, found["answer"], wanted)])
    table(
        "On two workers",
        ["work", "time", "passes", "network", "a worker's peak", "agreement"],
        rows,
    )


if __name__ == "__main__":
    run(__doc__, {"files": files, "workers": workers})
