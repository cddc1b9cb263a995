"""A procedure's way to the database."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from dyntab_worker import values
from dyntab_worker.channel import SqlType
from dyntab_worker.host import Host
from snowflake.snowpark import _sql, types
from snowflake.snowpark._sql import Query, Result, identifier, literal, quote
from snowflake.snowpark.async_job import AsyncJob
from snowflake.snowpark.dataframe import DataFrame
from snowflake.snowpark.files import FileOperation
from snowflake.snowpark.reader import DataFrameReader
from snowflake.snowpark.table import Table
from snowflake.snowpark.udf import Registration, udf, udtf

_QUERY = re.compile(r"(\s|\(|--.*\n|//.*\n|/\*(?s:.*?)\*/)*(SELECT|WITH)\b", re.IGNORECASE)


class SessionBuilder:
    """Inside a procedure there is one session, whatever the settings for a connection say."""

    def config(self, key: str, value: object) -> SessionBuilder:
        return self

    def configs(self, options: Mapping[str, object]) -> SessionBuilder:
        return self

    def create(self) -> Session:
        from snowflake.snowpark.context import get_active_session

        return get_active_session()

    getOrCreate = create


class Session:
    """Any of the procedure's threads may use it. Their statements take turns."""

    builder = SessionBuilder()
    _active: ClassVar[Session | None] = None

    def __init__(self, host: Host) -> None:
        self._host = host
        self.file = FileOperation(self)
        self.udf, self.udtf = Registration(udf), Registration(udtf)

    def _execute(self, query: Query) -> Result:
        return Result(self._host.ask("execute", query.parameter_columns(), sql=query.text))

    def _start(self, query: Query, result_type: str) -> AsyncJob:
        started = self._host.ask("start", query.parameter_columns(), sql=query.text)
        return AsyncJob(self, started.header["queryId"], query, result_type)

    def _has_table(self, name: str) -> bool:
        return bool(self._host.ask("exists", name=name).header["done"])

    def create_async_job(self, query_id: str) -> AsyncJob:
        return AsyncJob(self, query_id)

    def sql(self, query: str, params: Sequence[Any] | None = None) -> DataFrame:
        is_query = bool(_QUERY.match(query))
        return DataFrame(self, Query(query.rstrip("; \t\r\n") if is_query else query, tuple(params or ())), is_query)

    def table(self, name: str | Iterable[str]) -> Table:
        return Table(self, _sql.dotted(name))

    @property
    def read(self) -> DataFrameReader:
        return DataFrameReader(self)

    def call(self, sproc_name: str, *args: Any) -> Any:
        """Returns the procedure's value, or a DataFrame if it returns a table."""
        result = self._execute(Query(f"CALL {sproc_name}({', '.join(map(literal, args))})"))
        if result.names == [identifier(sproc_name.rpartition(".")[2])] and result.columns[0].rows == 1:
            return result.rows()[0][0]
        return self.sql(f"SELECT * FROM TABLE(RESULT_SCAN('{result.query_id}'))")

    def range(self, start: int, end: int | None = None, step: int = 1) -> DataFrame:
        steps = range(start) if end is None else range(start, end, step)
        number = f"{steps.start} + (ROW_NUMBER() OVER (ORDER BY SEQ8()) - 1) * ({steps.step})"
        return self.sql(f"SELECT {number} AS id FROM TABLE(GENERATOR(ROWCOUNT => {len(steps)}))")

    def create_dataframe(self, data: Any, schema: types.StructType | Sequence[str] | None = None) -> DataFrame:
        """Takes a pandas DataFrame, or a list of rows: tuples, Rows, dicts or single values."""
        names, columns = _frame_columns(data) if hasattr(data, "iloc") else _list_columns(data)
        if isinstance(schema, types.StructType):
            names, sql_types = schema.names, [field.datatype.sql for field in schema]
        else:
            names, sql_types = list(schema or names), [types._from_sql(values.infer_type(column)).sql for column in columns]
        if columns and len(names) != len(columns):
            raise ValueError(f"the schema has {len(names)} columns, and the data has {len(columns)}")
        if not columns or not columns[0]:
            pairs = zip(names, sql_types or ["VARCHAR"] * len(names), strict=True)
            return self.sql(f"SELECT {', '.join(f'NULL::{to} AS {quote(identifier(name))}' for name, to in pairs)} WHERE FALSE")
        cells = [[_cell(value, to) for value in column] for column, to in zip(columns, sql_types, strict=True)]
        rows = ", ".join(f"({', '.join(row)})" for row in zip(*cells, strict=True))
        items = [f"column{i + 1}::{to} AS {quote(identifier(names[i]))}" for i, to in enumerate(sql_types)]
        return self.sql(f"SELECT {', '.join(items)} FROM VALUES {rows}")

    createDataFrame = create_dataframe

    def write_pandas(
        self,
        df: Any,
        table_name: str,
        *,
        database: str | None = None,
        schema: str | None = None,
        quote_identifiers: bool = True,
        auto_create_table: bool = False,
        overwrite: bool = False,
        table_type: str = "",
        use_logical_type: bool = True,
    ) -> Table:
        """The rows cross as columns, with their types, so use_logical_type has nothing to choose."""
        spell = quote if quote_identifiers else str
        name = ".".join(spell(part) for part in (database, schema or (database and "PUBLIC"), table_name) if part)
        names, columns = [spell(str(label)) for label in df.columns], _frame_columns(df)[1]
        encoded = [values.encode(column, _pandas_type(series, column)) for (_, series), column in zip(df.items(), columns, strict=True)]
        if auto_create_table and (overwrite or not self._has_table(name)):
            declared = ", ".join(f"{n} {types._from_sql(column.type).sql}" for n, column in zip(names, encoded, strict=True))
            self._execute(Query(f"CREATE {'OR REPLACE' if overwrite else ''} {table_type} TABLE {name} ({declared})"))
        if not overwrite or auto_create_table:
            self._host.ask("insert", encoded, name=name, fields=names)
        else:  # The old rows go only once the new ones have proved to fit.
            staging = _sql.temporary_name("TABLE")
            self._execute(Query(f"CREATE TEMPORARY TABLE {staging} AS SELECT {', '.join(names)} FROM {name} LIMIT 0"))
            try:
                self._host.ask("insert", encoded, name=staging, fields=names)
                self._execute(Query(f"INSERT OVERWRITE INTO {name} ({', '.join(names)}) SELECT * FROM {staging}"))
            finally:
                self._execute(Query(f"DROP TABLE {staging}"))
        return self.table(name)

    def _current(self, what: str) -> str | None:
        name = self.sql(f"SELECT CURRENT_{what}()").collect()[0][0]
        return quote(name) if name else None

    def get_current_database(self) -> str | None:
        return self._current("DATABASE")

    def get_current_schema(self) -> str | None:
        return self._current("SCHEMA")

    def get_current_warehouse(self) -> str | None:
        return self._current("WAREHOUSE")

    def get_current_role(self) -> str | None:
        return self._current("ROLE")

    def get_current_user(self) -> str | None:
        return self._current("USER")

    def use_database(self, database: str) -> None:
        self._execute(Query(f"USE DATABASE {database}"))

    def use_schema(self, schema: str) -> None:
        self._execute(Query(f"USE SCHEMA {schema}"))

    def use_warehouse(self, warehouse: str) -> None:
        self._execute(Query(f"USE WAREHOUSE {warehouse}"))

    def use_role(self, role: str) -> None:
        self._execute(Query(f"USE ROLE {role}"))


def _cell(value: Any, to: str) -> str:
    return f"TO_VARIANT({literal(value)})" if to == "VARIANT" else literal(value)


def _frame_columns(frame: Any) -> tuple[list[str], list[list[Any]]]:
    columns = [[None if values.is_missing(value) else value for value in series.tolist()] for _, series in frame.items()]
    return [quote(str(label)) for label in frame.columns], columns


def _pandas_type(series: Any, column: list[Any]) -> SqlType:
    """A column of floats stays one though all its values are missing."""
    return SqlType("FLOAT") if series.dtype.kind == "f" else values.infer_type(column)


def _list_columns(data: Iterable[Any]) -> tuple[list[str], list[list[Any]]]:
    rows = [row.as_dict() if getattr(row, "_fields", ()) and hasattr(row, "as_dict") else row for row in data]
    if rows and isinstance(rows[0], dict):
        names = list(dict.fromkeys(name for row in rows for name in row))
        return names, [[row.get(name) for row in rows] for name in names]
    columns = [list(column) for column in zip(*(row if isinstance(row, list | tuple) else (row,) for row in rows), strict=True)]
    return list(getattr(rows and rows[0], "_fields", ())) or [f"_{i + 1}" for i in range(len(columns))], columns
