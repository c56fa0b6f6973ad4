"""The verbs that draw a line between data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from senbiki.api.arguments import Names
from senbiki.api.groups.annotation import annotate, require_key
from senbiki.api.groups.features import Features
from senbiki.core.counter_rng import LARGEST_SEED
from senbiki.core.errors import DataError, require_choice, require_fraction, require_whole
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

    Parameters
    ----------
    X : array, frame, path or AnnData
        The rows. With `data`, the names of the columns to use.
    labels : str or array
        A column's name, or one label for each row. The label −1 is noise.
    data : frame, path or AnnData, optional
        The table, where `X` names columns or is left out.
    columns, ignore : str or list of str, optional
        The features to use, or to leave out. By default they are all the columns of numbers.
    groups : pair of labels, optional
        The two to compare, if there are more. The first scores positive.
    alpha : float, default 0.05
        The chance of splitting one hill. The p-value does not depend on it.
    external : bool, default False
        Whether the labels came from elsewhere than these columns. That gives more power.
    criterion : {"valley", "ui1", "ui2", "ui3", "mixture"}, default "valley"
        What decides the verdict: the valley test, or a published criterion.
    score : {"linear", "quadratic"}, default "linear"
        The kind of discriminant.
    batch : str or array, optional
        Each row's batch, given as `labels` is. The boundary is tested again within each.
    use_rep : str, optional
        An AnnData's features. By default, what its neighbour graph was built on, or "X_pca".
    seed : int, default 0
        Fixes the folds, the sample and the jitter of ties.

    Returns
    -------
    Split

    Examples
    --------
    >>> import numpy as np, senbiki as sb
    >>> X = np.random.default_rng(0).normal(size=(2000, 2))
    >>> sb.split(X, X[:, 0] > 0).verdict  # the halves of one cloud
    'one'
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

    No row changes label, and −1 stays noise.

    Parameters
    ----------
    X, labels, data, columns, ignore
        The rows, their labels and their features, as for `split`.
    alpha : float, default 0.05
        The chance of splitting one hill, however finely it was cut.
    external, criterion, score, batch, use_rep, seed
        How each boundary is tested, as for `split`.
    key_added : str, optional
        Write the groups into an AnnData's `obs`, and the evidence into its `uns`, by this name.

    Returns
    -------
    Audit

    Examples
    --------
    >>> import senbiki as sb
    >>> sb.audit([*range(60), *range(200, 240)], ["a"] * 30 + ["b"] * 30 + ["c"] * 40).members
    (('a', 'b'), ('c',))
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

    Parameters
    ----------
    X, data, columns, ignore
        The rows and their features, as for `split`.
    alpha, batch, use_rep, key_added, seed
        As for `audit`.

    Returns
    -------
    Audit

    Examples
    --------
    >>> import senbiki as sb
    >>> sb.cluster([*range(60), *range(200, 240)]).sizes
    (60, 40)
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

    Parameters
    ----------
    X, data, columns, ignore
        The rows and their features, as for `split`.
    most : int, optional
        The most groups that the rivals try: by default nine, or three more than `cluster` finds.
    alpha, batch, use_rep, seed
        As for `audit`. `alpha` is also the level of Wolfe's test.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import senbiki as sb
    >>> sb.compare_criteria([*range(50), *range(200, 250)], most=2).criteria["valley"]
    2
    """
    if most is not None:
        require_whole("most", most, 2, MOST_COMPARED)
    settings = _settings(alpha, False, "valley", "linear", seed)
    features = Features(X, data, columns, ignore, use_rep)
    return compare(features.gathered(None, batch), most, settings)


def _annotated(features: Features, key: str | None, result: Audit) -> Audit:
    if key is not None:
        annotate(features.table.cells, key, result)
    return result


def _settings(alpha: float, external: bool, criterion: str, score: str, seed: int) -> Settings:
    if np.ndim(external) or external not in (True, False):
        raise DataError(f"external is {external!r}. Give True or False.")
    require_fraction("alpha", alpha, 0.05)
    require_whole("seed", seed, 0, LARGEST_SEED)
    criterion = require_choice("criterion", criterion, CRITERIA)
    return Settings(alpha, bool(external), criterion, require_choice("score", score, SCORES), seed)
