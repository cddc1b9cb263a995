"""A DataFrame that is a whole table, and so can be changed."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from snowflake.snowpark._sql import Query, identifier, quote
from snowflake.snowpark.column import Column, as_value
from snowflake.snowpark.dataframe import DataFrame

if TYPE_CHECKING:
    from snowflake.snowpark.session import Session


class UpdateResult(NamedTuple):
    rows_updated: int
    multi_joined_rows_updated: int = 0


class DeleteResult(NamedTuple):
    rows_deleted: int


class MergeResult(NamedTuple):
    rows_inserted: int
    rows_updated: int
    rows_deleted: int


def _assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{quote(identifier(name))} = {as_value(value)._text}" for name, value in values.items())


def _when(case: str, condition: Column | None, action: str) -> Column:
    return Column._of(f"WHEN {case} {'' if condition is None else 'AND ' + condition._text} THEN {action}")


class WhenMatchedClause(NamedTuple):
    condition: Column | None

    def update(self, assignments: Mapping[str, Any]) -> Column:
        return _when("MATCHED", self.condition, f"UPDATE SET {_assignments(assignments)}")

    def delete(self) -> Column:
        return _when("MATCHED", self.condition, "DELETE")


class WhenNotMatchedClause(NamedTuple):
    condition: Column | None

    def insert(self, assignments: Mapping[str, Any] | Sequence[Any]) -> Column:
        names, values = "", list(assignments)
        if isinstance(assignments, Mapping):
            names, values = f"({', '.join(quote(identifier(name)) for name in assignments)})", list(assignments.values())
        return _when("NOT MATCHED", self.condition, f"INSERT {names} VALUES ({', '.join(as_value(v)._text for v in values)})")


class Table(DataFrame):
    def __init__(self, session: Session, table_name: str) -> None:
        super().__init__(session, Query(f"SELECT * FROM {table_name}"))
        self.table_name = table_name

    def _change(self, start: str, keyword: str, source: DataFrame | None, end: str) -> dict[str, Any]:
        """Runs a statement whose texts may refer to this table and to the source, and returns its counts."""
        resolve = self._resolve if source is None else functools.partial(self._qualify, source)
        statement = Query(Column._of(start)._spell(resolve))
        if source is not None:
            statement = statement.then(source._unordered().within(keyword, "R"))
        return self.session._execute(statement.then(Query(Column._of(end)._spell(resolve)))).rows()[0].as_dict()

    def update(self, assignments: Mapping[str, Any], condition: Column | None = None, source: DataFrame | None = None) -> UpdateResult:
        start = f"UPDATE {self.table_name} L SET {_assignments(assignments)}"
        return UpdateResult(*self._change(start, "FROM", source, _where(condition)).values())

    def delete(self, condition: Column | None = None, source: DataFrame | None = None) -> DeleteResult:
        return DeleteResult(*self._change(f"DELETE FROM {self.table_name} L", "USING", source, _where(condition)).values())

    def merge(self, source: DataFrame, join_expr: Column, clauses: Iterable[Column]) -> MergeResult:
        end = f"ON {join_expr._text} {' '.join(clause._text for clause in clauses)}"
        counts = self._change(f"MERGE INTO {self.table_name} L", "USING", source, end)
        return MergeResult(*(counts.get(f"number of rows {verb}", 0) for verb in ("inserted", "updated", "deleted")))

    def drop_table(self) -> None:
        self.session._execute(Query(f"DROP TABLE {self.table_name}"))


def _where(condition: Column | None) -> str:
    return "" if condition is None else f"WHERE {condition._text}"
