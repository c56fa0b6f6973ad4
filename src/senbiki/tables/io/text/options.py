"""The options of `read` that the readers of text and of workbooks share."""

from typing import NamedTuple


class ReadOptions(NamedTuple):
    """None leaves an option to be found from the file."""

    sheet: str | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    multiline: bool | None = None
    summaries: bool | None = None
