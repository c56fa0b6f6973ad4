"""Flow Cytometry Standard files: each event as a row, on the linear scale, compensated."""

import io
import warnings
from collections import Counter
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError, require_extra
from senbiki.core.phrases import counted
from senbiki.tables.table import Table, distinct_names, folded, require_rows

_SPILLOVER_KEYWORDS = ("spillover", "spill", "comp")


def read_fcs(raw: bytes, source: str, sheet: str | None) -> Table:
    """`sheet` is the number of a data set, in a file that holds several."""
    flowio = require_extra("flowio", "fcs", "Reading an FCS file")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", module="flowio")
            # Some instruments count one byte too many. The number of events is checked instead.
            warnings.filterwarnings("ignore", ".*incorrect data offset")
            data = _data_set(flowio, raw, source, sheet)
        if (events := _scaled(data)).shape != (data.event_count, len(data.pnn_labels)):
            raise ValueError("the events are not as many as declared")
    except (DataError, MemoryError):
        raise
    except Exception as error:  # FlowIO meets damage with errors of many kinds
        raise DataError(
            f"{source} is not a whole FCS file, or stores its events in a rare way. "
            "Export it again as FCS 3.1, or as CSV."
        ) from error
    require_rows(len(events), source)
    channels = [name.strip() for name in data.pnn_labels]
    names = _column_names(channels, [name.strip() for name in data.pns_labels])
    note = _compensate(events, channels, data.text)
    return Table(
        dict(zip(names, np.ascontiguousarray(events.T), strict=True)),
        source,
        (f"Values are on the linear scale, with no arcsinh or logicle transform. {note}",),
        aside={} if data.time_index is None else {names[data.time_index]: "time of acquisition"},
        aliases=dict(zip(map(folded, channels), names, strict=True)),
    )


def _data_set(flowio: Any, raw: bytes, source: str, sheet: str | None) -> Any:
    def read(offset: int, **options: bool) -> Any:
        stream = io.BufferedReader(io.BytesIO(raw))
        return flowio.FlowData(stream, ignore_offset_error=True, nextdata_offset=offset, **options)

    offsets = [0]
    while (step := int(read(offsets[-1], only_text=True).text.get("nextdata", 0))) > 0:
        offsets.append(offsets[-1] + step)
    numbered = {str(number): offset for number, offset in enumerate(offsets, 1)}
    wanted = "1" if sheet is None and len(offsets) == 1 else str(sheet)
    if wanted not in numbered:
        raise DataError(
            f"{source} holds {counted(len(offsets), 'data set')}. Choose one by its number, from "
            "1, with --sheet (in Python, senbiki.read(..., sheet=))."
        )
    return read(numbered[wanted])


def _scaled(data: Any) -> Floats:
    for channel in data.channels.values():
        # By the standard, a logarithmic channel has no gain, and only integers can be one.
        if channel["pne"][0] > 0:
            channel["png"] = 1.0
            if data.data_type.upper() != "I":
                channel["pne"] = (0.0, 0.0)
    with np.errstate(all="ignore"):
        return data.as_array()


def _column_names(channels: list[str], markers: list[str]) -> list[str]:
    """Name a column by its marker, else by its channel, and by both if that is not unique."""
    names = [marker or channel for marker, channel in zip(markers, channels, strict=True)]
    uses = Counter(name for pair in zip(names, channels, strict=True) for name in set(pair))
    pairs = zip(names, channels, strict=True)
    return distinct_names([n if uses[n] == 1 or n == c else f"{n} {c}" for n, c in pairs])


def _compensate(events: Floats, channels: list[str], keywords: dict[str, str]) -> str:
    """Undo in place the spillover that the file describes, and say what was done."""
    text = next(filter(None, (keywords.get(key, "").strip() for key in _SPILLOVER_KEYWORDS)), "")
    if not text:
        return "The file has no spillover matrix, so no compensation was applied."
    count, *fields = (field.strip() for field in text.split(","))
    try:
        size = int(count)
        columns = [channels.index(name) for name in fields[:size]]
        spillover = np.array(fields[size:], dtype=float).reshape(size, size)
        inverse = np.linalg.inv(np.asarray_chkfinite(spillover))
    except ValueError:
        return "The file's spillover matrix was not applied: it does not fit the file's channels."
    if np.array_equal(spillover, np.eye(size)):
        return "The file's spillover matrix is the identity, so no compensation was applied."
    with np.errstate(all="ignore"):
        events[:, columns] = events[:, columns] @ inverse
    return f"The file's spillover matrix was applied, to compensate {counted(size, 'channel')}."
