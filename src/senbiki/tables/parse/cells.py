"""Converting series, arrays and lists to the cells of one column."""

import datetime
from collections.abc import Mapping
from numbers import Integral, Number
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from senbiki.core.errors import DataError
from senbiki.core.phrases import listed
from senbiki.tables.fork import UnusableText, polars_would_hang, require_polars
from senbiki.tables.table import Cells, Table

if TYPE_CHECKING:
    import polars as pl

_POLARS_TIMES = ("M8[D]", "M8[ms]", "M8[us]", "M8[ns]", "m8[ms]", "m8[us]", "m8[ns]")


def is_frame(data: object) -> bool:
    """Say whether `data` has named columns, or is the path of a file that does."""
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    if isinstance(data, Table | Mapping | str | PathLike):
        return True
    attributes = ("collect_schema", "columns", "obsm")
    return getattr(data, "ndim", 2) == 2 and any(hasattr(data, name) for name in attributes)


def is_lazy(data: object) -> bool:
    return hasattr(data, "__dask_graph__")


def require_equal_lengths(lengths: Mapping[str, int]) -> None:
    if len(set(lengths.values())) > 1:
        sizes = listed([f"{name!r} has {length:,}" for name, length in lengths.items()])
        raise DataError(f"The columns differ in length: {sizes}. Give one value for each row.")


def _as_array(values: Any, name: str) -> NDArray[Any]:
    if hasattr(values, "toarray"):
        raise DataError(f"{name} is a sparse matrix. Give its principal components, or .toarray().")
    try:
        array = values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
    except ValueError as error:
        raise DataError(f"The rows of {name} differ in length. Fill the gaps with NaN.") from error
    if array.dtype.kind in "US" and not isinstance(values, np.ndarray):
        return np.asarray(values, dtype=object)  # or None and NaN would become words
    return array


def as_matrix(values: Any) -> NDArray[Any]:
    array = _as_array(values, "X")
    if array.ndim not in (1, 2) or not array.size:
        raise DataError(f"The data have shape {array.shape}. Give a table of rows by columns.")
    return array.reshape(len(array), -1)


def as_cells(values: Any, name: str) -> Cells:
    """Return one column as an array of numbers or dates, or as a series of text."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "fiub":
        return values
    values = values.compute() if is_lazy(values) else values
    if type(values).__module__.startswith("polars.series"):
        require_polars()
        # To polars, a name such as * or ^a$ would be a pattern.
        values = values.to_arrow() if values.dtype.is_nested() else values.alias("")
    if hasattr(getattr(values, "dtype", None), "pyarrow_dtype"):
        values = values.array.__arrow_array__()
    if type(values).__module__ == "pyarrow.lib" and hasattr(values, "null_count"):
        return arrow_cells(values)
    if hasattr(values, "name"):
        if (text := _as_text(values)) is not None:
            return text
        values = _from_series(values)
    array = _as_array(values, repr(name))
    if array.ndim == 2 and 1 in array.shape:
        array = array.reshape(-1)
    if array.ndim != 1:
        raise DataError(f"{name!r} has shape {array.shape}. Give one column of values.")
    if array.dtype.kind in "fiubMm":
        return array
    return _from_objects(array.astype(str) if array.dtype.kind == "S" else array, name)


def arrow_cells(column: Any, field: Any = None) -> Cells:
    from senbiki.tables.parse.arrow import from_arrow_column

    return as_cells(from_arrow_column(column, field), "")


def lenient_cells(values: Any, name: str) -> Cells:
    """Do as `as_cells` for a frame's column, which may go unused: what it refuses becomes text."""
    try:
        return as_cells(values, name)
    except (TypeError, ValueError, ArithmeticError, NotImplementedError):
        # With its type, or 2j would be read as a number with a unit.
        return _text_series([None if _is_missing(v) else f"{type(v).__name__} {v}" for v in values])


def _text_series(text: list[Any]) -> Any:
    if polars_would_hang():
        return UnusableText(len(text))
    import polars as pl

    return pl.Series("", text, dtype=pl.String)


def as_series(cells: Cells) -> "pl.Series":
    import polars as pl

    if not isinstance(cells, np.ndarray):
        return cells.alias("")
    values = np.ma.getdata(cells)
    if values.dtype.kind in "Mm" and values.dtype.str[1:] not in _POLARS_TIMES:
        values = values.astype(f"{values.dtype.kind}8[us]")
    series = pl.Series(values, nan_to_null=True)
    return series.scatter(np.flatnonzero(np.ma.getmaskarray(cells)), None)


def _as_text(values: Any) -> "pl.Series | None":
    """Return strings or categories as a polars series, without a Python object for each row."""
    dtype = getattr(values, "dtype", None)
    dtype = getattr(getattr(dtype, "categories", None), "dtype", dtype)
    if polars_would_hang() or getattr(dtype, "kind", "O") != "O" or hasattr(dtype, "subtype"):
        return None
    if hasattr(dtype, "freq"):  # polars warns of periods, as of intervals
        return None
    import polars as pl

    try:
        series = values if isinstance(values, pl.Series) else pl.Series("", values)
    except (TypeError, ValueError, NotImplementedError, OverflowError, pl.exceptions.PolarsError):
        return None
    textual = series.dtype in (pl.String, pl.Categorical, pl.Enum)
    return series.cast(pl.String).alias("") if textual else None


def _from_series(values: Any) -> Any:
    import narwhals as nw

    series = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return values
    if series.dtype.is_integer() and series.null_count():  # floats would round large ones
        return np.ma.masked_array(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if series.dtype.is_numeric() or series.dtype in (nw.Datetime, nw.Date, nw.Duration):
        return series.to_numpy()
    objects = np.fromiter(series.to_list(), dtype=object, count=len(series))
    return np.ma.masked_array(objects, series.is_null().to_numpy())


def _from_objects(array: NDArray[Any], name: str) -> Cells:
    items = [None if _is_missing(item) else item for item in array.tolist()]
    kinds = set(map(type, items)) - {type(None)}

    def all_are(*bases: Any) -> bool:
        return all(issubclass(kind, bases) for kind in kinds)

    if all_are(Integral, np.bool_) and all(abs(item or 0) < 2**63 for item in items):
        filled = np.array([item or False for item in items])
        return np.ma.masked_array(filled, [item is None for item in items])
    if any(issubclass(kind, complex | np.complexfloating) for kind in kinds):
        raise DataError(f"{name!r} holds complex numbers. Give their real part or their size.")
    if all_are(Number):
        return np.array([np.nan if item is None else float(item) for item in items])
    if all_are(datetime.timedelta):
        return np.array(items, dtype="timedelta64[us]")
    if kinds != {str}:
        items = [None if item is None else str(item) for item in items]
    return _text_series(items)


def _is_missing(item: object) -> bool:
    if isinstance(item, float):
        return item != item
    return not isinstance(item, str) and (item is None or str(item) in ("<NA>", "NaT"))
