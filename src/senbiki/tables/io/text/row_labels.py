"""How far each row's labels stand out, and so how readily it may be taken for a summary."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from senbiki.core.arrays import Floats
from senbiki.tables.parse.numerals import normalised
from senbiki.tables.spellings import DATE_OR_TIME, UNMEASURED

# The chance of a coincidence that is accepted, by what stands in the row's labels.
WORD_AMONG_NUMBERS, ODD_LABEL, ANY_LABEL, NO_LABELS, USUAL_LABEL = 1.0, 0.1, 2e-3, 1e-4, 0.0

# Among labels that are all different, these stand out. Their values must still match.
_HINTS = "(?i)^(?:(?:grand |sub-?)?totals?|sum|mean|average|avg|合計|小計|平均):?$"


def accepted_chances(
    labels: Sequence[pl.Series], values: Floats, first: pl.Series | None
) -> Floats:
    """`first` has the cells of the first column of `values`, if the table begins with it."""
    count = len(values)
    usual, odd = np.full(count, bool(labels)), np.zeros(count, dtype=bool)
    for cells in labels if count else ():
        patterns = _patterns(cells)
        repeats = (patterns == patterns.shift()).fill_null(False).to_numpy()
        # A label stands out if it never makes a run, or never recurs, where most others do.
        alone = ~patterns.is_in(patterns.filter(repeats).implode()).to_numpy()
        unique = patterns.is_unique().to_numpy()
        usual &= repeats
        odd |= (alone & (alone.mean() < 0.6)) | (unique & (unique.mean() < 0.5))
        odd |= ~repeats & patterns.str.contains(_HINTS).to_numpy()
    accepted = np.select([odd, usual], [ODD_LABEL, USUAL_LABEL], ANY_LABEL if labels else NO_LABELS)
    if first is not None and (unread := np.flatnonzero(np.isnan(values[:, 0]))).size:
        cells = normalised(first.gather(unread))
        is_name = ~(cells.str.contains("^[^0-9]*[0-9]+$") | cells.str.contains(UNMEASURED))
        accepted[unread[is_name.fill_null(False).to_numpy()]] = WORD_AMONG_NUMBERS
    return accepted


def _patterns(labels: pl.Series) -> pl.Series:
    """Return the same text for S1 and S12, for A and B, and for any two dates."""
    undated = labels.fill_null("").str.replace(f"{DATE_OR_TIME}.*", "0")
    return undated.str.replace_all("[0-9]+", "0").str.replace("^[A-Za-z](0?)$", "A$1")
