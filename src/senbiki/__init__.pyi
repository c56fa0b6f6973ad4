from senbiki.api.choices.verbs import learn as learn
from senbiki.api.choices.verbs import load as load
from senbiki.api.column import biaverage as biaverage
from senbiki.api.column import k_average as k_average
from senbiki.api.column import modes as modes
from senbiki.api.column import principal_points as principal_points
from senbiki.api.fits.correlate import correlate as correlate
from senbiki.api.fits.fit import fit as fit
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

from . import sklearn as sklearn

__version__: str
