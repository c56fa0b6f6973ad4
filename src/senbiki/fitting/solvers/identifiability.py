"""Whether the rows determine a formula's parameters, and the errors to raise where they do not."""

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.core.kernel import kernel
from senbiki.core.phrases import quoted
from senbiki.fitting.models.constrained import ConstrainedFormula


def most_inflation(model: ConstrainedFormula) -> float:
    """Past this inflation of an error by other parameters, the derivatives' rounding decides it."""
    return 1e11 if model.formula.is_compiled else 1e7


def covariance_factor(model: ConstrainedFormula, r_factor: Floats) -> tuple[Floats, list[str]]:
    """Invert the R factor of the Jacobian. Also name any parameters that it does not determine."""
    free, count, most = model.free, model.free_count, most_inflation(model)
    own = r_factor if count == free.size else np.linalg.qr(r_factor[:-1, :-1][:, free]).R
    inverse, norms, factor = np.zeros((count, count)), np.zeros(count), np.zeros((free.size, count))
    if _invert(np.ascontiguousarray(own), norms, inverse) < most:
        factor[free] = inverse
        return factor, []
    usable = (norms > 1e-300) & (norms < np.inf)
    scaled = np.where(usable, own[:count, :count], 0) / np.where(usable, norms, 1)
    _, singular, axes = np.linalg.svd(scaled)
    weak = np.abs(axes[singular <= max(singular[-1], 1 / most)]).max(axis=0) > 1e-3
    return factor, model.names_at(np.flatnonzero(free)[weak])


def undetermined(names: list[str]) -> DataError:
    if len(names) == 1:
        return DataError(
            f"The data do not determine {names[0]!r}: at the best fit it has no effect. "
            "Hold it with fixed, or simplify the model."
        )
    return DataError(
        f"The parameters {quoted(names)} cannot be told apart: other values fit just as well. "
        "Hold one with fixed, simplify the model, or give a start if it has many parameters."
    )


def undefined(model: ConstrainedFormula) -> DataError:
    return DataError(
        f"The model {model.formula.text} is undefined for some row at every value tried, as a log "
        "or a root of a negative number is. Check it and the data, or give start."
    )


@kernel
def _invert(r_factor: Floats, norms: Floats, inverse: Floats) -> float:
    """Fill in the columns' norms and the inverse; return the greatest inflation, or infinity."""
    greatest = 0.0
    for j in range(norms.size):
        for i in range(j, -1, -1):
            norms[j] = np.hypot(norms[j], r_factor[i, j])
            left = 1.0 if i == j else 0.0
            for k in range(i + 1, j + 1):
                left -= r_factor[i, k] * inverse[k, j]
            inverse[i, j] = left / r_factor[i, i]
        for i in range(j + 1):
            inflation = abs(inverse[i, j]) * norms[i]
            greatest = max(greatest, inflation if inflation < np.inf else np.inf)
    return greatest
