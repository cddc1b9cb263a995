"""Between columns and pandas. Numbers and times cross as whole arrays."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dyntab_worker import values
from dyntab_worker.channel import Column, SqlType
from dyntab_worker.errors import ContractError

_MICROSECONDS_IN_RANGE = 2**63 // 1000 - 1


def to_frame(columns: Sequence[Column], labels: Sequence[Hashable], rows: int) -> pd.DataFrame:
    index = pd.RangeIndex(rows)
    frame = pd.DataFrame({i: _keep_type(to_array(c), index) for i, c in enumerate(columns)}, index=index, copy=False)
    if list(labels) != list(range(len(columns))):
        frame.columns = pd.Index(labels)
    return frame


def _keep_type(array: Any, index: pd.Index[int]) -> Any:
    """Stops a DataFrame from guessing a type for objects, which would differ from batch to batch."""
    return pd.Series(array, index=index, dtype=object, copy=False) if array.dtype == object else array


def to_array(column: Column) -> Any:
    kind = column.type.kind
    if kind == "FLOAT":
        floats = np.frombuffer(column.values, np.float64)
        return np.where(np.frombuffer(column.nulls, bool), np.nan, floats) if column.nulls else floats
    nulls = np.frombuffer(column.nulls, bool) if column.nulls else np.zeros(column.rows, bool)
    if kind == "VARCHAR":
        return pd.array(values.decode(column), dtype="string")
    if kind == "BOOLEAN":
        return pd.arrays.BooleanArray(np.frombuffer(column.values, np.int64) != 0, nulls)
    if kind == "NUMBER" and not column.type.scale and not column.extra:
        return pd.arrays.IntegerArray(np.frombuffer(column.values, np.int64), nulls)
    if kind in ("DATE", "TIME", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ"):
        times = _to_times(column)
        times[nulls] = "NaT"
        return times
    objects = values.decode(column, variant_null=None)
    if kind == "TIMESTAMP_TZ":
        nanoseconds = np.frombuffer(column.extra, np.int32)[::2].tolist()
        objects = [t and pd.Timestamp(t, nanosecond=n) for t, n in zip(objects, nanoseconds, strict=True)]
    return np.fromiter(objects, object, len(objects))


def _to_times(column: Column) -> Any:
    integers = np.frombuffer(column.values, np.int64)
    if column.type.kind == "TIME":
        return integers.view("m8[ns]")
    is_date = column.type.kind == "DATE"
    microseconds = integers * 86_400_000_000 if is_date else integers
    if np.abs(microseconds).max(initial=0) > _MICROSECONDS_IN_RANGE:  # Such as 9999-12-31.
        return microseconds.view("M8[us]")
    return (microseconds * 1000 + (0 if is_date else np.frombuffer(column.extra, np.int32)[::2])).view("M8[ns]")


def to_column(result: Any, to: SqlType) -> Column:
    """Converts a Series, an array or a list. Whatever pandas takes for missing becomes NULL."""
    if isinstance(result, pd.DataFrame | np.ndarray) and result.ndim == 2:
        if to.kind in ("ARRAY", "VARIANT") and isinstance(result, np.ndarray):
            result = result.tolist()
        elif result.shape[1] == 1:
            result = result.iloc[:, 0] if isinstance(result, pd.DataFrame) else result[:, 0]
    if isinstance(result, list | tuple | range):
        return values.encode([None if values.is_missing(value) else value for value in result], to)
    if not isinstance(result, pd.Series | pd.Index | np.ndarray | pd.api.extensions.ExtensionArray) or result.ndim != 1:
        raise ContractError(f"a vectorized handler must return a Series, an array or a list, and not this {type(result).__name__}")
    array: Any = result
    if isinstance(result, pd.Series | pd.Index):
        # pandas's own wrapper would copy plain numbers on their way out.
        array = result.to_numpy() if isinstance(result.dtype, np.dtype) and result.dtype.kind in "fiub" else result.array
    missing = np.asarray(pd.isna(array))
    nulls = missing.tobytes() if missing.any() else b""
    if (whole := _as_whole_array(array, missing, to)) is not None:
        return Column(to, len(array), nulls, np.ascontiguousarray(whole).data)
    objects = (pd.array(array) if array.dtype.kind in "mM" else array).astype(object)
    return values.encode((np.where(missing, np.array(None), objects) if nulls else np.asarray(objects)).tolist(), to)


def _as_whole_array(array: Any, missing: Any, to: SqlType) -> Any:
    """Returns the values as they travel, or None if they have to be converted one at a time."""
    kind = array.dtype.kind

    def as_numpy(dtype: type) -> Any:
        return array.astype(dtype, copy=False) if isinstance(array, np.ndarray) else array.to_numpy(dtype, na_value=0)

    if to.kind == "FLOAT" and kind in "fiub":
        return as_numpy(np.float64)
    if (to.kind == "BOOLEAN" and kind == "b") or (to.kind == "NUMBER" and not to.scale and kind in "ib"):
        return as_numpy(np.int64)
    if to.kind == "NUMBER" and not to.scale and kind == "f":
        floats = np.where(missing, 0, as_numpy(np.float64))
        if (np.abs(floats) < 2**53).all() and (floats == np.trunc(floats)).all():
            return floats.astype(np.int64)
    if kind == "M" and getattr(array.dtype, "tz", None) is None and (to.kind == "DATE" or to.kind.startswith("TIMESTAMP")):
        times = np.asarray(array)
        coarse = times.astype("M8[D]" if to.kind == "DATE" else "M8[us]")
        if to.kind == "DATE" or ((coarse == times) | missing).all():
            return coarse.view(np.int64)
    return None


def to_columns(result: Any, types: Sequence[SqlType]) -> list[Column]:
    """Converts a DataFrame, or a tuple of columns, by position."""
    if isinstance(result, pd.DataFrame):
        result = [series for _, series in result.items()]
    elif isinstance(result, pd.Series):
        result = [result]
    if not isinstance(result, list | tuple):
        raise ContractError(f"a vectorized handler must give a DataFrame or a tuple of columns, and not a {type(result).__name__}")
    if len(result) != len(types):
        raise ContractError(f"the handler gave {len(result)} columns, but {len(types)} are declared")
    columns = [to_column(column, to) for column, to in zip(result, types, strict=True)]
    if len({column.rows for column in columns}) > 1:
        raise ContractError(f"the handler gave columns of different lengths: {[column.rows for column in columns]}")
    return columns
