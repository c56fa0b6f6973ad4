"""Assigning rows to groups by mixture discriminant analysis (Hastie & Tibshirani 1996).

A round group is one Student's t component; a curved one is as many as it takes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints, frozen, runs_of
from senbiki.core.kernel import summing_kernel
from senbiki.core.moments import Moments
from senbiki.grouping.prepare.preprocessing import Preprocessor
from senbiki.modality.robust import FEWEST_ROWS
from senbiki.tables.new_rows import transform_rows
from senbiki.tables.parse.columns import Axis
from senbiki.tables.passes.chunks import Chunk, Source

# Under normal tails, the widest group would claim every other's outliers.
_TAIL_DOF = 10
_HALVINGS = 10
_ERROR_RATE = 0.01

Component = tuple[Ints, Moments]


class Classifier(NamedTuple):
    """A row goes to the likeliest component: that of least cost × (dof + squared distance)."""

    means: Floats
    whiteners: Floats
    costs: Floats
    groups: Ints

    def __call__(self, points: Floats) -> Ints:
        return self.groups[self.likeliest_component(points)]

    def likeliest_component(self, points: Floats) -> Ints:
        found, centred = np.empty(len(points), dtype=np.int64), np.empty(points.shape[1])
        points = frozen(np.ascontiguousarray(points))
        _likeliest(points, self.means, self.whiteners, self.costs, centred, found)
        return found


@dataclass(frozen=True, eq=False)
class Predictor:
    """Learns the `pieces` of `points` when first asked, and answers with each piece's group."""

    axes: tuple[Axis, ...]
    preprocessor: Preprocessor
    points: Floats
    pieces: Ints
    core: Bools | None
    groups: Ints

    @cached_property
    def _classifier(self) -> Classifier:
        return fit_classifier(self.points, self.pieces, self.core)

    def of_chunk(self) -> Callable[[Chunk], Ints]:
        """Return a function that is small enough to send to a worker."""
        classify, transform = self._classifier, self.preprocessor.transform
        groups, width = self.groups, len(self.axes)
        return lambda c: groups[classify(transform(c.matrix(width=width)).clip(-1e100, 1e100))]

    def __call__(self, X: Any) -> Ints:
        columns, _ = transform_rows(X, self.axes, {})
        usable = np.flatnonzero(np.isfinite(columns).all(axis=0))
        if not usable.size:
            return np.full(columns.shape[1], -1)
        return Source(columns.T, usable=usable).per_row(self.of_chunk(), -1).copy()


def fit_classifier(points: Floats, groups: Ints, core: Bools | None = None) -> Classifier:
    """Fit rows of groups ≥ 0. Components are halved until the `core` rows come out right."""
    members = runs_of(groups, groups.max() + 1)
    components = [(rows, Moments.of(points[rows])) for rows in members if rows.size]
    # A group's own shape counts once it has about as many rows as a covariance has entries.
    width = points.shape[1]
    classifier = _of_components(components, groups, prior := width * width / 4)
    for _ in range(0 if core is None else _HALVINGS):
        claimed = classifier.likeliest_component(points)
        wrong = core & (classifier.groups[claimed] != groups)
        stolen, halved = np.bincount(claimed[wrong], minlength=len(components)), []
        for (rows, moments), errors in zip(components, stolen, strict=True):
            poor = errors + np.count_nonzero(wrong[rows]) > _ERROR_RATE * rows.size
            halve = poor and rows.size > FEWEST_ROWS
            halved += _halves(points, rows, moments) if halve else [(rows, moments)]
        if len(halved) == len(components):
            break
        components, classifier = halved, _of_components(halved, groups, min(prior, width))
    return classifier


def _of_components(components: list[Component], groups: Ints, prior: float) -> Classifier:
    """Shrink each covariance towards the pooled one, which counts as `prior` rows."""
    means = np.array([moments.mean for _, moments in components])
    scatters = np.array([moments.scatter for _, moments in components])
    sizes = np.array([rows.size for rows, _ in components])
    width, dof = means.shape[1], max(sizes.sum() - sizes.size, 1)
    pooled = scatters.sum(axis=0) / dof
    pooled += np.diag(pooled.diagonal() * (2 * width / dof) ** 2 + 1e-9 * (1 + pooled.diagonal()))
    factors = np.linalg.cholesky((scatters + prior * pooled) / (sizes + prior)[:, None, None])
    heights = np.log(sizes) - np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
    costs = np.exp((heights.max() - heights) * 2 / (_TAIL_DOF + width))
    owners = groups[[rows[0] for rows, _ in components]]
    return Classifier(means, np.linalg.inv(factors), costs, owners)


def _halves(points: Floats, rows: Ints, moments: Moments) -> list[Component]:
    along = points[rows] @ np.linalg.eigh(moments.scatter)[1][:, -1]
    return [(half, Moments.of(points[half])) for half in np.array_split(rows[np.argsort(along)], 2)]


@summing_kernel
def _likeliest(
    points: Floats, means: Floats, whiteners: Floats, costs: Floats, centred: Floats, found: Ints
) -> None:
    """Fill in `found`. `whiteners` are lower triangular; a losing component is dropped early."""
    for i in range(found.size):
        found[i], least = 0, np.inf
        for component in range(costs.size):
            total, limit = float(_TAIL_DOF), least / costs[component]
            for j in range(centred.size):
                centred[j] = points[i, j] - means[component, j]
            for j in range(centred.size):
                white = 0.0
                for k in range(j + 1):
                    white += whiteners[component, j, k] * centred[k]
                total += white * white
                if total >= limit:
                    break
            if total < limit:
                found[i], least = component, total * costs[component]
