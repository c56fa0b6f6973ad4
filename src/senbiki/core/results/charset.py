"""Spelling senbiki's symbols in ASCII, for a stream whose encoding lacks them."""

import codecs
import unicodedata

# The name of the error handler, for `str.encode` and for streams.
SPELL_OUT = "senbiki.spell_out"

_SPELLINGS = {
    **dict(zip("−–—×·÷’′“”µ", "---**/''\"\"u", strict=True)),
    **dict(zip("─┬▁▂▃▄▅▆▇█", "-+__..::##", strict=True)),
    "±": "+/-",
    "…": "...",
    "≤": "<=",
    "≥": ">=",
    "≈": "~",
    "≠": "!=",
    "→": "->",
    "√": "sqrt",
    "∞": "inf",
    "°": "deg",
    "‰": "permille",
}


def _spelled(char: str) -> str:
    if char in _SPELLINGS:
        return _SPELLINGS[char]
    if unicodedata.decomposition(char).startswith("<super>"):
        return "^" + "".join(map(_spelled, unicodedata.normalize("NFKC", char)))
    match unicodedata.name(char, "").replace("LAMDA", "LAMBDA").split():
        case ["GREEK", case, "LETTER", name]:
            return name.lower() if case == "SMALL" else name.title()
    return char.encode("ascii", "backslashreplace").decode()


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(map(_spelled, error.object[error.start : error.end])), error.end


codecs.register_error(SPELL_OUT, _spell_out)


def encodable(text: str, stream: object) -> str:
    """Return `text` in characters that `stream` can write."""
    encoding = getattr(stream, "encoding", None)
    if not isinstance(encoding, str) or encoding.lower().startswith("utf"):
        return text
    # Shift-JIS has a minus sign, but a wide one that no program reads as part of a number.
    return text.replace("−", "-").encode(encoding, SPELL_OUT).decode(encoding)
