"""The verbs that draw a line through data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from senbiki.api.arguments import Names
from senbiki.api.fits.specification import Specification
from senbiki.api.fits.variables import gather_variables
from senbiki.core.errors import require_fraction
from senbiki.fitting.correlation import Correlation, correlate_pairs
from senbiki.fitting.result import Fit
from senbiki.fitting.straight import quick_line

if TYPE_CHECKING:
    from senbiki.fitting.grouped import Fits


def fit(
    x: Any = None,
    y: Any = None,
    *,
    data: Any = None,
    sigma: Any = None,
    sigma_x: Any = None,
    weights: Any = None,
    degree: int | None = None,
    model: str | Callable[..., Any] | None = None,
    start: Mapping[str, float] | Sequence[float] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    fixed: Mapping[str, float] | None = None,
    intercept: bool = True,
    loss: str = "squares",
    errors: str = "model",
    penalty: str | None = None,
    strength: float | None = None,
    by: Any = None,
    shared: Names = None,
    lines: int = 1,
    columns: Names = None,
    ignore: Names = None,
    seed: int = 0,
) -> "Fit | Fits":
    """Fit a line, a polynomial of some `degree`, several x columns, or a `model`.

    `x`, `y`, `sigma`, `sigma_x`, `weights` and `by` are arrays, or names of columns in `data` (a
    frame or a path); the numeric ones may also be formulas in the columns. `sigma` is the standard
    deviation of y, one for all points or one for each. It is believed: the errors follow from it
    and are not rescaled. Without it they are estimated from the scatter.

    `model` is a formula such as "a*exp(-x/tau) + c", the name of a common curve, or a function
    f(x, a, b). It needs no `start`. `loss` may be "huber", "tukey" or "theil-sen"; `errors`,
    "sandwich" or "bootstrap"; and `penalty`, "ridge", "lasso" or "elastic-net".

    `by` fits each set of rows apart, but for any `shared` parameters; `lines=2` fits two lines to
    one cloud. Both return `Fits`.
    """
    options = data, sigma, sigma_x, weights, degree, model, start, bounds, fixed, penalty, strength
    plain = intercept is True and (loss, errors, lines, seed) == ("squares", "model", 1, 0)
    if plain and all(option is None for option in (*options, by, shared)) and _are_bare(x, y):
        line = quick_line(x, y)
        if line is not None:
            return line
    specification = Specification.of(
        degree=degree,
        model=model,
        start=start,
        bounds=bounds,
        fixed=fixed,
        intercept=intercept,
        loss=loss,
        errors=errors,
        penalty=penalty,
        strength=strength,
        shared=shared,
        lines=lines,
        seed=seed,
    )
    given = {"y": y, "sigma": sigma, "weights": weights, "sigma_x": sigma_x, "by": by}
    held, streamed = (
        bool(fixed or bounds or shared),
        specification.in_passes and by is sigma_x is None,
    )
    result = specification.apply(
        gather_variables(x, given, data, columns, ignore, model, intercept, held, streamed=streamed)
    )
    return replace(result, seed=seed) if seed else result


def _are_bare(x: Any, y: Any) -> bool:
    if not (type(x) is type(y) is np.ndarray and x.dtype == y.dtype == np.float64):
        return False
    return bool(x.shape == y.shape == (x.size,) and x.size > 2)


def correlate(
    x: Any = None, y: Any = None, *, data: Any = None, level: float = 0.95
) -> Correlation:
    """Pearson's correlation of two arrays, or of two columns in `data`."""
    require_fraction("level", level, 0.95)
    return correlate_pairs(gather_variables(x, {"y": y}, data, single=True).rows.data, level)
