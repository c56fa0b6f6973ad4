"""One weighted least-squares solve in memory, which IRLS, ODR and the bootstrap repeat."""

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.fitting.models.base import Model
from senbiki.fitting.models.constrained import ConstrainedFormula, SharedFormula
from senbiki.fitting.observations import WeightedRows
from senbiki.fitting.solvers.global_fit import solve_shared
from senbiki.fitting.solvers.nonlinear import checked_factor, descend, task_for


def solve_weighted(model: Model, rows: WeightedRows, start: Floats) -> Floats:
    """Return the minimum near `start`."""
    if isinstance(model, SharedFormula):
        return solve_shared(model, rows, start)
    if isinstance(model, ConstrainedFormula):
        found = descend(task_for(model, rows), start)
        checked_factor(model, found)
        return found.theta
    terms = model.jacobian(start, rows.columns)
    terms *= rows.weights[:, None]
    gram, target = terms.T @ terms, rows.y * rows.weights
    norms = np.sqrt(gram.diagonal()) + 1e-300
    eigenvalues, axes = np.linalg.eigh(gram / norms / norms[:, None])
    if eigenvalues[0] < 1e-8:
        theta, _, rank, _ = np.linalg.lstsq(terms / norms, target, rcond=1e-14)
        if rank < start.size:
            raise DataError("The rows that keep any weight do not fix the model. Use huber.")
        return theta / norms
    axes /= norms[:, None]
    theta = np.zeros(start.size)
    for _ in range(2):  # the second round regains the digits that the Gram matrix lost
        theta += axes @ ((target - terms @ theta) @ terms @ axes / eigenvalues)
    return theta
