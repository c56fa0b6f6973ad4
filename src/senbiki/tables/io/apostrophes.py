"""The apostrophe that keeps a spreadsheet from running a cell of a text file as a formula.

A cell that already has some gets one more, so that reading can always take one away.
"""

import polars as pl

from senbiki.tables.spellings import NUMERAL

_FORMULA = r"^'*\s*[=+@-]"
# Signs alone, as in +/-, can refer to nothing and call nothing.
_HARMLESS = "|".join([*NUMERAL.values(), r"^[+-][-+/ .]*$", r"^[+-](?:(?i:inf)|[0-9.,]+ ?%)$"])


def _is_formula(text: pl.Series) -> pl.Series:
    if not (suspect := text.str.contains(_FORMULA).fill_null(False)).any():
        return suspect
    return suspect & ~text.str.strip_chars_start("'").str.strip_chars().str.contains(_HARMLESS)


def escaped(text: pl.Series) -> pl.Series:
    formula = _is_formula(text)
    return ("'" + text).zip_with(formula, text).alias(text.name) if formula.any() else text


def unescaped(text: pl.Series) -> pl.Series:
    if not (marked := text.str.starts_with("'").fill_null(False)).any():
        return text
    return text.str.slice(1).zip_with(marked & _is_formula(text), text)


def unescaped_name(name: str) -> str:
    return unescaped(pl.Series([name]))[0] if name.startswith("'") else name
