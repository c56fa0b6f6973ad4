"""An AnnData's features are what scanpy recorded that its graph was built on."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import senbiki as sb

BUILT = "on which the neighbour graph was built"


@pytest.fixture
def cells(rng):
    """Two groups in the layer and in "pca", and one in X and in "X_pca"."""
    kind = np.arange(200) % 2
    noise = rng.normal(size=(200, 55))
    apart = noise + 4 * kind[:, None]
    obs = pd.DataFrame({"leiden": pd.Categorical(kind)}).rename(str)
    obsm = {"X_pca": noise[:, :6], "pca": apart[:, :6]}
    return anndata.AnnData(noise, obs, obsm=obsm, layers={"scaled": sparse.csr_matrix(apart)})


@pytest.mark.parametrize("key", ["neighbors", "only_graph"])
def test_a_layer(cells, tmp_path, key):
    params = {"layer": "scaled", "n_pcs": 3}  # which scanpy does not apply to a layer
    cells.uns[key] = {"params": params, "connectivities_key": "connectivities"}
    cells.write_h5ad(tmp_path / "t.h5ad")
    for data in (cells, tmp_path / "t.h5ad"):
        audit = sb.audit(data, "leiden")
        assert (audit.k, len(audit.columns)) == (2, 55)
        assert f"'layers/scaled', with 55 columns, {BUILT}" in audit.inputs.notes[0]
    assert (audit.predict(cells) == audit.labels).all()
    assert BUILT not in sb.audit(cells, "leiden", use_rep="scaled").inputs.notes[0]


def test_components_without_the_prefix(cells):
    assert sb.audit(cells, "leiden").inputs.representation == "X_pca"
    del cells.obsm["X_pca"]
    assert sb.audit(cells, "leiden").inputs.representation == "pca"
    cells.uns["neighbors"] = {"params": {"n_pcs": 2}}
    assert sb.audit(cells, "leiden").columns == ("pca_1", "pca_2")


@pytest.mark.parametrize("params", [{"layer": "gone"}, {"use_rep": "PCA"}, {"n_pcs": 30}])
def test_nothing_else_is_passed_off_as_what_the_graph_was_built_on(cells, params):
    cells.uns["neighbors"] = {"params": params}
    with pytest.raises(sb.DataError, match=r"no longer have.*'layers/scaled'"):
        sb.audit(cells, "leiden")
