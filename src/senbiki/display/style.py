"""The colours and captions that the pictures share."""

import re
import textwrap

from matplotlib import colormaps
from matplotlib.typing import ColorType

from senbiki.core.results.text import inert

# Okabe and Ito's colours, which stay distinct under colour blindness.
BLUE, ORANGE, RED = "#0072B2", "#E69F00", "#D55E00"
GREY, DARK = "#BBBBBB", "#333333"
_PALETTE = (BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", RED, "#D9C91E")

Inches = tuple[float, float]


def colour(index: int, count: int) -> ColorType:
    if count <= len(_PALETTE):
        return _PALETTE[index]
    return colormaps["turbo"](0.05 + 0.9 * (index * 0.618 % 1))


def caption(text: str, width: int = 80) -> str:
    unbroken = re.sub(r"\bp ([=<]) ", "p\xa0\\1\xa0", inert(text))
    return textwrap.fill(unbroken, width, max_lines=4, placeholder=" …")
