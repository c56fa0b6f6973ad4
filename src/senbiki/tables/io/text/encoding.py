"""Turning a file's bytes into text."""

import io
import re
from itertools import islice

import chardet

from senbiki.core.errors import DataError

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")
# What Windows saves in Western and Central Europe, in Cyrillic, and in East Asia.
ENCODINGS = (*_UNICODE, "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "big5", "cp949")

_NON_ASCII = re.compile(rb"[\x80-\xff][^\r\n,;\t]*")
_CELL_END = re.compile(rb"[\r\n,;\t]")


def encoding_of(raw: bytes) -> str:
    """Detect the encoding from the first cells that are not ASCII, as digits tell nothing."""
    wide = b"\0" in raw[:999]
    if raw.isascii() and not wide:
        return "utf-8"
    matches = () if wide else islice(_NON_ASCII.finditer(raw), 999)
    cells = (_CELL_END.split(raw[max(m.start() - 20, 0) : m.start()])[-1] + m[0] for m in matches)
    sample = b",".join(dict.fromkeys(cells)) or raw
    return chardet.detect(sample, include_encodings=ENCODINGS)["encoding"] or ""


def notes_on_guess(encoding: str) -> tuple[str, ...]:
    note = f"The text was taken to be in {encoding}. If names look garbled, give its encoding."
    return () if encoding.lower().startswith("utf-8") else (note,)


def decoded(raw: bytes, source: str, encoding: str) -> str:
    """Return the text with a line feed at the end of each line."""
    try:
        text = raw.decode(encoding)
    except (LookupError, ValueError) as error:
        raise DataError(
            f"{source} is not text{f' in {encoding}' if encoding else ''}. Save it as CSV in "
            "UTF-8, or name its encoding with --encoding (in Python, senbiki.read(..., encoding=))."
        ) from error
    return io.IncrementalNewlineDecoder(None, translate=True).decode(
        text.removeprefix("\ufeff"), True
    )
