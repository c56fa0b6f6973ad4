"""Writing the user's table again, with what the results say of each row."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from senbiki.core.atomic_write import atomic_write
from senbiki.core.errors import DataError
from senbiki.core.results.base import Result
from senbiki.tables.io.export.rows import write_rows
from senbiki.tables.table import Table, distinct_names


def save_rows(table: Table, results: Sequence[Result], key: str | None, path: Path) -> None:
    """Write the table with each result's per-row columns, of which `key` names the first."""
    added = {name: values for result in results for name, values in result._per_row().items()}
    if not added:
        raise DataError("This result says nothing of single rows. Leave --out out.")
    if key in table.columns:
        raise DataError(f"{table.source} already has a column {key!r}. Give another name.")
    wanted = [key or next(iter(added)), *list(added)[1:]]
    names = distinct_names([*table.columns, *wanted])[len(table.columns) :]
    added = dict(zip(names, added.values(), strict=True))
    if path.suffix.lower() != ".h5ad":
        write_rows(table, added, path)
        return
    from senbiki.api.groups.annotation import annotate
    from senbiki.grouping.audit import Audit
    from senbiki.tables.io.h5ad import write_h5ad

    for name, values in added.items():
        table.cells.obs[name] = np.asarray(values)
    for result in results:
        if isinstance(audit := getattr(result, "groups", result), Audit):
            annotate(table.cells, names[0], audit)
    with atomic_write(path) as temporary:
        write_h5ad(table.cells, names[0], temporary)
