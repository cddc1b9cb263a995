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
        clauses = [f"PATTERN => {_sql.literal(self._options['PATTERN'])}"] if "PATTERN" in self._options else []
        if self._schema and settings.pop("PARSE_HEADER", False):
            settings["SKIP_HEADER"] = 1
        if self._schema or not infers or kind == "CSV":
            clauses.append(f"FILE_FORMAT => (TYPE = {kind} {_sql.options(settings)})")
        else:  # The engine finds the columns of documents only in a format that it has detected.
            clauses += [f"{key} => {_sql.literal(value)}" for key, value in settings.items()]
        items = []
        for position, field in enumerate(self._schema or (), 1):
            value = f"${position}" if kind == "CSV" else f"GET_IGNORE_CASE($1, {_sql.literal(_sql.identifier(field.name))})"
            items.append(f"{value}::{field.datatype.sql} AS {_sql.quote(_sql.identifier(field.name))}")
        options = f"({', '.join(clauses)})" if clauses else ""
        return self._session.sql(f"SELECT {', '.join(items) or '*'} FROM {_sql.literal(_sql.staged(path))} {options}")
