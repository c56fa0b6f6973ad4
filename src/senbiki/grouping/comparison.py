"""The number of groups by the valley test, beside that by each of its rivals."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Floats, frozen, power_of_two
from senbiki.core.errors import DataError
from senbiki.core.phrases import counted, number, probability
from senbiki.core.progress import report
from senbiki.core.results.base import Result
from senbiki.core.results.facts import Fact, Grid
from senbiki.grouping.audit import Audit
from senbiki.grouping.cluster import find_groups
from senbiki.grouping.criteria.published import INDICES, IndexTest
from senbiki.grouping.partition.agglomeration import Agglomeration
from senbiki.grouping.prepare.prepared import prepare
from senbiki.grouping.prepare.preprocessing import principal_axes
from senbiki.grouping.settings import Settings
from senbiki.tables.passes.chunks import Source
from senbiki.tables.passes.deferred import PerRow
from senbiki.tables.validate import Data

MOST_COMPARED = 50

_MOST_ROWS = 2000
_MOST_COLUMNS = 50
_MEANINGS = {
    "valley": "a valley between every two groups",
    "bic": "the best normal mixture by BIC",
    "eic": "the best normal mixture by EIC",
    "gap": "k-means, against a flat box",
    "wolfe": "normal components, added while significant",
    **{index: f"k-means pieces, merged by {index.upper()}" for index in INDICES},
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(Result):
    """The number of groups by each criterion, as `compare_criteria` returns it.

    Attributes
    ----------
    criteria, groups : mapping, Audit
        The number of groups by each criterion's name, and the result of `cluster`.
    bic, eic, gap, gap_errors, wolfe : ndarray
        Each criterion's value for 1, 2, ... groups. Greater is better, except for `gap_errors`
        and for `wolfe`, which is the p-value against one group more.
    headline, warnings, columns, dropped, inputs
        As in every result.

    Examples
    --------
    >>> import senbiki as sb
    >>> compared = sb.compare_criteria([*range(50), *range(200, 250)], most=2)
    >>> compared.criteria["bic"], compared.groups.k
    (2, 2)
    """

    criteria: Mapping[str, int]
    groups: Audit
    bic: Floats
    eic: Floats
    gap: Floats
    gap_errors: Floats
    wolfe: Floats

    @property
    def _answer(self) -> str:
        rivals = [k for name, k in self.criteria.items() if name != "valley"]
        span = f"{min(rivals)} to {max(rivals)}" if len(set(rivals)) > 1 else rivals[0]
        return f"The valley test finds {counted(self.groups.k, 'group')}; its rivals find {span}."

    def _findings(self) -> list[Fact]:
        capped = {name for name, k in self.criteria.items() if k == self.bic.size} - {"valley"}
        counts = [
            (name, f"{k}{' (the most tried)' * (name in capped)}", _MEANINGS[name])
            for name, k in self.criteria.items()
        ]
        curves = {key: getattr(self, key) for key in ("bic", "eic", "gap", "gap_errors", "wolfe")}
        rows = [
            (str(k), number(b, 5), number(e, 5), number(gap, 3), number(error, 2), probability(p))
            for k, (b, e, gap, error, p) in enumerate(zip(*curves.values(), strict=True), 1)
        ]
        header = "groups", "BIC", "EIC", "gap", "its error", "Wolfe's p against one more"
        return [
            Fact("criteria", self.criteria, "", Grid(("criterion", "groups", "method"), counts)),
            Fact(None, shown=Grid(header, rows)),
            *(Fact(name, curve) for name, curve in curves.items()),
            *self.groups._findings(),
        ]

    def _per_row(self) -> dict[str, PerRow]:
        return self.groups._per_row()


def compare(data: Data, most: int | None, settings: Settings) -> Comparison:
    # These load scikit-learn, which takes a second.
    from sklearn import config_context
    from threadpoolctl import threadpool_limits

    from senbiki.grouping.criteria.gap import best_kmeans, first_within_error, gap_statistic
    from senbiki.grouping.criteria.likelihood import COVARIANCES, eic, fit_mixture, wolfe_pvalue

    groups, alpha, seed = find_groups(data, settings), settings.alpha, settings.seed % 2**32
    points, unit, warnings = _points(data, seed)
    if most is not None and most > len(points) // 3:
        warnings.append(f"The rows are too few to try more than {len(points) // 3} groups.")
    most = min(most or max(9, groups.k + 3), MOST_COMPARED, len(points) // 3)
    bic, eics, tied = np.full(most, np.nan), np.full(most, np.nan), []
    # The many fits are too small to gain by threads, and their arguments are known to be good.
    with threadpool_limits(1), config_context(assume_finite=True, skip_parameter_validation=True):
        for k in range(1, most + 1):
            report("Fitting mixtures of %d of at most %d normals", k, most)
            fits = {kind: fit_mixture(points, k, kind, seed) for kind in COVARIANCES}
            tied.append(fits["tied"])
            if best := max(filter(None, fits.values()), key=lambda fit: fit.bic, default=None):
                bic[k - 1], eics[k - 1] = best.bic, eic(best, seed)
        report("Working out the gap statistic")
        gaps, errors = gap_statistic(points, most, seed)
        labels, pieces = np.unique(best_kmeans(points, most, seed, 5).labels_, return_inverse=True)
        prepared = prepare(Source(points, pieces), labels.size, settings.seed)
        merged = {i: Agglomeration(IndexTest(prepared, criterion=i), alpha).run() for i in INDICES}
    wolfe = np.array(list(map(wolfe_pvalue, tied, [*tied[1:], None])))
    criteria = {
        "valley": groups.k,
        "bic": int(np.nanargmax(bic)) + 1,
        "eic": int(np.nanargmax(eics)) + 1,
        "gap": first_within_error(gaps, errors),
        "wolfe": int(np.argmin(wolfe <= alpha)) + 1,
        **{index: np.unique(merged[index][0]).size for index in INDICES},
    }
    units = 2 * points.size * np.log(unit)
    return Comparison(
        inputs=data.inputs,
        _warnings=(*groups.warnings, *warnings),
        criteria=criteria,
        groups=groups,
        bic=frozen(bic - units),
        eic=frozen(eics - units),
        gap=frozen(gaps),
        gap_errors=frozen(errors),
        wolfe=frozen(wolfe),
    )


def _points(data: Data, seed: int) -> tuple[Floats, float, list[str]]:
    """Return the centred rows that the rivals see, their unit, and what was left out."""
    count, warnings = len(data.source), []
    rows = np.sort(np.random.default_rng(seed).choice(count, min(count, _MOST_ROWS), replace=False))
    values = data.source.take(rows)[0]
    values = values[:, np.ptp(values, axis=0) > 0]
    if not values.size or count < 6:
        raise DataError("The criteria need six rows, and a column that varies. Give more data.")
    unit = power_of_two(float(np.ptp(values, axis=0).max()))
    points = (values - values[0]) / unit
    points -= points.mean(axis=0)
    if count > _MOST_ROWS:
        warnings.append(f"The rival criteria used {_MOST_ROWS:,} rows, drawn at random.")
    if points.shape[1] > _MOST_COLUMNS:
        points = points @ principal_axes(points, _MOST_COLUMNS)
        warnings.append(f"The rival criteria used {points.shape[1]} principal components.")
    return points, unit, warnings
