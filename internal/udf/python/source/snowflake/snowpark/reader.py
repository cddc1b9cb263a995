"""Makes DataFrames of staged files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from snowflake.snowpark import _sql
from snowflake.snowpark.dataframe import DataFrame
from snowflake.snowpark.types import StructType

if TYPE_CHECKING:
    from snowflake.snowpark.session import Session


class DataFrameReader:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._schema: StructType | None = None
        self._options: dict[str, Any] = {}

    def schema(self, schema: StructType) -> DataFrameReader:
        self._schema = schema
        return self

    def option(self, key: str, value: Any) -> DataFrameReader:
        self._options[key.upper()] = value
        return self

    def options(self, configs: Mapping[str, Any]) -> DataFrameReader:
        self._options |= {key.upper(): value for key, value in configs.items()}
        return self

    def table(self, name: str) -> DataFrame:
        return self._session.table(name)

    def csv(self, path: str) -> DataFrame:
        if not self._schema and not self._options.get("INFER_SCHEMA"):
            raise ValueError("reading CSV needs a schema, or the option INFER_SCHEMA")
        return self._read(path, "CSV", infers=not self._schema)

    def json(self, path: str) -> DataFrame:
        return self._read(path, "JSON", infers=self._options.get("INFER_SCHEMA", False))

    def parquet(self, path: str) -> DataFrame:
        return self._read(path, "PARQUET", infers=self._options.get("INFER_SCHEMA", True))

    def _read(self, path: str, kind: str, infers: bool) -> DataFrame:
        settings = {key: value for key, value in self._options.items() if key not in ("INFER_SCHEMA", "PATTERN")}
        location, name = _sql.literal(_sql.staged(path)), _sql.temporary_name("FILE_FORMAT")
        if settings.pop("PARSE_HEADER", False):
            settings["PARSE_HEADER" if infers else "SKIP_HEADER"] = True if infers else 1
        self._create_format(name, kind, settings)
        fields = [(field.name, field.datatype.sql) for field in self._schema or ()]
        if infers and not fields:
            inferred = f"TABLE(INFER_SCHEMA(LOCATION => {location}, FILE_FORMAT => '{name}'))"
            found = self._session.sql(f"SELECT column_name, type FROM {inferred} ORDER BY order_id").collect()
            fields = [(_sql.quote(column), to) for column, to in found]
        if settings.pop("PARSE_HEADER", False):
            self._create_format(name, kind, {**settings, "SKIP_HEADER": 1})
        items = []
        for position, (column, to) in enumerate(fields, 1):
            value = f"${position}" if kind == "CSV" else f"GET_IGNORE_CASE($1, {_sql.literal(_sql.identifier(column))})"
            items.append(f"{value}::{to} AS {_sql.quote(_sql.identifier(column))}")
        pattern = f", PATTERN => {_sql.literal(self._options['PATTERN'])}" if "PATTERN" in self._options else ""
        selected = ", ".join(items) or '$1 AS "$1"'
        return self._session.sql(f"SELECT {selected} FROM {location} (FILE_FORMAT => '{name}'{pattern})")

    def _create_format(self, name: str, kind: str, settings: Mapping[str, Any]) -> None:
        self._session.sql(f"CREATE OR REPLACE TEMPORARY FILE FORMAT {name} TYPE = {kind} {_sql.options(settings)}").collect()
