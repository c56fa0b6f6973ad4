"""The verbs that draw a line between data."""

from collections.abc import Sequence
from typing import Any

from senbiki.api.arguments import Names
from senbiki.api.groups.annotation import annotate, require_key
from senbiki.api.groups.features import Features
from senbiki.core.counter_rng import LARGEST_SEED
from senbiki.core.errors import require_choice, require_fraction, require_whole
from senbiki.grouping.audit import Audit, audit_groups
from senbiki.grouping.cluster import find_groups
from senbiki.grouping.comparison import MOST_COMPARED, Comparison, compare
from senbiki.grouping.settings import CRITERIA, SCORES, Settings
from senbiki.grouping.split import Split, split_groups


def split(
    X: Any = None,
    labels: Any = None,
    *,
    data: Any = None,
    columns: Names = None,
    ignore: Names = None,
    groups: Sequence[Any] | None = None,
    alpha: float = 0.05,
    external: bool = False,
    criterion: str = "valley",
    score: str = "linear",
    batch: Any = None,
    use_rep: str | None = None,
    seed: int = 0,
) -> Split:
    """Say whether a valley separates two groups, and give the published figures for them.

    `X` is an array, a frame or a path; or, with `data`, the names of the columns to use. `labels`
    is a column's name or one label for each row, and `groups` picks two of them. Set `external`
    if the labels were not derived from these columns. `criterion` is "valley", or a published
    one: "ui1", "ui2", "ui3" or "mixture". `score` is "linear" or "quadratic".

    `batch`, given as `labels` is, has the boundary tested again within each batch. Of an AnnData,
    the features are `use_rep`, else what its neighbour graph was built on, else "X_pca".
    """
    settings = _settings(alpha, external, criterion, score, seed)
    rows = Features(X, data, columns, ignore, use_rep).labelled(labels, batch)
    return split_groups(rows, groups, settings)


def audit(
    X: Any = None,
    labels: Any = None,
    *,
    data: Any = None,
    columns: Names = None,
    ignore: Names = None,
    alpha: float = 0.05,
    external: bool = False,
    criterion: str = "valley",
    score: str = "linear",
    batch: Any = None,
    use_rep: str | None = None,
    key_added: str | None = None,
    seed: int = 0,
) -> Audit:
    """Merge the given labels until a valley separates every two groups that touch.

    The arguments are those of `split`. No row changes label, and −1 stays noise. One cloud stays
    whole with probability 1 − `alpha`, however finely it was cut. `key_added` writes the groups
    into an AnnData's `obs`, and the evidence into its `uns`.
    """
    settings = _settings(alpha, external, criterion, score, seed)
    features = Features(X, data, columns, ignore, use_rep)
    require_key(features.table, key_added, labels, batch)
    return _annotated(features, key_added, audit_groups(features.labelled(labels, batch), settings))


def cluster(
    X: Any = None,
    *,
    data: Any = None,
    columns: Names = None,
    ignore: Names = None,
    alpha: float = 0.05,
    batch: Any = None,
    use_rep: str | None = None,
    key_added: str | None = None,
    seed: int = 0,
) -> Audit:
    """Find the groups that valleys separate, of any shape; one, if there is no valley.

    `X` is an array, a frame or a path; or, with `data`, the names of the columns to use. The
    other arguments are those of `audit`.
    """
    settings = _settings(alpha, False, "valley", "linear", seed)
    features = Features(X, data, columns, ignore, use_rep)
    require_key(features.table, key_added, batch)
    return _annotated(features, key_added, find_groups(features.gathered(None, batch), settings))


def compare_criteria(
    X: Any = None,
    *,
    data: Any = None,
    columns: Names = None,
    ignore: Names = None,
    most: int | None = None,
    alpha: float = 0.05,
    batch: Any = None,
    use_rep: str | None = None,
    seed: int = 0,
) -> Comparison:
    """Count the groups as `cluster` does, and by BIC, EIC, the gap, Wolfe's test and UI1 to UI3.

    The rivals try up to `most` groups: by default nine, or three more than the valley test finds.
    """
    if most is not None:
        require_whole("most", most, 2, MOST_COMPARED)
    settings = _settings(alpha, False, "valley", "linear", seed)
    return compare(
        Features(X, data, columns, ignore, use_rep).gathered(None, batch), most, settings
    )


def _annotated(features: Features, key: str | None, result: Audit) -> Audit:
    if key is not None:
        annotate(features.table.cells, key, result)
    return result


def _settings(alpha: float, external: bool, criterion: str, score: str, seed: int) -> Settings:
    require_fraction("alpha", alpha, 0.05)
    require_whole("seed", seed, 0, LARGEST_SEED)
    criterion = require_choice("criterion", criterion, CRITERIA)
    return Settings(alpha, bool(external), criterion, require_choice("score", score, SCORES), seed)
