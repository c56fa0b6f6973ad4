"""Opening a file or a folder as a table."""

import gzip
import io
import re
import sys
import zlib
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from senbiki.core.errors import DataError, NoRows, require_choice
from senbiki.tables.io.dataset import Fragment, open_dataset, reading
from senbiki.tables.io.frames import from_memory
from senbiki.tables.io.h5ad import read_h5ad
from senbiki.tables.io.text.options import ReadOptions
from senbiki.tables.parse.dates import DATE_ORDERS
from senbiki.tables.passes.loading import loaded
from senbiki.tables.table import Table

# Longer text is read in segments, as its numbers may take four times its bytes.
LONG_TEXT_BYTES = 64 * 2**20

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".pq", ".parq")
_ONLY_WHOLE = (*_WORKBOOKS, ".npy", ".h5ad", ".fcs")
_IN_A_FOLDER = re.compile(r"(?i)\.(?:parquet|pq|parq|(?:csv|tsv|part)(?:\.gz)?)$")


def read(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    multiline: bool | None = None,
    summaries: bool | None = None,
    scheduler: Any = None,
) -> Table:
    r"""Open a table with options. Every verb also takes a plain path, and reads it without them.

    Parameters
    ----------
    path : str or path-like
        Text, a workbook, Parquet, npy, h5ad, FCS, a folder of CSV or Parquet, or "-" for stdin.
    sheet : str, optional
        The name of a workbook's sheet, or the number of a data set in an FCS file.
    header : bool, optional
        Whether a text file or a sheet has a row of names. By default, that is guessed.
    decimal : {".", ","}, optional
        The decimal mark of numbers that are written as text.
    dates : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year in dates such as 01/02/03.
    encoding : str, optional
        The codec of a text file. By default, it is guessed.
    multiline : bool, optional
        Whether a quote that closes on a later line makes one cell. By default, the lines decide.
    summaries : bool, optional
        With False, rows that look like totals or means of those above are kept as data.
    scheduler : Dask client, cluster or address, optional
        Its workers then read the CSV or Parquet files.

    Returns
    -------
    Table
        An opaque table, to pass to a verb in place of the path.

    Examples
    --------
    >>> import pathlib, tempfile, senbiki as sb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "run.csv")).write_text("x;y\n1;2,000\n2;4,500\n")
    ...     round(sb.fit(data=sb.read(path, decimal=",")).params["slope"], 6)
    2.5
    """
    decimal = None if decimal is None else require_choice("decimal mark", decimal, (".", ","))
    dates = None if dates is None else require_choice("order of dates", dates, DATE_ORDERS)
    if not isinstance(header, bool | np.bool_ | None):
        raise DataError(f"header is {header!r}. Give True or False: its row is found for you.")
    header, multiline, summaries = (
        v if v is None else bool(v) for v in (header, multiline, summaries)
    )
    reader = _Reader(ReadOptions(sheet, header, decimal, encoding, multiline, summaries))
    options: dict[str, Any] = {"decimal": decimal, "dates": dates}
    file, piped = Path(path).expanduser(), str(path) == "-"
    if scheduler is not None and (piped or file.suffix.lower() in _ONLY_WHOLE):
        raise DataError("Workers read only CSV and Parquet files. Leave the scheduler out.")
    with reading(file):
        files = _files_in(file) if (folder := not piped and file.is_dir()) else [file]
        reader.require_options_apply({own.suffix.lower() for own in files})
        if piped:
            return replace(reader.of_bytes(sys.stdin.buffer.read(), "standard input"), **options)
        if scheduler is None and not (folder or _is_long(file)):
            return replace(reader.whole(file), **options)
    table = open_dataset(file, files, reader.fragments, scheduler, **options)
    small = sum(f.stat().st_size for f in files) <= LONG_TEXT_BYTES
    return loaded(table) if small and table.partitions.fits_in_memory(len(table.columns)) else table


def _is_long(file: Path) -> bool:
    suffix = file.suffix.lower()
    if suffix in _PARQUET:
        from senbiki.tables.io.parquet import is_long

        return is_long(file)
    return suffix not in (*_ONLY_WHOLE, ".gz") and file.stat().st_size > LONG_TEXT_BYTES


def _files_in(folder: Path) -> list[Path]:
    """Return the data files in natural order, with part-9 before part-10."""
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
class _Reader:
    options: ReadOptions

    def require_options_apply(self, suffixes: set[str]) -> None:
        text, book = suffixes - {*_ONLY_WHOLE, *_PARQUET}, suffixes & {*_WORKBOOKS}
        files = {"sheet": book | (suffixes & {".fcs"}), "encoding": text, "multiline": text}
        for name, applies in (files | dict.fromkeys(["header", "summaries"], text | book)).items():
            if getattr(self.options, name) is not None and not applies:
                raise DataError(f"This kind of file has no {name} to choose. Leave the option out.")

    def whole(self, file: Path) -> Table:
        suffix = file.suffix.lower()
        if suffix in _PARQUET:
            from senbiki.tables.io.parquet import read_parquet

            return read_parquet(file)
        if suffix == ".h5ad":
            return read_h5ad(file)
        return self.of_bytes(_contents(file), file.name, suffix)

    def of_bytes(self, raw: bytes, source: str, suffix: str = "") -> Table:
        if not raw or raw.isspace():
            raise DataError(f"There are no data in {source}: it is empty. Check how it was made.")
        if suffix in _WORKBOOKS:
            from senbiki.tables.io.workbook import read_workbook

            return read_workbook(raw, source, self.options)
        if suffix == ".fcs":
            from senbiki.tables.io.fcs import read_fcs

            return read_fcs(raw, source, self.options.sheet)
        if suffix == ".npy":
            return replace(_read_npy(raw, source), source=source)
        from senbiki.tables.io.text.dialect import read_text

        return read_text(raw, source, self.options)

    def fragments(self, file: Path) -> list[Fragment]:
        suffix, size = file.suffix.lower(), file.stat().st_size
        if suffix in _PARQUET:
            from senbiki.tables.io.parquet import parquet_fragments

            return parquet_fragments(file)
        from senbiki.tables.io.text.segments import SEGMENT_BYTES, text_fragments

        splittable = suffix != ".gz" and size > SEGMENT_BYTES
        if splittable and (found := text_fragments(file, self.options)):
            return found
        try:
            table = self.whole(file)
        except NoRows:  # an empty partition is written as a file with only a header
            return []
        return [Fragment(lambda _: iter([self.whole(file)]), list(table.columns), len(table), True)]


def _contents(file: Path) -> bytes:
    raw = file.read_bytes()
    try:
        return gzip.decompress(raw) if file.suffix.lower() == ".gz" else raw
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"Cannot read {file.name!r}: {error}. Write it again.") from error


def _read_npy(raw: bytes, source: str) -> Table:
    try:
        array = np.lib.format.read_array(io.BytesIO(raw), allow_pickle=False)
        for column in [array[name] for name in array.dtype.names or ()] or [array]:
            if column.dtype.kind == "U":  # the cast to "T" refuses what is not Unicode
                column.astype(column.dtype.newbyteorder("=")).astype("T")
        return from_memory(array)
    except DataError:
        raise
    except Exception as error:  # NumPy meets damage with errors of many kinds
        raise DataError(
            f"{source} is not a whole .npy file of plain values. Write it again."
        ) from error
