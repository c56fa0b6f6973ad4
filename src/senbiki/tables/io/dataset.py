"""Several files, or the portions of one, as a single table in parts."""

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
from senbiki.tables.passes.partitions import Part, Parts, Portion, Request
from senbiki.tables.table import Table, folded

_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


@contextmanager
def reading(file: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise DataError(f"There is no file {str(file)!r}. Check its name and folder.") from None
    except OSError as error:
        cause = error.strerror or error
        raise DataError(f"Cannot read {str(file)!r}: {cause}. Give a file of data.") from error


@dataclass(frozen=True, slots=True)
class _Member:
    """One portion of a file. `keys` are the columns that its folders' names give: year=2024.

    `spelled` maps the table's names to the file's own.
    """

    file: Path
    portion: Portion
    keys: dict[str, str | None]
    spelled: dict[str, str]

    def blocks(self, request: Request) -> Iterator[Table]:
        spelled = self.spelled
        names = [*spelled, *self.keys] if request.names is None else request.names
        own = (
            None
            if request.names is None
            else tuple(spelled[name] for name in names if name in spelled)
        )
        numbers = frozenset(spelled[name] for name in request.numbers if name in spelled)
        with reading(self.file):
            for block in self.portion.blocks(Request(own, numbers)):
                keys = {
                    name: pl.repeat(key, len(block), dtype=pl.String, eager=True)
                    for name, key in self.keys.items()
                    if name in names
                }
                columns = {n: keys[n] if n in keys else block.columns[spelled[n]] for n in names}
                original = block.original if request.names is None else None
                if original is not None:
                    cells = {name: original.get_column(own) for name, own in spelled.items()}
                    original = pl.DataFrame(cells | keys)
                yield replace(block, columns=columns or block.columns, original=original)


def in_parts(
    path: Path, files: list[Path], portions_of: Callable[[Path], list[Portion]], scheduler: Any
) -> Table:
    runner = None
    if scheduler is not None:
        from senbiki.tables.passes.workers import runner_on

        runner = runner_on(scheduler)
    stamps = _stamps(files)
    members: list[_Member] = []
    for file in files:
        with reading(file):
            if not (portions := portions_of(file.absolute())):
                continue
        own = portions[0].names
        keys = {name: key for name, key in _keys(path, file).items() if name not in own}
        spelled = _spelled(members[0], file, own, keys) if members else {name: name for name in own}
        members += [_Member(file.absolute(), portion, keys, spelled) for portion in portions]

    def open_parts(request: Request) -> list[Part]:
        if _stamps(list(stamps)) != stamps:
            raise DataError(f"{path.name} has changed since it was first read. Run this again.")
        return [partial(member.blocks, request) for member in members]

    portions = [member.portion for member in members]
    parts = Parts(
        open_parts, tuple(p.rows for p in portions), all(p.exact for p in portions), runner
    )
    if (head := next(parts.blocks_here(), None)) is None:
        raise DataError(f"There are no rows in {path.name}. Give some data.")
    notes = (f"Read {len(files):,} files, in the order of their names.",) * (len(files) > 1)
    return replace(head, source=path.absolute().name, notes=notes + head.notes, parts=parts)


def _stamps(files: list[Path]) -> dict[Path, tuple[int, int]]:
    stamps = {}
    for file in files:
        with reading(file):
            status = file.stat()
        stamps[file.absolute()] = status.st_size, status.st_mtime_ns
    return stamps


def _keys(folder: Path, file: Path) -> dict[str, str | None]:
    pairs = [
        unquote(name).split("=", 1) for name in file.relative_to(folder).parts[:-1] if "=" in name
    ]
    return {name: None if key == _NO_KEY else key for name, key in pairs}


def _spelled(first: _Member, file: Path, own: list[str], keys: dict[str, Any]) -> dict[str, str]:
    alike = {folded(name): name for name in own}
    spelled = {name: name if name in own else alike.get(folded(name), "") for name in first.spelled}
    if sorted(spelled.values()) != sorted(own) or list(keys) != list(first.keys):
        raise DataError(
            f"{file.name} has the columns {quoted([*own, *keys])}, but {first.file.name} has "
            f"{quoted([*first.spelled, *first.keys])}. Keep only one table's files in the folder."
        )
    return spelled
