"""AnnData objects and h5ad files: the cells' annotations as a table, and their coordinates."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from senbiki.core.errors import DataError, require_extra
from senbiki.core.phrases import quoted
from senbiki.tables.io.sources import open_table
from senbiki.tables.table import Table, distinct_names, folded, require_few_columns

IN_MEMORY = "the cells' obs"

# With no more variables than this, scanpy builds its graph on X itself.
_FEW_VARIABLES = 50
_MOST_DENSE_CELLS = 500_000_000


def table_of_cells(cells: Any, source: str = IN_MEMORY) -> Table:
    name = distinct_names([*map(str, cells.obs.columns), cells.obs.index.name or "cell"])[-1]
    named = {name: cells.obs.index.to_series(), **dict(cells.obs.items())}
    return replace(open_table(named), source=source, cells=cells)


def read_h5ad(file: Path) -> Table:
    anndata = require_extra("anndata", "anndata", "Reading an h5ad file")
    file.open("rb").close()  # so that a missing file is not taken for a damaged one
    try:
        cells = anndata.read_h5ad(file, backed="r")
    except (OSError, KeyError, AttributeError, TypeError, ValueError) as error:
        raise DataError(f"{file.name} is not a whole .h5ad file. Write it again.") from error
    return table_of_cells(cells, file.name)


def write_h5ad(cells: Any, key: str, path: Path) -> None:
    """A copy of the file that `cells` came from, with their present `obs` and `uns[key]`."""
    import h5py
    from anndata.io import write_elem

    shutil.copyfile(cells.filename, path)
    with h5py.File(path, "r+") as copy:
        write_elem(copy, "obs", cells.obs)
        if key in cells.uns:
            write_elem(copy.require_group("uns"), key, cells.uns[key])


def representation(cells: Any, use_rep: str | None) -> tuple[str, NDArray[Any], list[str], str]:
    """Its key, the coordinates, a name for each column, and a note that says which they are."""
    width, why = None, ""
    if use_rep is None:
        use_rep, width, why = _default(cells)
    known = {folded(key): key for key in (*cells.obsm, "X")}
    key = (
        use_rep
        if use_rep in known.values()
        else known.get(folded(use_rep)) or known.get(f"x_{folded(use_rep)}")
    )
    if key is None or (values := cells.X if key == "X" else cells.obsm[key]) is None:
        raise DataError(
            f"The cells have no representation {use_rep!r}. Choose one of {quoted(known.values())} "
            "with --use-rep (in Python, use_rep=), or work out their principal components first."
        )
    require_few_columns(values.shape[1])
    if values.shape[0] * values.shape[1] > _MOST_DENSE_CELLS:
        raise DataError(f"{key!r} is too large to use whole. Use its principal components.")
    values = values[:] if key == "X" else values
    matrix = np.asarray(values.toarray() if hasattr(values, "toarray") else values)[:, :width]
    names = [f"{key}_{j + 1}" for j in range(matrix.shape[1])]
    names = distinct_names(list(map(str, cells.var_names)))[:width] if key == "X" else names
    return key, matrix, names, f"Used the representation {key!r}, with {len(names):,} columns{why}."


def _default(cells: Any) -> tuple[str, int | None, str]:
    graph = cells.uns.get("neighbors", {}).get("params")
    if graph is None:
        return "X_pca", None, ""
    why, components = ", on which the neighbour graph was built", graph.get("n_pcs")
    width = None if components is None else int(np.ravel(components)[0])
    if graph.get("use_rep") is not None:
        key = str(np.ravel(graph["use_rep"])[0])
        return key, None if key == "X" else width or None, why
    few = cells.n_vars <= _FEW_VARIABLES and cells.X is not None
    if width == 0 or (few and ("connectivities" in cells.obsp or "X_pca" not in cells.obsm)):
        return "X", None, why
    return "X_pca", width, why
