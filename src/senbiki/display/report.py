"""`report`: one HTML file that holds a result, its pictures and how it was reached."""

import base64
import io
import warnings
from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from senbiki.core.atomic_write import atomic_write
from senbiki.core.errors import DataError
from senbiki.core.results.base import Result
from senbiki.core.results.html import render
from senbiki.display.methods import methods, references
from senbiki.display.plot import pictures_of
from senbiki.grouping.audit import Audit
from senbiki.grouping.comparison import Comparison


def report(result: Result, path: str | PathLike[str], *more: Result) -> Path:
    """Write a page of results, pictures and methods that needs no other file and no network.

    Parameters
    ----------
    result : Result
        What a verb returned.
    path : str or path
        The HTML file to write.
    *more : Result
        Further results, which follow the first.

    Returns
    -------
    Path

    Examples
    --------
    >>> import tempfile
    >>> import senbiki as sb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sb.report(sb.fit([0, 1, 2, 3], [0, 2, 4.5, 6]), f"{folder}/line.html").name
    'line.html'
    """
    file = Path(path).expanduser()
    if file.suffix.lower() not in (".html", ".htm"):
        raise DataError(f"A report is an HTML file, and cannot be {file.name!r}. End it in .html.")
    page = render(
        "report.html", "senbiki.display", sections=[_section(one) for one in (result, *more)]
    )
    with atomic_write(file) as draft:
        draft.write_text(page, encoding="utf-8")
    return file


def _section(result: Result) -> dict[str, Any]:
    if not isinstance(result, Result):
        raise DataError(f"Cannot report a {type(result).__name__}. Give the result of a verb.")
    audit = result.groups if isinstance(result, Comparison) else result
    paragraph = methods(result)
    return {
        "result": result,
        "pictures": [(title, _encoded(figure)) for title, figure in pictures_of(result)],
        "pairs": audit.weakest_first if isinstance(audit, Audit) else (),
        "methods": paragraph,
        "references": references(paragraph),
    }


def _encoded(figure: Figure) -> str:
    """Text stays text, so the reader's browser finds a font for it, in any script."""
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "senbiki"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(
            picture := io.BytesIO(), format="svg", metadata=dict.fromkeys(["Date", "Creator"])
        )
    return base64.b64encode(picture.getvalue()).decode()
