"""A multi-file data set: the fragments of one or more files as a single partitioned table."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted
from senbiki.tables.fork import require_polars
from senbiki.tables.io.frames import UNNAMED_INDEX
from senbiki.tables.passes.partitions import PartitionedTable, Partitions, Request
from senbiki.tables.passes.workers import runner_on
from senbiki.tables.table import Table, folded, require_rows

_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Turn the system's errors about `file` into a DataError."""
    require_polars()
    try:
        yield
    except FileNotFoundError:
        raise DataError(f"There is no file {str(file)!r}. Check its name and folder.") from None
    except OSError as error:
        cause = error.strerror or error
        raise DataError(f"Cannot read {str(file)!r}: {cause}. Give a file of data.") from error


def file_stamp(file: Path) -> tuple[int, int]:
    """Return a file's size and modification time, which show whether it has changed."""
    with reading(file):
        status = file.stat()
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True, slots=True)
class Fragment:
    """The rows of a file that make one partition. Their count is an estimate unless `exact`."""

    blocks: Callable[[Request], Iterator[Table]]
    names: list[str]
    rows: int
    exact: bool


@dataclass(frozen=True, slots=True)
class _AlignedFragment:
    """A fragment whose columns are read under the data set's names, and with its `options`.

    `spelled` maps those names to the file's own. `keys` are the columns that its folders' names
    give, as in Hive's year=2024.
    """

    file: Path
    fragment: Fragment
    keys: dict[str, str | None]
    spelled: dict[str, str]
    options: dict[str, Any]

    def blocks(self, request: Request) -> Iterator[Table]:
        spelled, everything = self.spelled, request.names is None
        names = [*spelled, *self.keys] if request.names is None else request.names
        own = tuple(spelled[name] for name in names if name in spelled)
        numbers = frozenset(spelled[name] for name in request.numbers if name in spelled)
        with reading(self.file):
            for block in self.fragment.blocks(Request(None if everything else own, numbers)):
                keys = {
                    name: pl.repeat(key, len(block), dtype=pl.String, eager=True)
                    for name, key in self.keys.items()
                    if name in names
                }
                columns = {n: keys[n] if n in keys else block.columns[spelled[n]] for n in names}
                original = block.original if everything else None
                if isinstance(original, pl.DataFrame):
                    cells = {name: original.get_column(own) for name, own in spelled.items()}
                    original = pl.DataFrame(cells | keys)
                elif original is not None:
                    original = original.select(list(spelled.values()))
                    for name, key in keys.items():
                        original = original.append_column(name, key.to_arrow())
                block = replace(block, columns=columns or block.columns, original=original)
                yield replace(block, **self.options)


def open_dataset(
    path: Path,
    files: list[Path],
    fragments_of: Callable[[Path], list[Fragment]],
    scheduler: Any,
    **options: Any,
) -> PartitionedTable:
    """Open the `files` at `path` as one table. `options` are fields that every block gets."""
    runner = None if scheduler is None else runner_on(scheduler)
    stamps = {file.absolute(): file_stamp(file) for file in files}
    found = {}
    for file in files:
        with reading(file):
            if fragments := fragments_of(file.absolute()):
                found[file] = fragments
    # pandas stores an index only if it is not a plain count, so some files may lack it.
    uses = Counter(name for fragments in found.values() for name in fragments[0].names)
    stray = {name for name in uses if uses[name] < len(found) and UNNAMED_INDEX.fullmatch(name)}
    aligned: list[_AlignedFragment] = []
    for file, fragments in found.items():
        own = [name for name in fragments[0].names if name not in stray]
        keys = {name: key for name, key in _hive_keys(path, file).items() if name not in own}
        spelled = _match_columns(aligned[0], file, own, keys) if aligned else {n: n for n in own}
        aligned += [_AlignedFragment(file.absolute(), f, keys, spelled, options) for f in fragments]

    def open_partitions(request: Request) -> list[Callable[[], Iterator[Table]]]:
        if any(file_stamp(file) != stamp for file, stamp in stamps.items()):
            raise DataError(f"{path.name} has changed since it was first read. Run this again.")
        return [partial(one.blocks, request) for one in aligned]

    lengths = tuple(one.fragment.rows for one in aligned)
    exact = all(one.fragment.exact for one in aligned)
    partitions = Partitions(open_partitions, lengths, exact, runner)
    head = next(partitions.local_blocks(), Table({}))
    require_rows(len(head), path.name)
    notes = (f"Read {len(files):,} files, in the order of their names.",) * (len(files) > 1)
    head = replace(head, source=path.absolute().name, notes=notes + head.notes)
    return PartitionedTable(**head.fields(), partitions=partitions)


def _hive_keys(folder: Path, file: Path) -> dict[str, str | None]:
    folders = file.relative_to(folder).parts[:-1]
    pairs = [unquote(name).split("=", 1) for name in folders if "=" in name]
    return {name: None if key == _NO_KEY else key for name, key in pairs}


def _match_columns(
    first: _AlignedFragment, file: Path, own: list[str], keys: dict[str, Any]
) -> dict[str, str]:
    alike = {folded(name): name for name in own}
    spelled = {name: name if name in own else alike.get(folded(name), "") for name in first.spelled}
    if sorted(spelled.values()) != sorted(own) or list(keys) != list(first.keys):
        raise DataError(
            f"{file.name} has the columns {quoted([*own, *keys])}, but {first.file.name} has "
            f"{quoted([*first.spelled, *first.keys])}. Keep only one table's files in the folder."
        )
    return spelled
