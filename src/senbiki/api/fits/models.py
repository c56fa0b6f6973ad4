"""From what the user gave as `model` to a formula in the table's columns."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted
from senbiki.fitting.models.catalogue import CURVES
from senbiki.fitting.models.formula import Formula, of_function, of_text
from senbiki.tables.parse.columns import as_column
from senbiki.tables.passes.loading import loaded
from senbiki.tables.table import Table, folded


def _name_of(model: str) -> str:
    return model.strip().lower().replace(" ", "-").replace("_", "-")


def columns_in(model: Any, table: Table) -> tuple[list[str], bool]:
    """Return the columns that the model names, and whether it needs an x besides."""
    if model is None or callable(model):
        return [], True
    if not isinstance(model, str):
        raise DataError(f"model is {model!r}. Give a formula, a curve's name or a function.")
    if _name_of(model) in CURVES:
        return [], True

    formula = of_text(model, tuple((name, name) for name in table.columns))
    return list(formula.columns), "x" in formula.names


def formula_for(model: Any, table: Table, xs: list[str], y: str) -> tuple[Table, Formula]:
    """Also return the table, with a note if the curve's name had two meanings."""

    if callable(model):
        held = loaded(table, xs)
        sample = np.array([as_column(held, name).values for name in xs])
        sample = sample[:, np.isfinite(sample).all(axis=0)]
        return table, of_function(model, xs, sample[:, :: sample.shape[1] // 50 + 1])
    if (name := _name_of(model)) in CURVES:
        if len(xs) != 1:
            raise DataError(f"The curve {name} takes one x, not {len(xs)}. Choose one.")
        if name == "logistic":
            name = (
                "hill" if _are_dilutions(as_column(loaded(table, xs), xs[0]).values) else "sigmoid"
            )
            scale = "the logarithm of " * (name == "hill")
            note = f"The logistic is in {scale}{xs[0]!r}: the curve {name}."
            table = replace(table, notes=(*table.notes, note))
        formula = of_text(CURVES[name], (("x", xs[0]),))
        return table, replace(formula, text=re.sub(r"\bx\b", lambda _: xs[0], formula.text))

    spellings = {name: name for name in table.columns} | ({"x": xs[0]} if len(xs) == 1 else {})
    formula = of_text(model, tuple(spellings.items()))
    spelled = {folded(spelling): spelling for spelling in spellings}
    if misspelt := [name for name in formula.names if folded(name) in spelled]:
        column = spelled[folded(misspelt[0])]
        raise DataError(
            f"The parameter {misspelt[0]!r} differs from the column {column!r} "
            "only in letter case. Spell the column exactly, or rename the parameter."
        )
    if not formula.columns:
        raise DataError(
            f"The model {model!r} uses no column. Write it in x or in {quoted(table.columns)}, or "
            f"name one of the curves {', '.join(CURVES)}."
        )
    if y in formula.columns:
        raise DataError(f"The model uses {y!r}, which is the column to explain. Take it out.")
    if unused := [name for name in xs if name not in formula.columns]:
        raise DataError(
            f"The model does not use the x column {unused[0]!r}. Use it, or leave it out."
        )
    if not formula.names:
        raise DataError(
            f"The model {model!r} has no parameters: every name in it is a column. Rename one."
        )
    return table, formula


def _are_dilutions(x: Any) -> bool:
    """Whether the values are more evenly spread in their logarithm than as they stand."""
    steps = np.unique(x[x > 0])
    if (x < 0).any() or steps.size < 3 or steps[-1] < 20 * steps[0]:
        return False
    return bool(np.median(steps) < steps[0] + 0.2 * (steps[-1] - steps[0]))
