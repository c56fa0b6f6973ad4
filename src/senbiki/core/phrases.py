"""Formatting numbers and lists for a reader."""

import math
from collections.abc import Collection
from decimal import Context, Decimal

UNDEFINED = "undefined"
SMALLEST_P = 1e-12
_EXACT = Context(prec=800)


def number(value: float | None, digits: int = 4) -> str:
    if value is None or math.isnan(value):
        return UNDEFINED
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def numbers(values: Collection[float], digits: int = 4) -> str:
    """Format values with enough digits to tell them apart, however far from zero they lie."""
    span = max(values) - min(values)
    if 0 < span < math.inf:
        digits += min(max(int(math.log10(max(map(abs, values)) / span)) - 1, 0), 12)
    return ", ".join(number(value, digits) for value in values)


def to_error(value: float, error: float) -> str:
    """Format `value` rounded at the second significant digit of `error`."""
    if not (math.isfinite(value) and 0 < error < math.inf):
        return number(value, 12)
    rounded = Decimal(value).quantize(Decimal(f"{error:.1e}"), context=_EXACT)
    size = max(abs(value), error)
    if rounded.is_zero():
        rounded = rounded.copy_abs()
    return f"{rounded:f}" if 1e-4 <= size < 1e7 else f"{rounded:e}"


def with_error(value: float, error: float) -> str:
    return f"{to_error(value, error)} ± {to_error(error, error)}"


def coefficient(r: float) -> str:
    """Format a correlation, with enough digits that it is not rounded to 1."""
    gap = 1 - abs(r)
    return number(r, max(4, 2 - math.floor(math.log10(gap))) if gap > 1e-14 else 4)


def probability(p: float | None) -> str:
    """Format a p-value, or a bound for a tiny one, because no tail is known that well."""
    return f"< {SMALLEST_P:g}" if p is not None and p <= SMALLEST_P else number(p, 2)


def p_phrase(p: float | None) -> str:
    text = probability(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Collection[object], most: int = 12, between: str = ", ") -> str:
    most += len(items) == most + 1  # "and 1 more" would be no shorter
    shown = between.join(str(item) for item, _ in zip(items, range(most), strict=False))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def quoted(items: Collection[object], most: int = 12) -> str:
    return listed([repr(item) for item in items], most)
