"""From a solved model to its result: the scatter, the errors, and the goodness of fit."""

import math
from collections.abc import Sequence
from typing import Any

from senbiki.core.arrays import Floats, length
from senbiki.core.errors import Undetermined
from senbiki.core.phrases import counted, number
from senbiki.fitting.models.base import Curve, Model
from senbiki.fitting.observations import Observations
from senbiki.fitting.result import Fit
from senbiki.tables.passes.deferred import Deferred, PerRow


def require_rows(rows: Observations, count: int) -> None:
    if len(rows) < count:
        raise Undetermined(
            f"A model with {counted(count, 'parameter')} needs as many complete rows, and there "
            f"are only {len(rows):,}. Add more, or simplify the model."
        )


def total_scatter(y: Floats, weights: Floats | None) -> float:
    shifted = y - y[0]
    if weights is None:
        return length(shifted - shifted.sum() / y.size)
    return length((shifted - (shifted * weights) @ weights / (weights @ weights)) * weights)


def noise_of(rows: Observations, scatter: float, total: float, dof: int) -> tuple[float, list[str]]:
    """The standard deviation of the most precise rows, and why it is undefined if it is."""
    if rows.sigma is not None:
        return rows.sigma, []
    if not dof:
        return math.nan, ["The points fix the model but not its errors. Give sigma, or more rows."]
    if not total > 0:
        return math.nan, [f"{rows.y_axis.name!r} is constant, so it shows no scatter."]
    return scatter / math.sqrt(dof), []


def assemble(
    rows: Observations,
    model: Model,
    theta: Floats,
    root: Floats,
    residuals: PerRow,
    scatter: float,
    total: float,
    *,
    exact: tuple[Sequence[float], Sequence[float]] | None = None,
    **known: Any,
) -> Fit:
    """`root` is for rows that scatter by 1; `scatter` and `total` are lengths, of the weighted
    residuals and of y.

    `exact` gives the user's parameters and errors, if they are better known than `theta` shows.
    `known` overrides any field of the result.
    """
    dof = known.pop("dof", len(rows) - root.shape[1])
    scatter *= bool(dof)
    noise, cautions = noise_of(rows, scatter, total, dof)
    noise = known.pop("noise", noise)
    root = root * noise
    if exact:
        values, errors = exact[0], [error * noise for error in exact[1]]
    else:
        found, user_root = model.for_user(theta, root)
        values, errors = found.tolist(), [math.hypot(*row) for row in user_root.tolist()]
    unweighted = scatter
    if rows.weighted and not rows.relative:
        unweighted = residuals.length if isinstance(residuals, Deferred) else length(residuals)
    r = math.sqrt(1 - (scatter / total) ** 2) if dof and 0 < total >= scatter else math.nan
    if rows.width == 1 and "slope" in model.names:
        r = math.copysign(r, values[model.names.index("slope")])
    basis = "from the given σ, not rescaled"
    if rows.sigma is None:
        size = (
            "with relative weights" if rows.relative else f"standard deviation {number(noise, 3)}"
        )
        basis = f"from the scatter about the fit ({size})"
    points = rows.points
    fields = {
        "params": dict(zip(model.names, values, strict=True)),
        "stderr": dict(zip(model.names, errors, strict=True)),
        "curve": Curve(model, theta, root),
        "row_residuals": rows.data.source.by_input_row(residuals),
        "rss": unweighted * unweighted * rows.top_weight,
        "chi2": None if rows.sigma is None else (scatter / rows.sigma) * (scatter / rows.sigma),
        "r": r,
        "weights": rows.scaled(points.values[rows.width + 1]) if rows.weighted else None,
        "basis": basis,
        **known,
        "_warnings": (*cautions, *known.get("_warnings", ())),
    }
    return Fit(
        inputs=rows.data.inputs,
        width=rows.width,
        noise=noise,
        sigma_given=rows.sigma is not None,
        dof=dof,
        points=points,
        **fields,
    )
