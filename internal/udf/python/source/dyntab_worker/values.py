"""Between columns and lists of plain Python values."""

from __future__ import annotations

import datetime as dt
import decimal
import itertools
import json
import math
import pickle
import reprlib
import sys
from array import array
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from dyntab_worker.channel import Column, SqlType
from dyntab_worker.errors import ContractError

SEMI_STRUCTURED = ("VARIANT", "OBJECT", "ARRAY")
NO_OFFSET = -(2**31)

_EPOCH = dt.datetime(1970, 1, 1)
_EPOCH_DAY = _EPOCH.toordinal()
_MICROSECOND = dt.timedelta(microseconds=1)
_EXACT = decimal.Context(prec=200, rounding=decimal.ROUND_HALF_UP)


class SqlNull:
    """A SQL NULL of type VARIANT, where None means JSON's null."""

    is_sql_null = True

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "sqlNullWrapper"


SQL_NULL = SqlNull()


def decode(column: Column, variant_null: SqlNull | None = SQL_NULL) -> list[Any]:
    values = _decode_all(column) if column.rows else []
    if column.nulls:
        null = variant_null if column.type.kind == "VARIANT" else None
        for row in itertools.compress(range(column.rows), column.nulls):
            values[row] = null
    return values


def _decode_all(column: Column) -> list[Any]:
    kind = column.type.kind
    if kind == "FLOAT":
        return memoryview(column.values).cast("d").tolist()
    if kind in SEMI_STRUCTURED:
        return list(json.loads("[" + str(column.values, "utf-8", "replace").replace("\0", ",") + "]"))
    if kind == "VARCHAR" and not column.extra:
        return str(column.values, "utf-8", "replace").split("\0")
    if kind == "VARCHAR":
        return [piece.decode(errors="replace") for piece in _pieces(column)]
    if kind == "BINARY":
        return _pieces(column)
    integers = memoryview(column.values).cast("q").tolist()
    if kind == "NUMBER":
        if column.extra:
            highs = memoryview(column.extra).cast("q")
            integers = [high << 64 | low & (2**64 - 1) for low, high in zip(integers, highs, strict=True)]
        scale = column.type.scale
        return [Decimal(n).scaleb(-scale, _EXACT) for n in integers] if scale else integers
    if kind == "DATE":
        return [dt.date.fromordinal(_EPOCH_DAY + days) for days in integers]
    if kind == "TIME":
        return [(_EPOCH + nanoseconds // 1000 * _MICROSECOND).time() for nanoseconds in integers]
    if kind.startswith("TIMESTAMP"):
        times = [_EPOCH + microseconds * _MICROSECOND for microseconds in integers]
        if kind != "TIMESTAMP_TZ":
            return times
        offsets = memoryview(column.extra).cast("i")[1::2]
        return [t.replace(tzinfo=dt.timezone(dt.timedelta(seconds=s))) for t, s in zip(times, offsets, strict=True)]
    return list(map(bool, integers))


def unshared(value: Any) -> Any:
    """Copies arguments that a handler will be given again, since it may change a list or a dict."""
    return pickle.loads(pickle.dumps(value)) if isinstance(value, list | tuple | dict) else value


def _pieces(column: Column) -> list[bytes]:
    data = bytes(column.values)
    if not column.extra:
        return data.split(b"\0")
    ends = list(itertools.accumulate(memoryview(column.extra).cast("q")))
    return [data[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def encode(values: Sequence[Any], to: SqlType) -> Column:
    """Raises ContractError for a value that is not one of the type."""
    native, convert, blank = _CONVERSIONS[to.kind]
    present = set(map(type, values))
    if not present <= {native, type(None)} or (to.kind == "NUMBER" and to.scale):
        values = [None if value is None else _convert(convert, value, to) for value in values]
        present = set(map(type, values))
    nulls = b""
    if type(None) in present:
        nulls = bytes([value is None for value in values])
        values = [blank if value is None else value for value in values]
    return Column(to, len(values), nulls, *_pack(values, to))


def _convert(convert: Callable[[Any, SqlType], Any], value: Any, to: SqlType) -> Any:
    try:
        built_in = plain(value)
        return None if built_in is None else convert(built_in, to)
    except (TypeError, ValueError, ArithmeticError) as error:
        cause = f": {error}" if to.kind in SEMI_STRUCTURED and str(error) else ""
        shown = f"{reprlib.repr(value)} (of type {type(value).__name__})"
        raise ContractError(f"cannot convert the Python value {shown} to {to.kind}{cause}") from None


def plain(value: Any) -> Any:
    """Replaces a value of numpy's or pandas's by the built-in one, and each kind of NULL by None."""
    library = type(value).__module__.partition(".")[0]
    if library == "numpy" and hasattr(value, "tolist"):
        if value.dtype.kind not in "mM":
            return value.tolist()
        import pandas

        return plain((pandas.Timestamp if value.dtype.kind == "M" else pandas.Timedelta)(value))
    if library == "pandas":
        module = sys.modules["pandas"]
        return None if value is module.NA or value is module.NaT else value
    return None if isinstance(value, SqlNull) else value


def _pack(values: Sequence[Any], to: SqlType) -> tuple[bytes, bytes]:
    if to.kind == "FLOAT":
        return array("d", values).tobytes(), b""
    if to.kind == "BINARY":
        return b"".join(values), array("q", map(len, values)).tobytes()
    if to.kind == "VARCHAR" or to.kind in SEMI_STRUCTURED:
        return _pack_text(values)
    if to.kind.startswith("TIMESTAMP"):
        details = itertools.chain.from_iterable(value[1:] for value in values)
        return array("q", [value[0] for value in values]).tobytes(), array("i", details).tobytes()
    try:
        return array("q", values).tobytes(), b""
    except OverflowError:
        if max(map(abs, values)) >= 10**38:
            raise ContractError("a Python number is out of range: it has more than 38 digits") from None
        return array("Q", [n & (2**64 - 1) for n in values]).tobytes(), array("q", [n >> 64 for n in values]).tobytes()


def _pack_text(values: Sequence[str]) -> tuple[bytes, bytes]:
    try:
        joined = "\0".join(values).encode()
    except UnicodeEncodeError as error:
        raise ContractError(f"a Python string is not valid Unicode: {error.reason}") from None
    if joined.count(0) == len(values) - 1:
        return joined, b""
    pieces = [value.encode() for value in values]
    return b"".join(pieces), array("q", map(len, pieces)).tobytes()


def _to_boolean(value: Any, _: SqlType) -> bool:
    if isinstance(value, int | float | Decimal) and value == value:
        return bool(value)
    raise TypeError


def _to_number(value: Any, to: SqlType) -> int:
    if not isinstance(value, int | float | Decimal | str):
        raise TypeError
    exact = Decimal(repr(float(value)) if isinstance(value, float) else value)
    return int(exact.scaleb(to.scale, _EXACT).quantize(Decimal(1), context=_EXACT))


def _to_float(value: Any, _: SqlType) -> float:
    if isinstance(value, bytes | bytearray):
        raise TypeError
    return float(value)


def _to_varchar(value: Any, _: SqlType) -> str:
    if isinstance(value, str):
        return str.__str__(value)
    # The text of these is an address, or the escapes of bytes.
    has_no_text = str(value) == object.__repr__(value)
    if has_no_text or callable(value) or isinstance(value, bytes | bytearray) or hasattr(value, "__next__"):
        raise TypeError
    return str(value)


def _to_binary(value: Any, _: SqlType) -> bytes:
    return memoryview(value).tobytes()


def _to_date(value: Any, _: SqlType) -> int:
    return dt.date.toordinal(dt.datetime.fromisoformat(value) if isinstance(value, str) else value) - _EPOCH_DAY


def _to_time(value: Any, _: SqlType) -> int:
    if isinstance(value, str):
        value = dt.time.fromisoformat(value)
    if isinstance(value, dt.time | dt.datetime):
        value = dt.timedelta(0, value.second, value.microsecond, 0, value.minute, value.hour)
    if not isinstance(value, dt.timedelta) or value.days:
        raise TypeError
    return value // _MICROSECOND * 1000 + getattr(value, "nanoseconds", 0)


def _to_timestamp(value: Any, _: SqlType) -> tuple[int, int, int]:
    if isinstance(value, str):
        value = dt.datetime.fromisoformat(value)
    if not isinstance(value, dt.datetime):
        value = dt.datetime.combine(value, dt.time())
    wall, offset = dt.datetime.combine(value.date(), value.time()), value.utcoffset()
    seconds = NO_OFFSET if offset is None else int(offset.total_seconds())
    return (wall - _EPOCH) // _MICROSECOND, getattr(value, "nanosecond", 0), seconds


def _nested(value: Any) -> Any:
    if (built_in := plain(value)) is not value:
        return built_in
    if isinstance(value, bytes | bytearray):
        return value.hex().upper()
    if isinstance(value, Decimal | dt.date | dt.time):
        return str(value)
    raise TypeError(f"a {type(value).__name__} has no JSON form")


_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_nested).encode


def to_json(value: Any, to: SqlType) -> str:
    if (to.kind == "OBJECT" and not isinstance(value, dict)) or (to.kind == "ARRAY" and not isinstance(value, list | tuple)):
        raise TypeError
    return format(value, "f") if isinstance(value, Decimal) else _json(value)


# For each kind: the class that is packed as it is, how to convert any other, and what stands in a NULL's place.
_CONVERSIONS: dict[str, tuple[type | None, Callable[[Any, SqlType], Any], Any]] = {
    "BOOLEAN": (bool, _to_boolean, False),
    "NUMBER": (int, _to_number, 0),
    "FLOAT": (float, _to_float, 0.0),
    "VARCHAR": (str, _to_varchar, ""),
    "BINARY": (bytes, _to_binary, b""),
    "DATE": (None, _to_date, 0),
    "TIME": (None, _to_time, 0),
    **{f"TIMESTAMP_{zone}": (None, _to_timestamp, (0, 0, 0)) for zone in ("NTZ", "LTZ", "TZ")},
    **dict.fromkeys(SEMI_STRUCTURED, (None, to_json, "")),
}


def is_missing(value: Any) -> bool:
    """Reports whether pandas would take the value for a missing one."""
    return plain(value) is None or (isinstance(value, float) and math.isnan(value))


def infer_type(values: Sequence[Any]) -> SqlType:
    """Returns the SQL type that holds all the values."""
    present = [built_in for value in values if (built_in := plain(value)) is not None]
    kinds = set(map(_kind_of, present)) or {"VARCHAR"}
    if kinds == {"NUMBER"}:
        exponents = [value.as_tuple().exponent for value in present if isinstance(value, Decimal)]
        return SqlType("NUMBER", 38, min(37, max([0, *(-e for e in exponents if isinstance(e, int))])))
    if kinds == {"NUMBER", "FLOAT"}:
        return SqlType("FLOAT")
    return SqlType(kinds.pop() if len(kinds) == 1 else "VARIANT")


_KINDS: tuple[tuple[Any, str], ...] = (
    (bool, "BOOLEAN"),
    (int | Decimal, "NUMBER"),
    (float, "FLOAT"),
    (str, "VARCHAR"),
    (bytes | bytearray, "BINARY"),
    (dt.date, "DATE"),
    (dt.time | dt.timedelta, "TIME"),
    (dict, "OBJECT"),
    (list | tuple, "ARRAY"),
)


def _kind_of(value: Any) -> str:
    if isinstance(value, dt.datetime):
        return "TIMESTAMP_NTZ" if value.tzinfo is None else "TIMESTAMP_TZ"
    return next((kind for classes, kind in _KINDS if isinstance(value, classes)), "VARIANT")
