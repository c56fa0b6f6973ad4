"""Opening a file or a folder as a table."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from senbiki.core.errors import DataError, NoRows, require_choice
from senbiki.tables.io.dataset import in_parts, reading
from senbiki.tables.io.sources import as_table
from senbiki.tables.parse.dates import DATE_ORDERS
from senbiki.tables.passes.loading import loaded
from senbiki.tables.passes.partitions import Portion, Request
from senbiki.tables.table import Table

# Longer text is read in parts: its numbers may take four times its bytes.
LONG_TEXT = 64 * 2**20

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".pq", ".parq")
_ONLY_WHOLE = (*_WORKBOOKS, ".npy", ".h5ad")
_IN_A_FOLDER = re.compile(r"(?i)\.(?:parquet|pq|parq|(?:csv|tsv|part)(?:\.gz)?)$")


def read(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    scheduler: Any = None,
) -> Table:
    """Read text, a workbook, Parquet, npy, h5ad, or a folder of files; "-" is standard input.

    Every verb takes a path as `data=`. Call this only for a file that reads two ways:
    `sheet` names a workbook's sheet, `header` says whether the first row holds names,
    `decimal` is "." or ",", `dates` is "dmy", "mdy" or "ymd", and `encoding` names a codec.
    Or call it with a `scheduler`, a Dask client or address, whose workers then read the file.
    """
    decimal = decimal and require_choice("decimal mark", decimal, (".", ","))
    dates = dates and require_choice("order of dates", dates, DATE_ORDERS)
    opener = _Opener(sheet, header, decimal, dates, encoding)
    file = Path(path).expanduser()
    piped, suffix = str(path) == "-", file.suffix.lower()
    if scheduler is not None and (piped or suffix in _ONLY_WHOLE):
        raise DataError("Workers read only CSV and Parquet files. Leave the scheduler out.")
    if piped:
        return opener.of_bytes(sys.stdin.buffer.read(), "standard input", "")
    with reading(file):
        if scheduler is None and not (file.is_dir() or _is_long(file)):
            return opener.whole(file)
        files = _files_in(file) if file.is_dir() else [file]
    table = in_parts(file, files, opener.portions, scheduler)
    assert table.parts is not None
    small = sum(f.stat().st_size for f in files) <= LONG_TEXT
    return loaded(table) if small and table.parts.fits_in_memory(len(table.columns)) else table


def _is_long(file: Path) -> bool:
    suffix = file.suffix.lower()
    if suffix in _PARQUET:
        from senbiki.tables.io.parquet import is_long

        return is_long(file)
    return suffix not in (*_ONLY_WHOLE, ".gz") and file.stat().st_size > LONG_TEXT


def _files_in(folder: Path) -> list[Path]:
    """In the order of their names, with part-9 before part-10."""
    files = [
        file
        for file in folder.rglob("*")
        if _IN_A_FOLDER.search(file.name) and file.is_file()
        if not any(name.startswith((".", "_")) for name in file.relative_to(folder).parts)
    ]
    if not files:
        raise DataError(
            f"The folder {str(folder)!r} holds no CSV or Parquet file. Give a file of data."
        )
    return sorted(files, key=lambda file: re.sub("[0-9]+", lambda n: n[0].zfill(20), str(file)))


@dataclass(frozen=True, slots=True)
class _Opener:
    sheet: str | None
    header: bool | None
    decimal: str | None
    dates: str | None
    encoding: str | None

    def whole(self, file: Path) -> Table:
        suffix = file.suffix.lower()
        if suffix in _PARQUET:
            from senbiki.tables.io.parquet import read_parquet

            return replace(read_parquet(file), decimal=self.decimal, dates=self.dates)
        if suffix == ".h5ad":
            from senbiki.tables.io.h5ad import read_h5ad

            return read_h5ad(file)
        return self.of_bytes(_contents(file), file.name, suffix)

    def of_bytes(self, raw: bytes, source: str, suffix: str) -> Table:
        if not raw or raw.isspace():
            raise DataError(f"There are no data in {source}: it is empty. Check how it was made.")
        if suffix in _WORKBOOKS:
            from senbiki.tables.io.workbook import read_workbook

            table = read_workbook(raw, source, self.header, self.sheet)
        elif suffix == ".npy":
            table = _read_npy(raw, source)
        else:
            from senbiki.tables.io.text import read_text

            table = read_text(raw, source, self.header, self.encoding)
        return replace(table, source=source, decimal=self.decimal, dates=self.dates)

    def portions(self, file: Path) -> list[Portion]:
        suffix, size = file.suffix.lower(), file.stat().st_size
        if suffix in _PARQUET:
            from senbiki.tables.io.parquet import parquet_portions

            return [
                replace(portion, blocks=partial(self._with_options, portion.blocks))
                for portion in parquet_portions(file)
            ]
        from senbiki.tables.io.long_text import STRETCH_BYTES, text_portions

        blank = Table({}, file.name, decimal=self.decimal, dates=self.dates)
        cuttable = suffix != ".gz" and size > STRETCH_BYTES
        portions = text_portions(file, blank, self.header, self.encoding) if cuttable else None
        if portions is None:
            try:
                table = self.whole(file)
            except NoRows:  # as an empty partition leaves
                return []
            blocks = partial(self._as_one_block, file)
            portions = [Portion(blocks, list(table.columns), len(table), exact=True)]
        return portions

    def _with_options(
        self, blocks: Callable[[Request], Iterator[Table]], request: Request
    ) -> Iterator[Table]:
        return (replace(block, decimal=self.decimal, dates=self.dates) for block in blocks(request))

    def _as_one_block(self, file: Path, _: Request) -> Iterator[Table]:
        yield self.whole(file)


def _contents(file: Path) -> bytes:
    raw = file.read_bytes()
    try:
        return gzip.decompress(raw) if file.suffix.lower() == ".gz" else raw
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"Cannot read {file.name!r}: {error}. Write it again.") from error


def _read_npy(raw: bytes, source: str) -> Table:
    try:
        return as_table(np.lib.format.read_array(io.BytesIO(raw), allow_pickle=False))
    except DataError:
        raise
    except Exception as error:  # NumPy meets damage with errors of many kinds
        raise DataError(
            f"{source} is not a whole .npy file of plain values. Write it again."
        ) from error
