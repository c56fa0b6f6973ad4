"""Writing a result into the AnnData that it came from."""

from typing import Any

import numpy as np

from senbiki.core.errors import DataError
from senbiki.core.version import __version__
from senbiki.grouping.audit import Audit
from senbiki.grouping.boundary import joined
from senbiki.tables.io.h5ad import IN_MEMORY
from senbiki.tables.table import Table

_FIGURES = ("pvalue", "level", "depth", "separation", "rows_needed", "batch_pvalue")


def require_key(table: Table, key: object, *inputs: object) -> None:
    """`inputs` are the arguments that may name a column."""
    if key is None:
        return
    if table.cells is None or table.source != IN_MEMORY:
        raise DataError("key_added writes into an AnnData in memory. Use the result's labels.")
    if key in [table.find(name) for name in inputs if isinstance(name, str)]:
        raise DataError(f"key_added would overwrite the column {key!r}. Give another name.")


def annotate(cells: Any, key: str, audit: Audit) -> None:
    """`obs[key]` gets each cell's group, and `uns[key]` the evidence, as h5ad can hold it."""
    import pandas as pd

    if not isinstance(key, str) or not key or "/" in key:
        raise DataError(f"key_added is {key!r}. Give a name, without a slash.")
    pairs, settings = audit.pairs, audit.settings
    text = {
        "first": [joined(pair.first, len(pair.first)) for pair in pairs],
        "second": [joined(pair.second, len(pair.second)) for pair in pairs],
        "verdict": [pair.verdict for pair in pairs],
        "note": ["; ".join(pair.notes) for pair in pairs],
    }
    evidence = {name: pd.Categorical(np.array(words, dtype=object)) for name, words in text.items()}
    for names, kind in ((("kept", "confounded"), bool), (_FIGURES, float)):
        evidence |= {name: np.array([getattr(p, name) for p in pairs], kind) for name in names}
    groups = pd.Index([str(g) for g in range(audit.k)], dtype=object)
    cells.obs[key] = pd.Categorical.from_codes(audit.labels, groups)
    cells.uns[key] = {
        "headline": audit.headline,
        "notes": " ".join((*audit.inputs.notes, *audit.warnings)),
        "members": {
            g: np.array(list(map(str, own))) for g, own in zip(groups, audit.members, strict=True)
        },
        "pairs": pd.DataFrame(evidence, pd.Index(list(map(str, range(len(pairs)))), dtype=object)),
        "params": {
            "version": __version__,
            "use_rep": audit.inputs.representation,
            **{fact.key: fact.value for fact in settings.facts()},
        },
    }
