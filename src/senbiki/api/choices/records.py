"""Turning a table or a matrix of candidates into choice sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from senbiki.api.arguments import Names, copies_of, features_of, with_arguments
from senbiki.choices.cases import Cases, key_codes, sort_cases
from senbiki.choices.choice_sets import ChoiceSets, Sparse
from senbiki.core.arrays import Bools, Floats
from senbiki.core.errors import DataError
from senbiki.core.results.base import Inputs
from senbiki.tables.indicators import Indicator, with_indicators
from senbiki.tables.io.alignment import require_aligned
from senbiki.tables.io.sources import as_table
from senbiki.tables.parse.cells import as_matrix, is_frame
from senbiki.tables.parse.columns import Axis, kind_of, parsed
from senbiki.tables.passes.loading import loaded
from senbiki.tables.spellings import NO_LABEL
from senbiki.tables.table import Table, numbered_names, require_rows

MOST_SPARSE_FEATURES = 50_000_000

_ANSWERS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1"], 1.0),
    **dict.fromkeys(["false", "f", "no", "n", "0"], 0.0),
    **dict.fromkeys(NO_LABEL, np.nan),
}


@dataclass(frozen=True, slots=True, eq=False)
class Records:
    """Dense features are held as differences from `bases`, the chosen row of each case."""

    sets: ChoiceSets
    cases: Cases
    inputs: Inputs
    input_rows: int
    indicators: Mapping[str, Indicator]
    bases: Floats | None


def gather_records(
    features: Any, given: dict[str, Any], data: Any, ignore: Names, names: Sequence[str] | None
) -> Records:
    if given["case"] is None or given["chosen"] is None or (features is None and data is None):
        raise DataError("Give the features, each row's case, and whether it was chosen.")
    if data is None and is_frame(features):
        features, data = None, features
    several = features if isinstance(features, list | tuple) else [features]
    by_name = features is None or all(isinstance(feature, str) for feature in several)
    if by_name and names is not None:
        raise DataError("names is for a matrix, and a table names its own columns. Leave it out.")
    if not by_name and ignore is not None:
        raise DataError("ignore is for a table. Leave it out, and delete the matrix's columns.")
    require_aligned({"features": features, **given})
    table, roles = with_arguments(data, given)
    table = loaded(table)
    left_out: dict[str, str] = {}
    indicators: dict[str, Indicator] = {}
    if by_name:
        # A role that was passed as df["took"] is still a column of df, and is no feature.
        arrays = [name for role, name in roles.items() if not isinstance(given[role], str)]
        copies = [copy for name in arrays if features is None for copy in copies_of(table, name)]
        names, left_out = features_of(table, [*roles.values(), *copies], features, ignore, False)
        table, names, indicators = with_indicators(table, names, intercept=True)
        if dates := [name for name in names if kind_of(table.columns[name]) == "date"]:
            raise DataError(
                f"{dates[0]!r} holds dates. Turn them into numbers, such as days of waiting."
            )
        matrix = np.array([Axis(name).transform(parsed(table, name)) for name in names]).T
    else:
        sparse = hasattr(features, "tocsr")
        matrix = features.tocsr() if sparse else np.ma.filled(_floats(features), np.nan)
        if data is not None and not any(isinstance(value, str) for value in given.values()):
            raise DataError("No column of data= is named, so it would go unused. Leave it out.")
        if matrix.shape[0] != len(table) or not 0 < matrix.shape[1] <= MOST_SPARSE_FEATURES:
            raise DataError(
                f"The features have shape {matrix.shape}. Give a row for each of {len(table):,} "
                f"candidates, and 1 to {MOST_SPARSE_FEATURES:,} columns."
            )
        if names is not None and not len(set(names)) == len(names) == matrix.shape[1]:
            raise DataError(
                f"names must be {matrix.shape[1]:,} different names. Give one for each column."
            )
    columns = tuple(numbered_names(matrix.shape[1]) if names is None else map(str, names))
    cases = _cases(table, roles, _missing_masks(matrix, columns, table))
    notes = (*table.notes, *["A missing value drops its whole case."] * bool(cases.dropped.size))
    dropped = tuple(cases.dropped.tolist())
    inputs = Inputs(columns, cases.rows.size, dropped, cases.missing, left_out, notes)
    sets, bases = _choice_sets(matrix, cases)
    return Records(sets, cases, inputs, len(table), indicators, bases)


def _floats(features: Any) -> Any:
    if is_frame(features):
        raise DataError(
            "features and data= are both tables. Give one; with data=, name the columns."
        )
    matrix = as_matrix(features)
    if matrix.dtype.kind not in "fiub":
        table = as_table(matrix)
        return np.ma.column_stack([parsed(table, name).astype(float) for name in table.columns])
    return matrix.astype(float, copy=False)


def _missing_masks(matrix: Any, names: tuple[str, ...], table: Table) -> dict[str, Bools]:
    dense = isinstance(matrix, np.ndarray)
    values = matrix if dense else matrix.data
    if values.dtype.kind == "c":
        raise DataError("The features are complex numbers. Give their real part or their size.")
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(values.sum()):
            return {}
    wrong = np.nonzero(~np.isfinite(values))
    if dense:
        rows, columns = wrong
    else:
        rows, columns = np.searchsorted(matrix.indptr, wrong[0], "right") - 1, matrix.indices[wrong]
    if (infinite := np.flatnonzero(np.isinf(values[wrong]))).size:
        name, row = names[columns[infinite[0]]], int(rows[infinite[0]])
        raise DataError(
            f"Column {name!r} is infinite in {table.locate(row)}. "
            "Correct the value, or make it missing to leave the case out."
        )
    # A mask for every column might not fit in memory, so the 100th stands for all the rest.
    blamed = np.unique(columns)[:100]
    columns = np.minimum(columns, blamed[-1]) if blamed.size else columns
    return {names[j]: np.bincount(rows[columns == j], minlength=len(table)) > 0 for j in blamed}


def _cases(table: Table, roles: dict[str, str], masks: dict[str, Bools]) -> Cases:
    require_rows(len(table), table.source)
    case, chosen = key_codes(table.columns[roles["case"]]), _flags(table, roles["chosen"])
    if case.min() < 0:
        raise DataError(
            f"{roles['case']!r} is missing in {table.locate(int(case.argmin()))}, so its case "
            "cannot be told. Fill it in, or delete that whole case."
        )
    masks[roles["chosen"]] = np.isnan(chosen)
    offered, subject = np.ones(case.size, dtype=bool), None
    if "available" in roles:
        flags = _flags(table, roles["available"])
        offered, masks[roles["available"]] = flags != 0, np.isnan(flags)
    if "subject" in roles:
        subject = key_codes(table.columns[roles["subject"]])
        masks[roles["subject"]] = subject < 0

    def describe(row: int) -> str:
        return f"case {table.columns[roles['case']][int(row)]} (from {table.locate(int(row))})"

    return sort_cases(case, chosen, offered, subject, masks, describe)


def _flags(table: Table, name: str) -> Floats:
    cells = table.columns[name]
    if not isinstance(cells, np.ndarray) and kind_of(cells) == "text":
        words = cells.fill_null("").str.strip_chars().str.to_lowercase()
        flags = words.replace_strict(_ANSWERS, default=-1.0).to_numpy()
    else:
        flags = np.ma.filled(parsed(table, name).astype(float), np.nan)
    if (wrong := np.flatnonzero((flags != 0) & (flags != 1) & ~np.isnan(flags))).size:
        raise DataError(
            f"Column {name!r} holds {cells[int(wrong[0])]} in {table.locate(int(wrong[0]))}. "
            "Give each candidate a row, marked 1 or 0 (or yes or no)."
        )
    return flags


def _choice_sets(matrix: Any, cases: Cases) -> tuple[ChoiceSets, Floats | None]:
    sizes, width = np.diff(cases.ends), matrix.shape[1]
    if not (informative := np.flatnonzero(sizes > 1)).size:
        raise DataError(
            "No case has two candidates, so there was no choice. Check the case column."
        )
    if not isinstance(matrix, np.ndarray):
        values = matrix.data if matrix.data.dtype.kind != "b" else matrix.data.view(np.uint8)
        features = Sparse(values, matrix.indices, matrix.indptr)
        return ChoiceSets(features, width, cases.rows, cases.ends, informative), None
    # Differences lose nothing to a large value that all of a case's candidates share.
    values = np.ascontiguousarray(matrix[cases.rows])
    bases = values[cases.ends[:-1]]
    values -= np.repeat(bases, sizes, axis=0)
    rows = np.arange(len(values) + 1)
    columns = np.tile(np.arange(width, dtype=np.int32), len(values))
    features = Sparse(values.ravel(), columns, rows * width)
    return ChoiceSets(features, width, rows[:-1], cases.ends, informative), bases
