"""The commands that draw a line through two or more columns."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import senbiki as sb
from senbiki.cli import options as opt
from senbiki.fitting.models.catalogue import CURVES, ERRORS, LOSSES, PENALTIES

if TYPE_CHECKING:
    from senbiki.core.results.base import Result
    from senbiki.tables.table import Table

EPILOG = "\b\nCurves for --model:\n" + "\n".join(f"  {n:18}{text}" for n, text in CURVES.items())


def _text(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


def fit(
    table: "Table",
    x: Annotated[
        list[str] | None, Option("-x", "--x", metavar="COL", help="An x column; may be repeated.")
    ] = None,
    y: Annotated[
        str | None, Option("-y", "--y", metavar="COL", help="The y column, or a formula: log(y).")
    ] = None,
    sigma: Annotated[
        str | None, _text("COL|NUMBER", "The standard deviation of y. It is never rescaled.")
    ] = None,
    sigma_x: Annotated[
        str | None, Option("--sigma-x", "--sigma_x", metavar="COL|NUMBER", help="That of x.")
    ] = None,
    weights: Annotated[str | None, _text("COL|EXPR", "Relative weights, such as 1/x^2.")] = None,
    degree: Annotated[int | None, _text("N", "Fit a polynomial.")] = None,
    model: Annotated[str | None, _text("EXPR", "A formula, or a curve named below.")] = None,
    start: Annotated[str | None, _text("a=1,b=2", "Starting values; none is needed.")] = None,
    bounds: Annotated[str | None, _text("a=0:,b=1:5", "Limits on parameters.")] = None,
    fixed: Annotated[str | None, _text("a=1", "Hold parameters at these values.")] = None,
    intercept: Annotated[bool, Option(help="Whether a linear model has one.")] = True,
    loss: Annotated[str, _text("NAME", f"{', '.join(LOSSES)}.")] = LOSSES[0],
    errors: Annotated[str, _text("NAME", f"{', '.join(ERRORS)}.")] = ERRORS[0],
    penalty: Annotated[str | None, _text("NAME", f"{', '.join(PENALTIES)}.")] = None,
    strength: Annotated[float | None, Option(help="Of the penalty; else cross-validated.")] = None,
    by: Annotated[str | None, _text("COL", "Fit each value of this column apart.")] = None,
    shared: Annotated[str | None, _text("a,b", "With --by, the parameters in common.")] = None,
    lines: Annotated[int, _text("N", "2 fits two lines, and tests whether they are two.")] = 1,
    invert: Annotated[
        list[str] | None, _text("Y", "Find the x that gives this reading; may be repeated.")
    ] = None,
    derive: opt.Derive = None,
    seed: opt.Seed = 0,
    columns: opt.Columns = None,
    ignore: opt.Ignore = None,
) -> "Result":
    """Fit a line, a polynomial or any model, with its errors."""
    from senbiki.tables.table import comma_separated

    readings = [_number("--invert", text) for text in invert or ()]
    limits = {name: text.split(":") for name, text in _assignments("--bounds", bounds).items()}
    if any(len(two) != 2 for two in limits.values()):
        raise sb.DataError(f"--bounds is {bounds!r}. Write a=LOW:HIGH, leaving out an open side.")
    names = [
        n for text in x or () for n in ([text] if text in table.columns else comma_separated(text))
    ]
    result = sb.fit(
        names or None,
        y,
        data=table,
        sigma=_column_or_number(sigma, table),
        sigma_x=_column_or_number(sigma_x, table),
        weights=weights,
        degree=degree,
        model=model,
        start=_numbers("--start", start) or None,
        bounds={
            name: (_number("--bounds", low or "-inf"), _number("--bounds", high or "inf"))
            for name, (low, high) in limits.items()
        },
        fixed=_numbers("--fixed", fixed),
        intercept=intercept,
        loss=loss,
        errors=errors,
        penalty=penalty,
        strength=strength,
        by=by,
        shared=shared,
        lines=lines,
        columns=columns,
        ignore=ignore,
        seed=seed,
    )
    return result._with_estimates(derive or [], readings)


def correlate(
    table: "Table",
    x: Annotated[str | None, Option("-x", "--x", metavar="COL", help="One column.")] = None,
    y: Annotated[str | None, Option("-y", "--y", metavar="COL", help="The other.")] = None,
    level: Annotated[float, Option(help="Of the interval.")] = 0.95,
) -> "Result":
    """Give Pearson's correlation of two columns, with its interval."""
    return sb.correlate(x, y, data=table, level=level)


def _assignments(flag: str, text: str | None) -> dict[str, str]:
    pairs = [part.split("=") for part in text.split(",")] if text else []
    if any(len(pair) != 2 for pair in pairs):
        raise sb.DataError(f"{flag} is {text!r}. Write NAME=VALUE, with commas between them.")
    values = {name.strip(): value.strip() for name, value in pairs}
    if len(values) < len(pairs):
        raise sb.DataError(f"{flag} is {text!r}, which names a parameter twice. Keep one value.")
    return values


def _numbers(flag: str, text: str | None) -> dict[str, float]:
    return {name: _number(flag, value) for name, value in _assignments(flag, text).items()}


def _number(flag: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise sb.DataError(f"{flag} has {text!r}. Give a number, with a decimal point.") from None


def _column_or_number(given: str | None, table: "Table") -> str | float | None:
    if given is None or given in table.columns:
        return given
    try:
        return float(given.replace(",", "."))
    except ValueError:
        return given
