"""Lines through data (`fit`, `learn`) and between data (`split`, `audit`, `cluster`)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from senbiki.core.version import __version__ as __version__

_HOMES = {
    "Audit": "grouping.audit",
    "Boundary": "grouping.boundary",
    "Choices": "choices.result",
    "Comparison": "grouping.comparison",
    "Correlation": "fitting.correlation",
    "DataError": "core.errors",
    "Estimate": "core.results.estimate",
    "Fit": "fitting.result",
    "Fits": "fitting.grouped",
    "Mixture": "modality.mixtures",
    "Modes": "modality.modes",
    "Split": "grouping.split",
    "audit": "api.groups.verbs",
    "biaverage": "api.column",
    "cluster": "api.groups.verbs",
    "compare_criteria": "api.groups.verbs",
    "correlate": "api.fits.verbs",
    "fit": "api.fits.verbs",
    "k_average": "api.column",
    "learn": "api.choices.verbs",
    "load": "api.choices.verbs",
    "modes": "api.column",
    "plot": "display.plot",
    "principal_points": "api.column",
    "read": "tables.io.files",
    "report": "display.report",
    "split": "api.groups.verbs",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from senbiki.api.choices.verbs import learn as learn
    from senbiki.api.choices.verbs import load as load
    from senbiki.api.column import biaverage as biaverage
    from senbiki.api.column import k_average as k_average
    from senbiki.api.column import modes as modes
    from senbiki.api.column import principal_points as principal_points
    from senbiki.api.fits.verbs import correlate as correlate
    from senbiki.api.fits.verbs import fit as fit
    from senbiki.api.groups.verbs import audit as audit
    from senbiki.api.groups.verbs import cluster as cluster
    from senbiki.api.groups.verbs import compare_criteria as compare_criteria
    from senbiki.api.groups.verbs import split as split
    from senbiki.choices.result import Choices as Choices
    from senbiki.core.errors import DataError as DataError
    from senbiki.core.results.estimate import Estimate as Estimate
    from senbiki.display.plot import plot as plot
    from senbiki.display.report import report as report
    from senbiki.fitting.correlation import Correlation as Correlation
    from senbiki.fitting.grouped import Fits as Fits
    from senbiki.fitting.result import Fit as Fit
    from senbiki.grouping.audit import Audit as Audit
    from senbiki.grouping.boundary import Boundary as Boundary
    from senbiki.grouping.comparison import Comparison as Comparison
    from senbiki.grouping.split import Split as Split
    from senbiki.modality.mixtures import Mixture as Mixture
    from senbiki.modality.modes import Modes as Modes
    from senbiki.tables.io.files import read as read


def __getattr__(name: str) -> Any:
    if name == "sklearn":
        return import_module("senbiki.sklearn")
    if name not in _HOMES:
        raise AttributeError(f"module 'senbiki' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"senbiki.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
