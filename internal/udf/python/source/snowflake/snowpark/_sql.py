"""Spells names and values in SQL, and holds what statements return."""

from __future__ import annotations

import datetime
import decimal
import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from dyntab_worker import values
from dyntab_worker.channel import Column, Message
from snowflake.snowpark.row import Row

_ESCAPES = {ord("\\"): "\\\\", ord("'"): "''", 0: "\\x00"}


class Query(NamedTuple):
    """A statement with the values of its question marks."""

    text: str
    parameters: tuple[Any, ...] = ()

    def within(self, before: str, after: str = "") -> Query:
        return Query(f"{before} ({self.text}\n) {after}".strip(), self.parameters)

    def then(self, other: Query) -> Query:
        return Query(f"{self.text} {other.text}", self.parameters + other.parameters)

    def parameter_columns(self) -> list[Column]:
        return [values.encode([value], values.infer_type([value])) for value in self.parameters]


class Result:
    def __init__(self, answer: Message) -> None:
        self.names: list[str] = answer.header.get("names", [])
        self.query_id: str = answer.header.get("queryId", "")
        self.columns = answer.columns

    def rows(self) -> list[Row]:
        fields = tuple(self.names)
        return [Row._make(row, fields) for row in zip(*map(_as_collected, self.columns), strict=True)]

    def to_pandas(self) -> Any:
        import pandas

        frame = pandas.DataFrame({i: _as_series(column) for i, column in enumerate(self.columns)})
        frame.columns = pandas.Index(self.names)
        return frame


def _as_collected(column: Column) -> list[Any]:
    """A client gets semi-structured values as JSON text, and a TIMESTAMP_LTZ with its zone."""
    decoded = values.decode(column, variant_null=None)
    if column.type.kind in values.SEMI_STRUCTURED:
        nulls = column.nulls or bytes(column.rows)
        pairs = zip(decoded, nulls, strict=True)
        return [None if null else json.dumps(value, indent=2, ensure_ascii=False) for value, null in pairs]
    if column.type.kind == "TIMESTAMP_LTZ":
        return values.decode(column._replace(type=column.type._replace(kind="TIMESTAMP_TZ")))
    return decoded


def _as_series(column: Column) -> Any:
    """A client gets numpy's types, so numbers with a fraction or a NULL among them are floats."""
    import pandas

    from dyntab_worker import frames

    kind = column.type.kind
    if kind == "NUMBER" and (column.type.scale or column.nulls):
        return pandas.Series(values.decode(column), dtype=object).astype("float64")
    if kind == "NUMBER" and not column.extra:
        return frames.to_array(column).to_numpy("int64")
    if kind in ("FLOAT", "TIMESTAMP_NTZ"):
        return frames.to_array(column)
    return pandas.Series(_as_collected(column), dtype=bool if kind == "BOOLEAN" and not column.nulls else object)


def identifier(name: str) -> str:
    """Returns the name that is meant: that within quotes, a plain word in upper case, or anything else as it is."""
    if len(name) > 1 and name[0] == name[-1] == '"':
        return name[1:-1].replace('""', '"')
    return name.upper() if re.fullmatch(r"[A-Za-z_][\w$]*", name, re.ASCII) else name


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def shown(name: str) -> str:
    """The inverse of identifier, with quotes only where they are needed."""
    return name if re.fullmatch(r"[A-Z_][A-Z0-9_$]*", name) else quote(name)


def dotted(name: str | Iterable[str]) -> str:
    return name if isinstance(name, str) else ".".join(name)


def flattened(items: tuple[Any, ...]) -> list[Any]:
    """Lets a caller write f(a, b) or f([a, b])."""
    return list(items[0] if len(items) == 1 and isinstance(items[0], list | tuple | set) else items)


def literal(value: Any) -> str:
    value = values.plain(value)
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).upper()
    if isinstance(value, str):
        return "'" + value.translate(_ESCAPES) + "'"
    if isinstance(value, int | decimal.Decimal):
        digits = format(decimal.Decimal(value), "f")
        return f"({digits})" if digits.startswith("-") else digits
    if isinstance(value, bytes | bytearray):
        return f"TO_BINARY('{value.hex()}', 'HEX')"
    to = values.infer_type([value])
    if isinstance(value, float | datetime.date | datetime.time):
        return f"'{value}'::{to.kind}"
    if to.kind in ("OBJECT", "ARRAY"):
        return f"PARSE_JSON({literal(values.to_json(value, to))})::{to.kind}"
    raise TypeError(f"a {type(value).__name__} cannot be a SQL value")


def options(settings: Mapping[str, Any]) -> str:
    """Spells settings as NAME = value."""

    def spell(value: Any) -> str:
        return f"({', '.join(map(literal, value))})" if isinstance(value, list | tuple) else literal(value)

    return " ".join(f"{name} = {spell(value)}" for name, value in settings.items())


def temporary_name(kind: str) -> str:
    return f"SNOWPARK_TEMP_{kind}_{os.urandom(6).hex().upper()}"


def staged(location: str) -> str:
    """A stage may be given in quotes, or without its @."""
    return "@" + location.strip("'").removeprefix("@")
