"""Splitting cells such as $1,200, 5%, (2.9) and 3×10² mg into a plain numeral and a unit."""

import polars as pl

from senbiki.tables.spellings import PLURAL, QUANTITY, SUPERSCRIPTS, TIMES


def split_quantities(text: pl.Series) -> pl.DataFrame:
    """Return each cell's `numeral` and `unit`, or nulls. A `spaced` unit is set off as a word."""
    parts = text.alias("").str.extract_groups(QUANTITY).struct.unnest()
    sign, currency, unit = pl.col("sign") + pl.col("inner_sign"), pl.col("currency"), pl.col("unit")
    number = pl.col("number").str.replace("(10)([⁺⁻⁰¹²³⁴-⁹])", "$1^$2")
    number = number.str.replace_many(SUPERSCRIPTS).str.replace(rf"{TIMES}10\^", "e")
    number = number.str.replace(r"^([+-]?)10\^", "${1}1e")
    balanced = sign.str.contains("(", literal=True) == (pl.col("close") == ")")
    written = pl.when(balanced).then(currency.str.strip_chars() + unit.str.strip_chars())
    return parts.select(
        numeral=pl.when(balanced).then(sign.str.replace("(", "-", literal=True) + number),
        unit=written,
        singular=written.str.replace(PLURAL, "$1"),
        spaced=~unit.str.contains("^[A-Za-z]"),
    )


def commonest_unit(parts: pl.DataFrame) -> tuple[str, pl.Series]:
    """Return the unit that most of these split cells have, and which of them are in it.

    A bare zero is the same in any unit. A bare 5 among percentages is not.
    """
    known = parts.drop_nulls("unit")
    if known.is_empty():
        return "", parts["unit"].is_not_null()
    zero = pl.col("numeral").str.contains("^[+-]?[0.,]+$") & (pl.col("unit") == "")
    known = known.filter(~zero | zero.all())
    singular = known["singular"].mode().sort()[-1]
    unit = known.filter(pl.col("singular") == singular)["unit"].sort()[-1]
    return unit, parts.select(((pl.col("singular") == singular) | zero).fill_null(False))[:, 0]
