"""NIST's certified regressions, through the public `fit` with default settings."""

import json

import numpy as np
from reference import FOLDER

import senbiki as sb


def certified(kind):
    """By name, the "linear" or "nonlinear" problems; none if the reference data are absent."""
    path = FOLDER / "nist" / "certified.json"
    problems = json.loads(path.read_text()) if path.exists() else {}
    return {name: problem for name, problem in problems.items() if problem["kind"] == kind}


def digits(found, exact):
    """The fewest that agree; where the certified value is zero, the decimal places that do."""
    found, exact = np.array(list(found), float), np.array(list(exact), float)
    return -np.log10((np.abs(found - exact) / np.where(exact, np.abs(exact), 1)).max() + 1e-16)


def fit_linear(problem):
    model, count = problem["model"], len(problem["params"])
    options = (
        {} if "x1" in model else {"degree": count - 1} if "b0" in model else {"intercept": False}
    )
    fit = sb.fit(y="y", data=FOLDER / "nist" / problem["file"], **options)
    return [
        digits(getattr(fit, part).values(), problem[part].values()) for part in ("params", "stderr")
    ]


def fit_formula(problem, start=None):
    """The digits of the parameters and of their errors, and whether the cost is the certified."""
    fit = sb.fit(
        y="log(y)" if "Nelson" in problem["file"] else "y",
        data=FOLDER / "nist" / problem["file"],
        model=problem["model"],
        start=start and dict(zip(problem["params"], start, strict=True)),
    )
    scores = [
        digits(map(getattr(fit, part).get, problem[part]), problem[part].values())
        for part in ("params", "stderr")
    ]
    return *scores, fit.rss <= float(problem["rss"]) * (1 + 1e-7) + 1e-24
