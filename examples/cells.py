"""Which Louvain clusters of 700 blood cells does a valley separate?

The cells are from 10x Genomics' PBMC 68k, as scanpy ships them. Needs `pip install scanpy`.
"""

import sys
from pathlib import Path

import pandas as pd
import scanpy as sc

import senbiki as sb

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
cells = sc.datasets.pbmc68k_reduced()

audit = sb.audit(cells, "louvain", key_added="real")
print(audit, end="\n\n")
print(pd.crosstab(cells.obs["bulk_labels"], cells.obs["real"]), end="\n\n")
print("On the UMAP:", sb.audit(cells, "louvain", use_rep="X_umap").headline)

sb.report(audit, folder / "cells.html")
cells.write_h5ad(folder / "cells.h5ad")
