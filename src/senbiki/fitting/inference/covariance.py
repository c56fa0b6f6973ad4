"""From the triangular factor of a model's derivatives to its covariance, if there is one."""

import numpy as np

from senbiki.core.arrays import Bools, Floats
from senbiki.core.errors import DataError
from senbiki.core.kernel import kernel
from senbiki.core.phrases import quoted


def inverse_root(triangle: Floats, free: Bools, most: float) -> tuple[Floats, list[int]]:
    """A root of the covariance of the `free` parameters; or else which others can stand in for.

    That is so where the others inflate a parameter's error more than `most` times.
    """
    count = int(np.count_nonzero(free))
    own = triangle if count == free.size else np.linalg.qr(triangle[:-1, :-1][:, free]).R
    inverse, sizes, root = np.zeros((count, count)), np.zeros(count), np.zeros((free.size, count))
    if _invert(np.ascontiguousarray(own), sizes, inverse) < most:
        root[free] = inverse
        return root, []
    usable = (sizes > 1e-300) & (sizes < np.inf)
    scaled = np.where(usable, own[:count, :count], 0) / np.where(usable, sizes, 1)
    _, strengths, axes = np.linalg.svd(scaled)
    weak = np.abs(axes[strengths <= max(strengths[-1], 1 / most)]).max(axis=0) > 1e-3
    return root, np.flatnonzero(free)[weak].tolist()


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


@kernel
def _invert(triangle: Floats, sizes: Floats, inverse: Floats) -> float:
    """Fill in the columns' lengths and the inverse; return the greatest inflation, or infinity."""
    greatest = 0.0
    for j in range(sizes.size):
        for i in range(j, -1, -1):
            sizes[j] = np.hypot(sizes[j], triangle[i, j])
            left = 1.0 if i == j else 0.0
            for k in range(i + 1, j + 1):
                left -= triangle[i, k] * inverse[k, j]
            inverse[i, j] = left / triangle[i, i]
        for i in range(j + 1):
            inflation = abs(inverse[i, j]) * sizes[i]
            greatest = max(greatest, inflation if inflation < np.inf else np.inf)
    return greatest
