"""AnnData objects and h5ad files: the cells' annotations as a table, and their coordinates."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from senbiki.core.errors import DataError, require_extra
from senbiki.core.phrases import quoted
from senbiki.tables.io.frames import from_memory
from senbiki.tables.table import Table, distinct_names, folded, require_few_columns

IN_MEMORY = "the cells' obs"

# With no more variables than this, scanpy builds its graph on X itself.
_FEW_VARIABLES = 50
_MOST_DENSE_VALUES = 500_000_000


def from_anndata(adata: Any, source: str = IN_MEMORY) -> Table:
    name = distinct_names([*map(str, adata.obs.columns), adata.obs.index.name or "cell"])[-1]
    named = {name: adata.obs.index.to_series(), **dict(adata.obs.items())}
    return replace(from_memory(named), source=source, cells=adata)


def read_h5ad(file: Path) -> Table:
    anndata = require_extra("anndata", "anndata", "Reading an h5ad file")
    file.open("rb").close()  # so that a missing file is not taken for a damaged one
    try:
        adata = anndata.read_h5ad(file, backed="r")
    except (OSError, KeyError, AttributeError, TypeError, ValueError) as error:
        raise DataError(f"{file.name} is not a whole .h5ad file. Write it again.") from error
    return from_anndata(adata, file.name)


def write_h5ad(adata: Any, key: str, path: Path) -> None:
    """Copy the file that `adata` came from, with its present `obs` and `uns[key]`."""
    import h5py
    from anndata.io import write_elem

    shutil.copyfile(adata.filename, path)
    with h5py.File(path, "r+") as copy:
        write_elem(copy, "obs", adata.obs)
        if key in adata.uns:
            write_elem(copy.require_group("uns"), key, adata.uns[key])


def representation(adata: Any, use_rep: str | None) -> tuple[str, NDArray[Any], list[str], str]:
    """Return a representation's key, its matrix, its columns' names, and a note that names it."""
    width, why = None, ""
    if use_rep is None:
        use_rep, width, why = _default_representation(adata)
    known = {folded(key): key for key in (*adata.obsm, "X")}
    alike = known.get(folded(use_rep)) or known.get(f"x_{folded(use_rep)}")
    key = use_rep if use_rep in known.values() else alike
    if key is None or (values := adata.X if key == "X" else adata.obsm[key]) is None:
        raise DataError(
            f"The cells have no representation {use_rep!r}. Choose one of {quoted(known.values())} "
            "with --use-rep (in Python, use_rep=), or work out their principal components first."
        )
    require_few_columns(values.shape[1])
    if values.shape[0] * values.shape[1] > _MOST_DENSE_VALUES:
        raise DataError(f"{key!r} is too large to use whole. Use its principal components.")
    values = values[:] if key == "X" else values
    matrix = np.asarray(values.toarray() if hasattr(values, "toarray") else values)[:, :width]
    names = [f"{key}_{j + 1}" for j in range(matrix.shape[1])]
    names = distinct_names(list(map(str, adata.var_names)))[:width] if key == "X" else names
    return key, matrix, names, f"Used the representation {key!r}, with {len(names):,} columns{why}."


def _default_representation(adata: Any) -> tuple[str, int | None, str]:
    """Return the key and width that scanpy's neighbour graph used, and the reason in words."""
    graph = adata.uns.get("neighbors", {}).get("params")
    if graph is None:
        return "X_pca", None, ""
    why, components = ", on which the neighbour graph was built", graph.get("n_pcs")
    width = None if components is None else int(np.ravel(components)[0])
    if graph.get("use_rep") is not None:
        key = str(np.ravel(graph["use_rep"])[0])
        return key, None if key == "X" else width or None, why
    few = adata.n_vars <= _FEW_VARIABLES and adata.X is not None
    if width == 0 or (few and ("connectivities" in adata.obsp or "X_pca" not in adata.obsm)):
        return "X", None, why
    return "X_pca", width, why
