"""Patterns for what a cell of text can be, valid both in Python's `re` and in polars."""

NO_LABEL = ("", "na", "n/a", "#n/a", "nan", "null", "<na>")
NO_NUMBER = (*NO_LABEL, "none", "nat", "missing", "-", "--", "—", "–", ".", "?")


def _numeral(mark: str, thousands: str) -> str:
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{3}})+|[0-9]+)"
    return rf"^[+-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


NUMERAL = {".": _numeral(".", ", '’"), ",": _numeral(",", ". '’")}

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE_OR_TIME = (
    r"(?i)^(?:[0-9]{1,4}[-/.年][0-9]{1,2}[-/.月][0-9]{1,4}(?:$|[日 T])"
    rf"|[0-9]{{1,2}}[- ]{_MONTH}[- ,]+[0-9]{{2,4}}|{_MONTH} [0-9]{{1,2}},? [0-9]{{4}}"
    r"|[0-9]+:[0-9]{2}:[0-9]{2}|[0-9]+:[0-9]{2}$)"
)
