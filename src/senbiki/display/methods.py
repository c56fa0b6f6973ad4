"""How a result was reached, as a paragraph for a paper, with its references."""

from senbiki.choices.result import Choices
from senbiki.core.phrases import counted, listed, number
from senbiki.core.results.base import Result
from senbiki.core.version import __version__
from senbiki.display.bibliography import WORKS
from senbiki.fitting.correlation import Correlation
from senbiki.fitting.grouped import Fits
from senbiki.fitting.losses import PENALTIES
from senbiki.fitting.result import Fit
from senbiki.grouping.audit import Audit
from senbiki.grouping.boundary import Boundary
from senbiki.grouping.comparison import Comparison
from senbiki.grouping.settings import Settings
from senbiki.grouping.split import Split
from senbiki.modality.modes import Modes

_PAPER = "Nakamura & Tsuchiya 2019"


def methods(result: Result) -> str:
    inputs = result.inputs
    text, seed = _account(result)
    columns = counted(len(inputs.columns), "column")
    columns += f" ({inputs.representation or listed(inputs.columns, 6)})"
    rows = f"The analysis used {counted(inputs.rows, 'row')} and {columns}"
    if inputs.dropped:
        rows += f", leaving out {counted(inputs.dropped_count, 'incomplete row')}"
    seeded = "" if seed is None else f" and the random seed {seed}"
    return f"{rows}. {text} It was carried out with senbiki {__version__}{seeded}."


def references(paragraph: str) -> list[str]:
    cited = [f"{key[:-5]} ({key[-4:]}). {rest}" for key, rest in WORKS.items() if key in paragraph]
    return [*cited, f"The senbiki maintainers. senbiki, version {__version__} (software)."]


def _account(result: Result) -> tuple[str, int | None]:
    match result:
        case Fit():
            return _fit(result), result._fitted.problem.seed
        case Fits():
            return _fits(result), next(iter(result.values()))._fitted.problem.seed
        case Choices():
            return _choices(result), result.seed
        case Split():
            return _split(result), result.settings.seed
        case Audit():
            return _audit(result), result.settings.seed
        case Comparison():
            rivals = (
                "The number of groups was also chosen by BIC (Schwarz 1978) and EIC of normal "
                "mixtures, the gap statistic (Tibshirani, Walther & Hastie 2001), Wolfe's test and "
                "three indices of unimodality."
            )
            return f"{_audit(result.groups)} {rivals}", result.groups.settings.seed
        case Modes():
            return (
                "Peaks were counted by testing each candidate valley against one hill of any "
                f"shape (α = {result.alpha:g}), allowing for the search. The biaverage and "
                f"two-normal mixtures follow {_PAPER}.",
                result.seed,
            )
    assert isinstance(result, Correlation)
    interval = f"{100 * result.level:g}% interval from the z transformation (Fisher 1921)"
    return f"Pearson's r is given with a two-sided t test and a {interval}.", 0


def _cited(text: str, citation: str | None) -> str:
    return f"{text} ({citation})" if citation else text


def _fit(fit: Fit) -> str:
    fitted, problem = fit._fitted, fit._fitted.problem
    text = f"The model {fitted.points.y_axis.title} = {problem.model.text} was fitted by "
    text += _cited(problem.method, problem.loss.citation)
    text += ", with each row weighted by its precision" * (fitted.weights is not None)
    if problem.constraints.shared or not fitted.model.is_linear:
        text += ", using Levenberg–Marquardt steps (Marquardt 1963)"
    text += f", holding {listed(fixed)} fixed." if (fixed := problem.constraints.fixed) else "."
    if penalty := problem.penalty:
        return (
            f"{text} The penalty was {_cited(penalty.name, penalty.citation)}, of strength "
            f"{number(fit.strength, 3)} on standardised columns. It biases the values, so no "
            "standard errors are given."
        )
    errors = _cited(problem.covariance.describe(problem, fitted.scale), problem.covariance.citation)
    known = fitted.tail_dof is None
    tail = "the normal distribution" if known else f"t with {fit.dof:,} degrees of freedom"
    profile = "the profile of the sum of squares and " * bool(fit._profile)
    return f"{text} Standard errors: {errors}. The 95% intervals use {profile}{tail}."


def _fits(fits: Fits) -> str:
    key, first = next(iter(fits.items()))
    each = f"For the first, {key}: {_fit(first)}"
    if fits.verdict:
        return (
            "Two lines were fitted by giving each row to the nearer, and held-out positions "
            f"between them were tested for a valley (α = 0.05). {each}"
        )
    shared = f", with {listed(fits.shared)} in common" if fits.shared else ""
    return f"One fit was made for each of {len(fits):,} values of {fits.by}{shared}. {each}"


def _choices(choices: Choices) -> str:
    loss = "a conditional logit (McFadden 1974)"
    if choices.loss != "softmax":
        loss = "the Bonanza loss (Hoki & Kaneko 2014)"
    text = f"Weights were learned from {counted(choices.cases, 'case')} by {loss}"
    if choices.penalty:
        penalty = _cited(choices.penalty, PENALTIES[choices.penalty].citation)
        text += f", with {penalty} of strength {number(choices.strength, 3)}"
    if choices._covariance_factor is not None and choices.subjects:
        text += f"; standard errors are clustered by {counted(choices.subjects, 'subject')}"
    return f"{text}."


def _valley(settings: Settings, pairs: tuple[Boundary, ...]) -> str:
    origin = "independent of" if settings.external else "derived from"
    text = (
        f"Rows were projected on a {settings.score} discriminant score (Fisher 1936; {_PAPER}), "
        "cross-fitted in five folds so that no row was scored by a direction that saw it, and the "
        "pooled scores were tested for a valley against one hill of any shape "
        f"(α = {settings.alpha:g}). In up to five dimensions, curved valleys were also sought by "
        f"counting neighbours. The labels were treated as {origin} these columns."
    )
    if settings.criterion != "valley":
        text += f" The verdict itself follows the criterion {settings.criterion} of {_PAPER}."
    if pairs and pairs[0].batches is not None:
        text += (
            " Each boundary was tested again within the batches that held both of its sides, and "
            "called confounded where none did."
        )
    return text


def _split(split: Split) -> str:
    first, second = split.groups
    test = _valley(split.settings, (split.boundary,))
    return f"The groups {first} and {second} were compared. {test}"


def _audit(audit: Audit) -> str:
    start = "Cuts were proposed on a sample"
    if not audit.searched:
        start = f"The rows had {counted(len(audit.given), 'label')}"
    return (
        f"{start}, and the nearest two groups that no valley separated were merged in turn, "
        f"leaving {counted(audit.k, 'group')}. The level of each test fell as cuts were removed "
        f"(Simes 1986). {_valley(audit.settings, audit.pairs)}"
    )
