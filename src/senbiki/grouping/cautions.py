"""What a reader should know about the rows and labels behind a verdict."""

import re

from senbiki.core.phrases import quoted
from senbiki.grouping.cloud import Cloud
from senbiki.modality.ties import tie_notes
from senbiki.tables.validate import Data

_MAP = re.compile(r"(?i)(?<![a-z])(?:umap|t[-_]?sne)(?![a-z])")


def cautions(cloud: Cloud, data: Data) -> list[str]:
    assert data.labels is not None
    steps = {data.inputs.columns[j]: column for j, column in cloud.space.steps.items()}
    found = tie_notes(cloud.sample.copies, steps)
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
    if cloud.space.basis is not None:
        found.append(
            f"The valley test used the first {cloud.space.basis.shape[1]} principal components "
            f"of the {cloud.space.columns.size:,} columns."
        )
    return found
