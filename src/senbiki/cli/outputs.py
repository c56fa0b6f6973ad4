"""Where a command's result goes: the terminal, JSON, a table, a picture."""

import json
import os
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import senbiki as sb
from senbiki.core.atomic_write import atomic_write, require_replaceable

if TYPE_CHECKING:
    from senbiki.core.results.base import Result
    from senbiki.tables.table import Table

_TABLE_FORMATS = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")
_PICTURE_FORMATS = (".png", ".svg", ".pdf", ".eps", ".jpg", ".jpeg", ".tif", ".tiff")


@dataclass(frozen=True)
class Outputs:
    """Checked when made, so that a slip in a path costs no work."""

    source: str
    as_json: bool
    rows: Path | None
    picture: Path | None
    report: Path | None
    key_added: str | None = None

    def __post_init__(self) -> None:
        annotated = (".h5ad",) * self.source.lower().endswith(".h5ad")
        self.check("--out", self.rows, _TABLE_FORMATS + annotated)
        self.check("--plot", self.picture, _PICTURE_FORMATS)
        self.check("--report", self.report, (".html", ".htm"))
        if self.key_added is not None and self.rows is None:
            raise sb.DataError("--key-added names a column of the output. Give --out FILE too.")

    def emit(self, result: "Result", table: "Table") -> None:
        self.save(table, result)
        if self.as_json:
            print_json(result.to_dict())
        else:
            print_text(result)

    def save(self, table: "Table", *results: "Result") -> None:
        if self.rows:
            from senbiki.api.saving import save_rows

            save_rows(table, results, self.key_added, self.rows)
        if self.picture:
            with atomic_write(self.picture) as draft:
                sb.plot(*results).savefig(draft)
        if self.report:
            sb.report(results[0], self.report, *results[1:])

    def check(self, flag: str, path: Path | None, formats: Collection[str]) -> None:
        if path is None:
            return
        if self._is_source(path):
            raise sb.DataError(f"{flag} {path} is the input file. Give another name.")
        if (folder := Path(self.source).resolve()).is_dir() and path.resolve().is_relative_to(
            folder
        ):
            raise sb.DataError(f"{flag} {path} lies in the input folder. Give another place.")
        if path.suffix.lower() not in formats:
            raise sb.DataError(f"{flag} cannot write {path}. End it in {', '.join(formats)}.")
        if not path.parent.is_dir():
            raise sb.DataError(f"{flag} needs the folder {path.parent}. Make it first.")
        require_replaceable(path)

    def _is_source(self, path: Path) -> bool:
        try:
            if self.source == "-":
                return os.path.samestat(os.fstat(sys.stdin.fileno()), path.stat())
            return path.samefile(Path(self.source).expanduser())
        except OSError:
            return False


def print_json(data: dict[str, Any]) -> None:
    typer.echo(json.dumps(data, indent=2, allow_nan=False))


def print_text(result: "Result") -> None:
    headline, _, rest = repr(result).partition("\n\n")
    typer.secho(headline, bold=True)
    typer.echo(f"\n{rest}")
