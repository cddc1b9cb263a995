"""Saves a DataFrame as a table or as files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from snowflake.snowpark import _sql

if TYPE_CHECKING:
    from snowflake.snowpark.async_job import AsyncJob
    from snowflake.snowpark.dataframe import DataFrame

_MODES = ("append", "overwrite", "truncate", "errorifexists", "ignore")


class DataFrameWriter:
    def __init__(self, frame: DataFrame) -> None:
        self._frame, self._mode = frame, "errorifexists"

    def mode(self, save_mode: str) -> DataFrameWriter:
        if save_mode.lower() not in _MODES:
            raise ValueError(f"unknown mode '{save_mode}'; the modes are {', '.join(_MODES)}")
        self._mode = save_mode.lower()
        return self

    def save_as_table(
        self,
        table_name: str | Iterable[str],
        *,
        mode: str | None = None,
        column_order: str = "index",
        table_type: str = "",
        create_temp_table: bool = False,
        block: bool = True,
    ) -> AsyncJob | None:
        session, name, mode = self._frame.session, _sql.dotted(table_name), self.mode(mode or self._mode)._mode
        self._frame._source()
        if column_order.lower() not in ("index", "name"):
            raise ValueError("column_order must be 'index' or 'name'")
        if mode in ("append", "truncate") and session._has_table(name):
            columns = f"({', '.join(map(_sql.quote, self._frame._shape.names))})" if column_order.lower() == "name" else ""
            start = f"INSERT {'OVERWRITE ' if mode == 'truncate' else ''}INTO {name} {columns}"
        else:
            kind = f"{'TEMPORARY' if create_temp_table else table_type} TABLE"
            verb = {"overwrite": f"OR REPLACE {kind}", "ignore": f"{kind} IF NOT EXISTS"}.get(mode, kind)
            start = f"CREATE {verb} {name} AS"
        statement = self._frame._ordered().within(f"{start} SELECT * FROM")
        if not block:
            return session._start(statement, "no_result")
        session._execute(statement)
        return None

    saveAsTable = save_as_table

    def copy_into_location(
        self,
        location: str,
        *,
        file_format_name: str | None = None,
        file_format_type: str | None = None,
        format_type_options: Mapping[str, Any] | None = None,
        block: bool = True,
        **copy_options: Any,
    ) -> Any:
        chosen = {"FORMAT_NAME": file_format_name} if file_format_name else {"TYPE": (file_format_type or "CSV").upper()}
        if self._mode == "overwrite":
            copy_options.setdefault("overwrite", True)
        clauses = f"FILE_FORMAT = ({_sql.options({**chosen, **(format_type_options or {})})}) {_sql.options(copy_options)}"
        self._frame._source()
        statement = self._frame._ordered().within(f"COPY INTO {_sql.literal(_sql.staged(location))} FROM", clauses)
        session = self._frame.session
        return session._execute(statement).rows() if block else session._start(statement, "row")

    def csv(self, location: str, **settings: Any) -> Any:
        return self.copy_into_location(location, file_format_type="CSV", **settings)

    def json(self, location: str, **settings: Any) -> Any:
        return self.copy_into_location(location, file_format_type="JSON", **settings)

    def parquet(self, location: str, **settings: Any) -> Any:
        return self.copy_into_location(location, file_format_type="PARQUET", **settings)
