"""The one error that bad input raises, and the checks that several verbs share."""

from collections.abc import Collection
from importlib import import_module
from numbers import Integral, Real
from typing import Any

from senbiki.core.phrases import quoted

_JOINERS = str.maketrans("", "", "-–_ ")


class DataError(ValueError):
    """The data cannot support the request. The message names the cause and the remedy.

    Examples
    --------
    >>> import senbiki as sb
    >>> sb.read("absent.csv")
    Traceback (most recent call last):
    senbiki.core.errors.DataError: There is no file 'absent.csv'. Check its name and folder.
    """


class NoRows(DataError):
    """A table has its header and nothing else."""


class Undetermined(DataError):
    """Other values of the parameters would fit the rows just as well."""


def require_extra(module: str, extra: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise DataError(
            f"{purpose} needs the extra {extra!r}. Install it from senbiki's checkout: "
            f"pip install '.[{extra}]'"
        ) from error


def require_choice(name: str, value: object, choices: Collection[str]) -> str:
    spellings = {choice.replace("-", ""): choice for choice in choices}
    chosen = spellings.get(str(value).lower().translate(_JOINERS))
    if chosen is None:
        raise DataError(f"There is no {name} {value!r}. Choose one of {quoted(choices)}.")
    return chosen


def require_fraction(name: str, value: object, example: float) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise DataError(f"{name} is {value!r}. Give a number between 0 and 1, such as {example}.")


def require_whole(name: str, value: object, least: int, most: int) -> None:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise DataError(f"{name} is {value!r}. Give a whole number from {least:,} to {most:,}.")
