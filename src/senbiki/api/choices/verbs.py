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

    Each row is a candidate. `features` is a dense or sparse matrix (whose columns `names` may
    name), a frame or a path; or, with `data`, the columns to use. `case`, `chosen` (1 or 0),
    `subject` (who chose) and `available` (0 if not offered) are columns' names or arrays.

    `loss` is "softmax", the conditional logit, or "bonanza". `penalty` is "ridge" or "lasso";
    without a `strength`, held-out cases choose one.
    """
    loss = require_choice("loss", loss, LOSSES)
    penalty = penalty and require_choice("penalty", penalty, PENALTIES)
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
        _fitted={
            "score": expand_rows(scores + records.base_scores(weights), *places),
            "probability": expand_rows(softmax(scores, sets.ends), *places),
        },
    )


def load(path: str | PathLike[str]) -> Choices:
    """Read weights that `Choices.save` wrote, in this release or any before it."""
    return Choices(**read_weights(path))
