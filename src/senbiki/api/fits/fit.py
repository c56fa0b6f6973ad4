"""The verb `fit`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from senbiki.api.arguments import Names
from senbiki.api.fits.specification import Specification, require_together, unused_start
from senbiki.api.fits.variables import gather_variables
from senbiki.core.errors import require_whole
from senbiki.fitting.assemble import fit_problem
from senbiki.fitting.grouped import Fits, fit_each, parts_of
from senbiki.fitting.result import Fit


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
) -> Fit | Fits:
    """Fit a line, a polynomial, several x columns or any model, with its errors.

    Parameters
    ----------
    x : array_like, str or list of str, optional
        One column or several, or their names in `data`. By default, the other columns of numbers.
    y : array_like or str, optional
        The column to explain, its name, or a formula in the columns such as ``"log(y)"``.
    data : frame, dict or path, optional
        The table that names refer to. One with two columns of numbers needs no names.
    sigma : float, array_like or str, optional
        The standard deviation of y. It is believed: the errors follow from it and are not
        rescaled. Without it, they are estimated from the scatter.
    sigma_x : float, array_like or str, optional
        The standard deviation of x. With `sigma`, it gives a fit by orthogonal distance.
    weights : array_like or str, optional
        Relative weights, as 1/variance, in place of `sigma`.
    degree : int, optional
        Fit a polynomial of this degree.
    model : str or callable, optional
        A formula such as ``"a*exp(-x/tau) + c"``, the name of a curve, or a function f(x, a, b).
    start : dict or sequence of float, optional
        Starting values for a model. Without them, a start is searched for.
    bounds : dict of str to (low, high), optional
        Limits on parameters, with None for an open side.
    fixed : dict of str to float, optional
        Parameters to hold at these values.
    intercept : bool
        Whether a line, a polynomial or a sum of columns has one.
    loss : {"squares", "huber", "tukey", "theil-sen"}
        What to minimise. All but the first resist outliers.
    errors : {"model", "sandwich", "bootstrap"}
        Where the errors come from: the noise model, each row's own residual, or resampled rows.
    penalty : {"ridge", "lasso", "elastic-net"}, optional
        Shrink the coefficients of standardised columns. The fit then has no errors.
    strength : float, optional
        Of the penalty. By default, cross-validation chooses it.
    by : array_like or str, optional
        Fit the rows of each of its values apart.
    shared : str or list of str, optional
        With `by`, the parameters that all the curves have in common.
    lines : {1, 2}
        With 2, fit two lines to one cloud, and test whether they are really two.
    columns, ignore : str or list of str, optional
        The columns to take an unnamed x or y from, and those to leave out.
    seed : int
        Fixes the search for a start, the resamples and the folds.

    Returns
    -------
    Fit
        Or `Fits`, with `by` or ``lines=2``.

    Raises
    ------
    DataError
        If the rows cannot support the fit, or two options cannot go together.

    Examples
    --------
    >>> import senbiki as sb
    >>> sb.fit([0, 1, 2, 3], [0, 2, 4.5, 6], sigma=0.1).headline
    'y = (2.050 ± 0.045) × x + (0.050 ± 0.084)'
    >>> decay = {"t": [0, 1, 2, 3, 4], "volts": [8.1, 3.9, 2.0, 1.1, 0.5]}
    >>> sb.fit(data=decay, y="volts", model="a*exp(-t/tau)").derive("log(2)*tau")
    log(2)*tau = 0.989 ± 0.022 (95% interval 0.920 to 1.058)
    """
    specification = Specification(
        model,
        degree,
        intercept,
        start,
        bounds,
        fixed,
        shared,
        loss,
        errors,
        penalty,
        strength,
        seed,
    )
    require_whole("lines", lines, 1, 2)
    require_together("shared", shared, "by", by is not None)
    given = {"y": y, "sigma": sigma, "weights": weights, "sigma_x": sigma_x, "by": by}
    streamed = specification.streams and lines == 1 and by is sigma_x is None
    centred = bool(specification.is_design and intercept)
    variables = gather_variables(
        x, given, data, columns, ignore, model, bool(intercept), centred, streamed=streamed
    )
    problem, rows, keys = specification.problem(variables), variables.rows, variables.keys
    result: Fit | Fits
    if lines == 2:
        from senbiki.fitting.two_lines import fit_two_lines

        result = fit_two_lines(problem, rows)
    elif keys is None:
        result = fit_problem(problem, rows)
    else:
        from senbiki.fitting.shared import fit_shared

        method = fit_shared if problem.constraints.shared else fit_each
        result = method(problem, rows, parts_of(rows, keys.names), keys.column)
    if notes := unused_start(problem):
        return replace(result, inputs=replace(result.inputs, notes=result.inputs.notes + notes))
    return result
