"""The command `learn`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import senbiki as sb
from senbiki.cli import options as opt

if TYPE_CHECKING:
    from senbiki.core.results.base import Result
    from senbiki.tables.table import Table


def learn(
    table: "Table",
    case: Annotated[str, Option(metavar="COL", help="Which case each candidate belongs to.")],
    chosen: Annotated[str, Option(metavar="COL", help="1 for the candidate chosen, else 0.")],
    subject: Annotated[
        str | None, Option(metavar="COL", help="Who chose: a person or game.")
    ] = None,
    available: Annotated[str | None, Option(metavar="COL", help="0 if it was not offered.")] = None,
    loss: Annotated[str, Option(metavar="NAME", help="softmax or bonanza.")] = "softmax",
    penalty: Annotated[str | None, Option(metavar="NAME", help="ridge or lasso.")] = None,
    strength: Annotated[float | None, Option(help="Of the penalty; else cross-validated.")] = None,
    derive: opt.Derive = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the weights as JSON.")] = None,
    seed: opt.Seed = 0,
    columns: opt.Columns = None,
    ignore: opt.Ignore = None,
) -> "Result":
    """Learn weights that score each chosen candidate above the others."""
    result = sb.learn(
        columns,
        case,
        chosen,
        data=table,
        ignore=ignore,
        subject=subject,
        available=available,
        loss=loss,
        penalty=penalty,
        strength=strength,
        seed=seed,
    )
    estimates = tuple(map(result.derive, derive or ()))
    if save:
        result.save(save)
    return replace(result, estimates=estimates)
