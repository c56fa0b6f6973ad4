"""What a reader should know about the rows and labels behind a verdict."""

import re

from senbiki.core.phrases import quoted
from senbiki.grouping.prepare.prepared import PreparedData
from senbiki.modality.ties import tie_notes
from senbiki.tables.validate import Data

_MAP = re.compile(r"(?i)(?<![a-z])(?:umap|t[-_]?sne)(?![a-z])")


def caveats(prepared: PreparedData, data: Data) -> list[str]:
    assert data.labels is not None
    steps = {data.inputs.columns[j]: column for j, column in prepared.preprocessor.steps.items()}
    found = tie_notes(prepared.sample.copies, steps)
    found += [
        f"The labels {quoted(names)} differ only in letter case or spacing, but are taken as "
        "different groups. If they are one, spell them alike."
        for names in data.labels.lookalikes()
    ]
    if any(_MAP.search(name) for name in data.inputs.columns):
        found.append(
            "These columns look like a UMAP or t-SNE map. Such maps invent valleys, so the verdict "
            "says little: give the columns that the map was made from, such as X_pca."
        )
    if (basis := prepared.preprocessor.basis) is not None:
        found.append(
            f"The valley test used the first {basis.shape[1]} principal components "
            f"of the {prepared.preprocessor.columns.size:,} columns."
        )
    return found
