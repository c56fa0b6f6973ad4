"""senbiki's verbs as scikit-learn estimators. Each keeps its whole result as `result_`."""

import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin, RegressorMixin, clone
from sklearn.cluster import KMeans
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from senbiki.api.fits.fit import fit
from senbiki.api.groups.verbs import audit, cluster
from senbiki.core.arrays import Floats, Ints
from senbiki.core.errors import DataError, Undetermined
from senbiki.fitting.result import Fit
from senbiki.grouping.audit import Audit
from senbiki.tables.table import numbered_names

__all__ = ["AuditedClustering", "LineRegressor", "ValleyClustering"]

_MOST_PIECES = 20
_ROWS_IN_A_PIECE = 15


class _Estimator(BaseEstimator):  # type: ignore[misc]
    random_state: Any

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _named(self, X: Floats) -> dict[str, Floats]:
        """Name the columns, so that the result speaks of the user's own."""
        names = getattr(self, "feature_names_in_", numbered_names(X.shape[1]))
        return dict(zip(names, X.T, strict=True))

    def _new_rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)


class _Clusterer(ClusterMixin, _Estimator):  # type: ignore[misc]
    def _fit(self, verb: Callable[..., Audit], X: Floats, *labels: Any, **options: Any) -> Self:
        rows = self._named(X) if hasattr(self, "feature_names_in_") else X
        columns = list(rows) if isinstance(rows, dict) else None
        self.result_ = verb(rows, *labels, columns=columns, seed=self._seed(), **options)
        self.labels_, self.n_clusters_ = self.result_.labels.copy(), self.result_.k
        return self

    def predict(self, X: Any) -> Ints:
        rows = self._new_rows(X)
        return self.result_.predict(rows)


@dataclass(kw_only=True, eq=False, repr=False)
class ValleyClustering(_Clusterer):
    """Finds the groups that valleys separate, and how many there are: `senbiki.cluster`.

    Parameters
    ----------
    alpha : float
        The significance level of the valley test.
    random_state : int, RandomState or None

    Attributes
    ----------
    labels_, n_clusters_, result_
        Each row's group, the number of groups, and the whole `Audit`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([[0], [9]], 100, axis=0)
    >>> ValleyClustering().fit(X).n_clusters_
    2
    """

    alpha: float = 0.05
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        return self._fit(cluster, validate_data(self, X, dtype=np.float64), alpha=self.alpha)


@dataclass(eq=False, repr=False)
class AuditedClustering(_Clusterer):
    """Merges another clusterer's groups until valleys separate them: `senbiki.audit`.

    Parameters
    ----------
    estimator : estimator with `fit_predict`, optional
        By default, k-means with up to 20 pieces.
    alpha : float
        The significance level of the valley test.
    random_state : int, RandomState or None

    Attributes
    ----------
    labels_, n_clusters_, result_, estimator_
        Each row's group, the number of groups, the whole `Audit`, and the fitted `estimator`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> AuditedClustering(KMeans(4, random_state=0)).fit(X).n_clusters_
    1
    """

    estimator: Any = None
    _: KW_ONLY
    alpha: float = 0.05
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        rows = validate_data(self, X, dtype=np.float64)
        if self.estimator is None:
            pieces = int(np.clip(len(rows) // _ROWS_IN_A_PIECE, 1, _MOST_PIECES))
            self.estimator_, X = KMeans(pieces, n_init=3, random_state=self._seed() % 2**32), rows
        else:
            self.estimator_ = clone(self.estimator)
        return self._fit(audit, rows, np.asarray(self.estimator_.fit_predict(X)), alpha=self.alpha)


@dataclass(kw_only=True, eq=False, repr=False)
class LineRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """A line, polynomial or `model` with its errors: `senbiki.fit`.

    Where the rows do not determine a linear model, it gives the minimum-norm fit and a warning.

    Parameters
    ----------
    degree, model, start, bounds, fixed, intercept, loss, errors, penalty, strength
        As in `senbiki.fit`. A formula names the columns x1, x2, .., or as a frame does.
    random_state : int, RandomState or None

    Attributes
    ----------
    coef_, intercept_, result_
        The coefficients and the intercept (only without a `model`), and the whole `Fit`.

    Examples
    --------
    >>> LineRegressor().fit([[0], [1], [2], [3]], [0, 2, 4.5, 6]).coef_.round(2)
    array([2.05])
    """

    degree: int | None = None
    model: Any = None
    start: Any = None
    bounds: Any = None
    fixed: Any = None
    intercept: bool = True
    loss: str = "squares"
    errors: str = "model"
    penalty: str | None = None
    strength: float | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        if sample_weight is not None:
            X, y, sample_weight = _weighted(X, y, sample_weight)
        columns = self._named(X)
        options = self.get_params() | {"weights": sample_weight, "seed": self._seed()}
        del options["random_state"]
        # A formula picks its own columns, and may call a lone one x.
        x = None if isinstance(self.model, str) and len(columns) > 1 else list(columns)
        try:
            result = fit(x, y, data=columns, **options)
        except Undetermined as error:
            if self.model is not None or self.loss != "squares" or self.errors != "model":
                raise
            warnings.warn(f"{error} Until then, the fit has no errors.", stacklevel=2)
            result = fit(x, y, data=columns, **options | {"penalty": "ridge", "strength": 0.0})
        assert isinstance(result, Fit)
        self.result_ = result
        if self.model is None:
            params = dict(result.params)
            self.intercept_ = (
                params.pop("intercept" if self.degree is None else "c0") if self.intercept else 0.0
            )
            self.coef_ = np.array(list(params.values()))
        return self

    def predict(self, X: Any) -> Floats:
        columns = self._named(self._new_rows(X))
        return self.result_.predict(columns)


def _weighted(X: Floats, y: Floats, weights: Any) -> tuple[Floats, Floats, Floats]:
    """Check the weights, and leave out the rows whose weight is zero."""
    weights = np.full(len(X), weights) if np.isscalar(weights) else weights
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != y.shape or not weights.any():
        raise DataError("sample_weight needs a weight for each row, and they cannot all be zero.")
    return X[weights != 0], y[weights != 0], weights[weights != 0]
