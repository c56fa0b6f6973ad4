"""A fit as model × noise × loss × covariance, and the solution that a solver finds for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from senbiki.core.arrays import Floats, length
from senbiki.core.errors import DataError
from senbiki.fitting.losses import Loss, Penalty
from senbiki.fitting.models.base import Model
from senbiki.fitting.models.constrained import ConstrainedFormula, Constraints
from senbiki.fitting.models.design import Design
from senbiki.fitting.models.formula import Formula, of_design
from senbiki.fitting.noise import Noise
from senbiki.fitting.observations import WeightedRows
from senbiki.tables.passes.deferred import PerRow


class Covariance(Protocol):
    """A way to estimate the parameters' covariance.

    An `empirical` one ignores any given σ, and one that `uses_psi` differentiates the loss.
    """

    citation: str | None
    empirical: bool
    uses_psi: bool

    def factors(self, problem: "Problem", solution: "Solution", scale: float) -> Floats:
        """Return, for each of the model's curves, an L with covariance L·Lᵀ."""

    def describe(self, problem: "Problem", scale: float) -> str: ...


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything that defines a fit, apart from its rows."""

    model: Design | Formula
    noise: Noise
    loss: Loss
    covariance: Covariance
    penalty: Penalty | None
    constraints: Constraints
    seed: int

    @cached_property
    def constrained(self) -> ConstrainedFormula:
        formula = of_design(self.model) if isinstance(self.model, Design) else self.model
        return ConstrainedFormula.of(formula, self.constraints)

    @property
    def is_least_squares(self) -> bool:
        """Whether the values come from one weighted least-squares problem."""
        return not (self.loss.robust or self.noise.x_column)

    @property
    def method(self) -> str:
        if self.penalty:
            chosen = self.penalty.strength is None
            how = "chosen by five-fold cross-validation" if chosen else "as given"
            return f"penalised least squares, with the strength {how}"
        text = self.loss.description
        if self.noise.x_column:
            text = f"{text} on " * self.loss.robust + "orthogonal distance, with errors in x and y"
        return text + ", with shared parameters" * bool(self.constraints.shared)

    def beyond_a_design(self) -> dict[str, object]:
        """Name the options that take a model beyond a free design, and say which are given."""
        given = self.constraints
        held = {"fixed": given.fixed, "bounds": given.bounds, "shared": given.shared}
        return {"model": isinstance(self.model, Formula), **held}

    def beyond_a_line(self) -> dict[str, object]:
        """Do the same for a free straight line."""
        if not isinstance(design := self.model, Design):
            return self.beyond_a_design()
        shape = {"degree": design.degree is not None, "intercept=False": not design.intercept}
        return {"several x": len(design.axes) > 1, **shape, **self.beyond_a_design()}


def refuse_with(option: str, reason: str, others: Mapping[str, object]) -> None:
    """Raise an error if any of the `others` is given, since `option` cannot go with it."""
    for other, given in others.items():
        if given:
            raise DataError(
                f"A fit cannot have both {option} and {other}: {reason}. Leave one out."
            )


@dataclass(slots=True, eq=False)
class Solution:
    """`theta` is in the coordinates of `model`, and `params` are the same values for the user.

    The norms are roots of weighted sums of squares: of the residuals, and of y. `factor` is that
    of the covariance for unit noise, where the solver has it. A solver in memory also leaves its
    `rows`, and the `linearised` ones, which differ from them by any errors in x.
    """

    model: Model
    theta: Floats
    params: Floats
    dof: int
    residuals: PerRow
    residual_norm: float
    total_norm: float
    factor: Floats | None = None
    rows: WeightedRows | None = None
    linearised: WeightedRows | None = None
    r: float | None = None
    strength: float | None = None

    @classmethod
    def at(
        cls,
        model: Model,
        theta: Floats,
        rows: WeightedRows,
        linearised: WeightedRows,
        factor: Floats | None = None,
    ) -> "Solution":
        residuals = rows.y - model.values(theta, rows.columns)
        same = linearised is rows
        whitened = residuals * rows.weights if same else model.residuals(theta, linearised)
        total = (rows if same else rows._replace(weights=linearised.weights)).total_norm()
        dof = rows.y.size - model.free_count
        found = theta, model.user_values(theta), dof, residuals, length(whitened), total
        return cls(model, *found, factor, rows, linearised)
