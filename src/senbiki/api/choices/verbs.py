"""The public functions `learn` and `load`."""

import math
from collections.abc import Sequence
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from senbiki.api.arguments import Names
from senbiki.api.choices.records import gather_records
from senbiki.choices.choice_sets import softmax
from senbiki.choices.learning import LOSSES, PENALTIES, Learner
from senbiki.choices.result import Choices
from senbiki.choices.storage import read_weights
from senbiki.core.arrays import frozen
from senbiki.core.counter_rng import LARGEST_SEED
from senbiki.core.errors import DataError, require_choice, require_whole
from senbiki.core.threads import serial_blas
from senbiki.tables.passes.chunks import expand_rows

_FEW_SUBJECTS = 30


def learn(
    features: Any = None,
    case: Any = None,
    chosen: Any = None,
    *,
    data: Any = None,
    ignore: Names = None,
    names: Sequence[str] | None = None,
    subject: Any = None,
    available: Any = None,
    loss: str = "softmax",
    penalty: str | None = None,
    strength: float | None = None,
    seed: int = 0,
) -> Choices:
    """Fit weights so that in each case the chosen candidate scores above the others.

    Parameters
    ----------
    features : matrix, frame, path, str or list of str, optional
        A row for each candidate, dense or sparse; or the columns of `data` to use, of which text
        becomes indicators. By default, its other columns of numbers.
    case, chosen : array_like or str
        The case that each candidate belongs to, and whether it was chosen (1 or 0, yes or no).
    data : frame, dict or path, optional
        The table that names refer to.
    ignore : str or list of str, optional
        Columns of a table that are not features.
    names : list of str, optional
        Names for the columns of a matrix.
    subject : array_like or str, optional
        Who chose. Errors are clustered by subject, and whole subjects are held out.
    available : array_like or str, optional
        0 for a candidate that was not offered.
    loss : {"softmax", "bonanza"}
        The conditional logit's, or the sum of sigmoids that Hoki used for shogi.
    penalty : {"ridge", "lasso"}, optional
        Shrink the weights. They then have no standard errors.
    strength : float, optional
        Of the penalty. By default, cross-validation chooses it.
    seed : int
        Fixes the folds.

    Returns
    -------
    Choices

    Examples
    --------
    >>> import senbiki as sb
    >>> trips = {"trip": [1, 1, 2, 2, 3, 3], "fare": [1, 2] * 3, "took": [1, 0, 1, 0, 0, 1]}
    >>> sb.learn(trips, "trip", "took").weights.round(3)  # a dearer fare halves the odds
    array([-0.693])
    """
    loss = require_choice("loss", loss, LOSSES)
    penalty = None if penalty is None else require_choice("penalty", penalty, PENALTIES)
    require_whole("seed", seed, 0, LARGEST_SEED)
    if strength is not None:
        if not (penalty and isinstance(strength, Real) and 0 <= strength < math.inf):
            raise DataError(f"strength is {strength!r}. Give zero or more, and a penalty with it.")
        strength = float(strength)
    roles = {"case": case, "chosen": chosen, "subject": subject, "available": available}
    records = gather_records(features, roles, data, ignore, names)
    sets, subjects = records.sets, records.cases.subjects
    count = None if subjects is None else int(subjects.max()) + 1
    if count == 1:
        raise DataError("There is only one subject, so none can be held out. Leave subject out.")
    with serial_blas():
        learner = Learner(sets, loss, penalty)
        learned = learner.learn(records.inputs.columns, strength, subjects, seed)
    weights, warnings = learned.weights, []
    if not learned.converged:
        remedy = "a greater strength" if learned.strength else "a penalty"
        warnings.append(f"The fit did not converge: it may have no finite minimum. Give {remedy}.")
    if learned.factor is not None and count and count < _FEW_SUBJECTS:
        warnings.append(f"With only {count} subjects, the clustered errors are likely too small.")
    scores = sets.among(np.arange(sets.ends.size - 1)).scores(weights)
    bases = 0.0 if records.bases is None else np.repeat(records.bases @ weights, np.diff(sets.ends))
    places = records.cases.rows, records.input_rows
    return Choices(
        inputs=records.inputs,
        _warnings=tuple(warnings),
        weights=frozen(weights),
        scales=frozen(learned.scales),
        _covariance_factor=learned.factor,
        loss=loss,
        penalty=penalty,
        strength=learned.strength,
        loglik=-sets.loss(weights, False)[0] * sets.cases.size if loss == "softmax" else math.nan,
        converged=learned.converged,
        cases=sets.cases.size,
        subjects=count,
        match_rate=float(sets.matches(weights).mean()),
        held_out_match_rate=learned.held_out_match_rate,
        chance_rate=float(np.mean(1 / sets.sizes)),
        seed=seed,
        _indicators=records.indicators,
        fitted={
            "score": expand_rows(scores + bases, *places),
            "probability": expand_rows(softmax(scores, sets.ends), *places),
        },
    )


def load(path: str | PathLike[str]) -> Choices:
    """Read weights that `Choices.save` wrote, in this release or any before it.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    Choices

    Examples
    --------
    >>> import tempfile, senbiki as sb
    >>> learned = sb.learn([1, 2] * 3, [1, 1, 2, 2, 3, 3], [1, 0, 1, 0, 0, 1])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     learned.save(f"{folder}/weights.json")
    ...     sb.load(f"{folder}/weights.json").weights.round(3)
    array([-0.693])
    """
    return Choices(**read_weights(path))
