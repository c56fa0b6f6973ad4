"""The commands that draw a line between data."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import senbiki as sb
from senbiki.cli import options as opt
from senbiki.cli.commands import with_flags_of

if TYPE_CHECKING:
    from senbiki.core.results.base import Result
    from senbiki.tables.table import Table


def _testing(
    alpha: opt.Alpha = 0.05,
    seed: opt.Seed = 0,
    columns: opt.Columns = None,
    ignore: opt.Ignore = None,
) -> None: ...


def _grouping(batch: opt.Batch = None, use_rep: opt.UseRep = None) -> None: ...


def _judging(
    external: opt.External = False, criterion: opt.Criterion = "valley", score: opt.Score = "linear"
) -> None: ...


@with_flags_of(_judging, _grouping, _testing)
def split(
    table: "Table",
    by: opt.By,
    groups: Annotated[
        str | None, Option(metavar="A,B", help="The two labels to compare; A scores positive.")
    ] = None,
    **flags: Any,
) -> "Result":
    """Say whether a valley separates two groups."""
    return sb.split(table, by, groups=groups, **flags)


@with_flags_of(_judging, _grouping, _testing)
def audit(table: "Table", by: opt.By, **flags: Any) -> "Result":
    """Merge labelled groups until valleys separate those that are left."""
    return sb.audit(table, by, **flags)


@with_flags_of(_grouping, _testing)
def cluster(
    table: "Table",
    compare: Annotated[
        bool, Option("--compare", help="Also count the groups by BIC and other criteria.")
    ] = False,
    most: Annotated[
        int | None, Option(metavar="N", help="The most groups that those criteria try.")
    ] = None,
    **flags: Any,
) -> "Result":
    """Find the groups that valleys separate, if there are any."""
    if most is not None and not compare:
        raise sb.DataError("--most limits only the rival criteria. Add --compare, or leave it out.")
    return sb.compare_criteria(table, most=most, **flags) if compare else sb.cluster(table, **flags)


@with_flags_of(_testing)
def modes(
    table: "Table",
    x: Annotated[str | None, Option("-x", "--x", metavar="COL", help="The column.")] = None,
    **flags: Any,
) -> "Result":
    """Count and place the peaks of one column."""
    return sb.modes(x, data=table, **flags)
