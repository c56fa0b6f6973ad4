"""AnnData objects and h5ad files: the cells' annotations as a table, and their coordinates."""

import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from senbiki.core.errors import DataError, require_extra
from senbiki.core.phrases import quoted
from senbiki.tables.parse.cells import lenient_cells
from senbiki.tables.table import LazyColumns, Table, distinct_names, folded, require_few_columns

IN_MEMORY = "the cells' obs"

# With no more variables than this, scanpy builds its graph on X itself.
_FEW_VARIABLES = 50
_MOST_DENSE_VALUES = 500_000_000


def from_anndata(adata: Any, source: str = IN_MEMORY) -> Table:
    obs = adata.obs
    *names, index = distinct_names([*map(str, obs.columns), str(obs.index.name or "cell")])
    series = [obs.index.to_series(), *(column for _, column in obs.items())]
    named = zip([index, *names], series, strict=True)
    columns = LazyColumns({name: partial(lenient_cells, own, name) for name, own in named})
    return Table(columns, source, cells=adata, aside={index: "names the cells"})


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
    from anndata import settings
    from anndata.io import write_elem

    shutil.copyfile(adata.filename, path)
    with h5py.File(path, "r+") as copy, settings.override(allow_write_nullable_strings=True):
        write_elem(copy, "obs", adata.obs)
        if key in adata.uns:
            write_elem(copy.require_group("uns"), key, adata.uns[key])


def representation(adata: Any, use_rep: str | None) -> tuple[str, NDArray[Any], list[str], str]:
    """Return a representation's key, its matrix, its columns' names, and a note that names it.

    The key is one of `obsm`, or "X", or "layers/" and a layer's name.
    """
    layers = [f"layers/{name}" for name in adata.layers if name is not None]
    known, width, why = [*adata.obsm, *["X"] * _has_x(adata), *layers], None, ""
    if use_rep is None and (graph := _graph_parameters(adata)) is not None:
        key, width = _built_on(adata, graph)
        why = ", on which the neighbour graph was built"
        if key not in known or (width and width > adata.obsm[key].shape[1]):
            raise DataError(
                f"The neighbour graph was built on {f'{width} columns of ' * bool(width)}{key!r}, "
                f"which the cells no longer have. Choose one of {quoted(known)} with --use-rep "
                "(in Python, use_rep=)."
            )
    else:
        key = _find(_components(adata) if use_rep is None else str(use_rep), known)
    genes = key not in adata.obsm
    values = adata.X if key == "X" else adata.layers[key[7:]] if genes else adata.obsm[key]
    require_few_columns(values.shape[1])
    if values.shape[0] * values.shape[1] > _MOST_DENSE_VALUES:
        raise DataError(f"{key!r} is too large to use whole. Use its principal components.")
    values = values[:] if genes else values
    matrix = np.asarray(values.toarray() if hasattr(values, "toarray") else values)[:, :width]
    names = [f"{key}_{j + 1}" for j in range(matrix.shape[1])]
    names = distinct_names(list(map(str, adata.var_names))) if genes else names
    return key, matrix, names, f"Used the representation {key!r}, with {len(names):,} columns{why}."


def _has_x(adata: Any) -> bool:
    return "X" in adata.file if adata.isbacked else adata.X is not None


def _find(wanted: str, known: list[str]) -> str:
    spellings, name = {folded(key): key for key in known}, folded(wanted)
    for alike in (name, f"x_{name}", name.removeprefix("x_"), f"layers/{name}"):
        if alike in spellings:
            return wanted if wanted in known else spellings[alike]
    raise DataError(
        f"The cells have no representation {wanted!r}. Choose one of {quoted(known)} "
        "with --use-rep (in Python, use_rep=), or work out their principal components first."
    )


def _components(adata: Any) -> str:
    """Return the key of the principal components. Newer scanpy may leave out the X_."""
    return "pca" if "pca" in adata.obsm and "X_pca" not in adata.obsm else "X_pca"


def _graph_parameters(adata: Any) -> Any:
    """Return those of the graph "neighbors", or of the only one that there is."""
    entries = {key: entry for key, entry in adata.uns.items() if isinstance(entry, Mapping)}
    graphs = [entry for entry in entries.values() if "connectivities_key" in entry]
    return entries.get("neighbors", graphs[0] if len(graphs) == 1 else {}).get("params")


def _built_on(adata: Any, graph: Mapping[str, Any]) -> tuple[str, int | None]:
    """Return the key and width that scanpy used, given the parameters that it recorded."""
    layer, key, width = (np.ravel(graph.get(n, [None]))[0] for n in ("layer", "use_rep", "n_pcs"))
    if layer is not None:
        return f"layers/{layer}", None
    if key is None:
        few = adata.n_vars <= _FEW_VARIABLES and _has_x(adata)
        made, pca = any(key.endswith("connectivities") for key in adata.obsp), _components(adata)
        key = "X" if width == 0 or (few and (made or pca not in adata.obsm)) else pca
    return str(key), None if key == "X" else int(width or 0) or None
