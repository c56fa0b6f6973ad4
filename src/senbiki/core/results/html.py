"""The templates that turn a result's facts into HTML, escaping every text."""

from functools import cache
from typing import Any

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from senbiki.core.results.facts import Grid, Histogram
from senbiki.core.results.text import inert

_OWN_PACKAGE = "senbiki.core.results"
_WIDTH, _HEIGHT = 400, 110


def render(template: str, package: str = _OWN_PACKAGE, **values: Any) -> str:
    """Fill in a template of `package`, which may import the shared ones."""
    return _environment(package).get_template(template).render(values)


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(_OWN_PACKAGE)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    environment.tests["grid"] = lambda shown: isinstance(shown, Grid)
    environment.filters["outlines"] = _outlines
    return environment


def _outlines(histogram: Histogram) -> dict[str, Any]:
    """Return the polygon of each stacked class, the topmost first, and the marks' places."""
    binned = histogram.coarsened(70)
    low, high = binned.edges[[0, -1]]
    x = np.repeat((binned.edges - low) / (high - low) * _WIDTH, 2)
    tops = np.cumsum(binned.counts, axis=0) / (binned.pooled.max() or 1)
    outlines = (_HEIGHT * (1 - np.r_[0, np.repeat(top, 2), 0]) for top in tops)
    polygons = [" ".join(map("{:.1f},{:.1f}".format, x, y)) for y in outlines]
    marks = [
        (round(float(np.clip((place - low) / (high - low), 0, 1)) * _WIDTH, 1), name)
        for place, name in sorted(binned.marks)
    ]
    layers = list(enumerate(polygons))[::-1]
    return {"layers": layers, "marks": marks, "width": _WIDTH, "height": _HEIGHT}
