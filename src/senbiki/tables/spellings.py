"""Patterns for what a cell of text can be, valid both in Python's `re` and in polars."""

NO_LABEL = ("", "na", "n/a", "#n/a", "nan", "null", "<na>")
_SPREADSHEET_ERRORS = ("#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!")
# A spreadsheet fills a cell with # where its number does not fit.
_TOO_NARROW = tuple("#" * count for count in range(3, 256))
_NOTHING = ("none", "nat", "missing", "-", "--", "—", "–", ".", "?")
NO_NUMBER = frozenset((*NO_LABEL, *_NOTHING, *_SPREADSHEET_ERRORS, *_TOO_NARROW))
# What a laboratory writes in place of a value that it could not measure.
UNMEASURED = r"(?i)^(?:[<>≤≥]=? ?(?:[0-9.,e-]+|l?lo[dq]|m?dl)|n\.?[dq]\.?|b[dl][lq]|trace)$"

# Other widths of the same character. Unicode's NFKC would go further, and turn 10² into 102.
SAME_CHARACTERS = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
SAME_CHARACTERS |= dict.fromkeys("\xa0\u2007\u2009\u202f\u3000", " ") | {"−": "-", "￥": "¥"}
SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True))


def _numeral(mark: str, thousands: str) -> str:
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{3}})+|[0-9]+)"
    return rf"[+-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"


_POINT, _COMMA = _numeral(".", ", '’"), _numeral(",", ". '’")
NUMERAL = {".": f"^{_POINT}$", ",": f"^{_COMMA}$"}
INFINITY = "(?i)^[+-]?inf(?:inity)?$"

TIMES = " ?[x×·*] ?"
_POWER = r"10(?:\^[+-]?[0-9]+|[⁺⁻]?[⁰¹²³⁴-⁹]+)"
_CURRENCY = "$€£¥₹₩"
_UNIT_START = f"[A-Za-zµμΩÅ%‰°℃℉/{_CURRENCY}Ѐ-ӿぁ-鿿가-힣]"
# A number with a currency before it or a unit after it; in parentheses, it is negative.
QUANTITY = (
    rf"^(?P<sign>[(+-]?)(?P<currency>(?:[A-Z]{{0,2}}[{_CURRENCY}] ?)?)(?P<inner_sign>\(?)"
    rf"(?P<number>[+-]?{_POWER}|(?:{_POINT}|{_COMMA})(?:{TIMES}{_POWER})?)"
    rf"(?P<unit>(?: {_UNIT_START}[^ ()]*|{_UNIT_START}[^ ()0-9]*)?)(?P<close>\)?)$"
)
# "1 day" and "2 days" share a unit, but "1 m" and "2 ms" do not.
PLURAL = "^([a-z]{3,})s$"

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
CLOCK = r"(?i)^-?([0-9]+):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))? ?([ap]m)?$"
DATE_OR_TIME = (
    r"(?i)^(?:[0-9]{1,4}[-/.年][0-9]{1,2}[-/.月][0-9]{1,4}(?:$|[日 T])"
    rf"|[0-9]{{1,2}}[- ]{_MONTH}[- ,]+[0-9]{{2,4}}|{_MONTH} [0-9]{{1,2}},? [0-9]{{4}}"
    r"|-?[0-9]+:[0-9]{2}:[0-9]{2}|[0-9]+:[0-9]{2}(?: ?[ap]m)?$)"
)
