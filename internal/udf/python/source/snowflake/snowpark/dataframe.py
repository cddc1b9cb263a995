"""A query in the making. Nothing runs until its rows are asked for."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dyntab_worker.values import infer_type
from snowflake.snowpark import _sql, types
from snowflake.snowpark._sql import Query, flattened, identifier, quote
from snowflake.snowpark.column import Column, as_column, as_condition, as_value, call, reference
from snowflake.snowpark.exceptions import SnowparkDataframeException
from snowflake.snowpark.row import Row
from snowflake.snowpark.writer import DataFrameWriter

if TYPE_CHECKING:
    from snowflake.snowpark.async_job import AsyncJob
    from snowflake.snowpark.session import Session
    from snowflake.snowpark.table import Table

_JOINS = {
    **dict.fromkeys(("inner", "cross"), "INNER"),
    **dict.fromkeys(("left", "leftouter"), "LEFT"),
    **dict.fromkeys(("right", "rightouter"), "RIGHT"),
    **dict.fromkeys(("outer", "full", "fullouter"), "FULL"),
    **dict.fromkeys(("semi", "leftsemi"), "EXISTS"),
    **dict.fromkeys(("anti", "leftanti"), "NOT EXISTS"),
}
_numbers = itertools.count(1)


class DataFrame:
    def __init__(self, session: Session, query: Query, is_query: bool = True) -> None:
        self.session = session
        self._query, self._is_query = query, is_query
        self._number = next(_numbers)
        # A subquery has no order, so the keys of a sort travel as hidden columns: their names and directions.
        self._order: dict[str, str] = {}
        # For this DataFrame and each that it was made from, the columns that joins have since renamed.
        self._lineage: dict[int, dict[str, str]] = {self._number: {}}

    def _source(self) -> Query:
        """The rows with their hidden columns. A statement such as SHOW runs here, so that its result can be queried."""
        if not self._is_query:
            query_id = self.session._execute(self._query).query_id
            self._query, self._is_query = Query(f"SELECT * FROM TABLE(RESULT_SCAN('{query_id}'))"), True
        return self._query

    def _unordered(self) -> Query:
        return self._source().within(f"SELECT * EXCLUDE ({', '.join(self._order)}) FROM") if self._order else self._source()

    def _order_by(self) -> str:
        return "ORDER BY " + ", ".join(f"{key} {way}" for key, way in self._order.items()) if self._order else ""

    def _ordered(self) -> Query:
        return self._unordered().then(Query(self._order_by())) if self._order else self._query

    def _subquery(self) -> Column:
        query = self._unordered().within("")
        if query.parameters:
            raise SnowparkDataframeException("a DataFrame with params cannot be used inside an expression; join it")
        return Column._of(query.text)

    def _derive(self, query: Query, keeps_order: bool = False) -> DataFrame:
        derived = DataFrame(self.session, query)
        derived._lineage |= self._lineage
        derived._order = self._order if keeps_order else {}
        return derived

    def _resolve(self, origin: int, name: str) -> str:
        return quote(self._lineage.get(origin, {}).get(name, name))

    @functools.cached_property
    def _shape(self) -> _sql.Result:
        return self.session._execute(self._unordered().within("SELECT * FROM", "LIMIT 0"))

    @property
    def columns(self) -> list[str]:
        return [_sql.shown(name) for name in self._shape.names]

    @property
    def schema(self) -> types.StructType:
        pairs = zip(self.columns, self._shape.columns, strict=True)
        return types.StructType([types.StructField(name, types._from_sql(column.type)) for name, column in pairs])

    @property
    def queries(self) -> dict[str, list[str]]:
        return {"queries": [self._ordered().text], "post_actions": []}

    def col(self, col_name: str) -> Column:
        return reference(self._number, col_name)

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, str | int):
            return self.col(item if isinstance(item, str) else self.columns[item])
        return self.filter(item) if isinstance(item, Column) else self.select(item)

    def __getattr__(self, name: str) -> Column:
        if name.startswith("_") or name.upper() not in self._shape.names:
            raise AttributeError(f"DataFrame has neither a method nor a column named {name}")
        return self.col(name)

    def _name_of(self, column: Column | str) -> str:
        return identifier(as_column(column)._spell(self._resolve))

    def select(self, *cols: Any) -> DataFrame:
        chosen = [as_column(column) for column in flattened(cols)]
        items = [column._item(self._resolve) for column in chosen]
        if not self._order or any(column._aggregates for column in chosen):
            return self._derive(self._unordered().within(f"SELECT {', '.join(items)} FROM"))
        items = [f"* EXCLUDE ({', '.join(self._order)})" if item == "*" else item for item in items]
        return self._derive(self._source().within(f"SELECT {', '.join([*items, *self._order])} FROM"), keeps_order=True)

    def select_expr(self, *exprs: Any) -> DataFrame:
        return self._derive(self._unordered().within(f"SELECT {', '.join(flattened(exprs))} FROM"))

    def with_columns(self, col_names: Sequence[str], values: Sequence[Column]) -> DataFrame:
        added = [as_value(value).alias(name) for name, value in zip(col_names, values, strict=True)]
        replaced = {column._name for column in added}
        return self.select([quote(name) for name in self._shape.names if name not in replaced] + added)

    def with_column(self, col_name: str, col: Column) -> DataFrame:
        return self.with_columns([col_name], [col])

    def rename(self, col_or_mapper: Any, new_column: str | None = None) -> DataFrame:
        mapper = col_or_mapper if new_column is None else {col_or_mapper: new_column}
        names = {self._name_of(old): new for old, new in mapper.items()}
        if missing := names.keys() - set(self._shape.names):
            raise SnowparkDataframeException(f"there is no column {missing.pop()} to rename")
        return self.to_df([names.get(name, quote(name)) for name in self._shape.names])

    def to_df(self, *names: Any) -> DataFrame:
        pairs = zip(self._shape.names, flattened(names), strict=True)
        return self.select([Column(quote(old)).alias(new) for old, new in pairs])

    def drop(self, *cols: Any) -> DataFrame:
        dropped = set(map(self._name_of, flattened(cols)))
        return self.select([quote(name) for name in self._shape.names if name not in dropped])

    def filter(self, expr: Column | str) -> DataFrame:
        condition = as_condition(expr)._spell(self._resolve)
        return self._derive(self._source().within("SELECT * FROM", f"WHERE {condition}"), keeps_order=True)

    def sort(self, *cols: Any, ascending: bool | Sequence[bool] | None = None) -> DataFrame:
        keys = [as_column(key) for key in flattened(cols)]
        if ascending is not None:
            flags = ascending if isinstance(ascending, Sequence) else [ascending] * len(keys)
            keys = [key.asc() if flag else key.desc() for key, flag in zip(keys, flags, strict=True)]
        hidden = {quote(f"$SORT{i}"): key for i, key in enumerate(keys)}
        items = ", ".join(f"{key._spell(self._resolve)} AS {name}" for name, key in hidden.items())
        ordered = self._derive(self._unordered().within(f"SELECT *, {items} FROM"))
        ordered._order = {name: key._direction for name, key in hidden.items()}
        return ordered

    def limit(self, n: int, offset: int = 0) -> DataFrame:
        clauses = f"{self._order_by()} LIMIT {int(n)} OFFSET {int(offset)}"
        return self._derive(self._source().within("SELECT * FROM", clauses), keeps_order=True)

    def distinct(self) -> DataFrame:
        return self._derive(self._unordered().within("SELECT DISTINCT * FROM"))

    def drop_duplicates(self, *subset: Any) -> DataFrame:
        keys = ", ".join(quote(self._name_of(key)) for key in flattened(subset))
        if not keys:
            return self.distinct()
        first = f"QUALIFY ROW_NUMBER() OVER (PARTITION BY {keys} ORDER BY {keys}) = 1"
        return self._derive(self._unordered().within("SELECT * FROM", first))

    def _subset(self, subset: str | Iterable[str] | None) -> list[str]:
        return self._shape.names if subset is None else [*map(identifier, [subset] if isinstance(subset, str) else subset)]

    def _without_nan(self, name: str) -> Column:
        is_float = self._shape.columns[self._shape.names.index(name)].type.kind == "FLOAT"
        return call("NULLIF", Column(quote(name)), as_value(float("nan"))) if is_float else Column(quote(name))

    def dropna(self, how: str = "any", thresh: int | None = None, subset: str | Iterable[str] | None = None) -> DataFrame:
        present = [self._without_nan(name).is_not_null().cast("INT") for name in self._subset(subset)]
        needed = {"any": len(present), "all": 1}[how] if thresh is None else thresh
        return self.filter(sum(present, as_value(0)) >= needed)

    def fillna(self, value: Any, subset: str | Iterable[str] | None = None) -> DataFrame:
        """Fills the columns whose type the value has, and leaves the others."""
        fills = {identifier(k): v for k, v in value.items()} if isinstance(value, Mapping) else dict.fromkeys(self._subset(subset), value)
        items = []
        for name, column in zip(self._shape.names, self._shape.columns, strict=True):
            kinds = infer_type([fills.get(name)]).kind, column.type.kind
            fits = kinds[0] == kinds[1] or kinds == ("NUMBER", "FLOAT") or (kinds == ("FLOAT", "NUMBER") and column.type.scale)
            filled = call("COALESCE", self._without_nan(name), as_value(fills[name])) if name in fills and fits else Column(quote(name))
            items.append(filled.alias(quote(name)))
        return self.select(items)

    @property
    def na(self) -> DataFrameNaFunctions:
        return DataFrameNaFunctions(self)

    def group_by(self, *cols: Any) -> RelationalGroupedDataFrame:
        return RelationalGroupedDataFrame(self, [as_column(key) for key in flattened(cols)])

    def agg(self, *exprs: Any) -> DataFrame:
        return self.group_by().agg(*exprs)

    def _combine(self, operator: str, other: DataFrame) -> DataFrame:
        return self._derive(self._unordered().within("").then(other._unordered().within(operator)))

    def union(self, other: DataFrame) -> DataFrame:
        return self._combine("UNION", other)

    def union_all(self, other: DataFrame) -> DataFrame:
        return self._combine("UNION ALL", other)

    def _aligned(self, other: DataFrame) -> DataFrame:
        if sorted(self.columns) != sorted(other.columns):
            raise SnowparkDataframeException(f"the columns {self.columns} and {other.columns} do not have the same names")
        return other.select(self.columns)

    def union_by_name(self, other: DataFrame) -> DataFrame:
        return self.union(self._aligned(other))

    def union_all_by_name(self, other: DataFrame) -> DataFrame:
        return self.union_all(self._aligned(other))

    def intersect(self, other: DataFrame) -> DataFrame:
        return self._combine("INTERSECT", other)

    def except_(self, other: DataFrame) -> DataFrame:
        return self._combine("EXCEPT", other)

    def _qualify(self, other: DataFrame, origin: int, name: str) -> str:
        """Spells a column in a statement that has this DataFrame as L and the other as R."""
        sides = {"L": self, "R": other}
        found = [alias for alias, side in sides.items() if origin == side._number]
        found = found or [alias for alias, side in sides.items() if origin in side._lineage]
        if len(found) > 1:
            raise SnowparkDataframeException(f"column {name} may be that of either side; take it from the DataFrames that are joined")
        return f"{found[0]}.{sides[found[0]]._resolve(origin, name)}" if found else quote(name)

    def join(
        self, right: DataFrame, on: Any = None, how: str | None = None, *, lsuffix: str = "", rsuffix: str = "", join_type: str = "inner"
    ) -> DataFrame:
        """Joins on a condition, or on the names of columns. Other names that both sides have get the suffixes, or else a prefix."""
        kind = _JOINS.get((how or join_type).lower().replace("_", ""))
        if not kind:
            raise ValueError(f"unknown type of join '{how or join_type}'; the types are {', '.join(_JOINS)}")
        keys = [] if on is None or isinstance(on, Column) else self._subset(on)
        condition = " AND ".join(f"L.{quote(key)} = R.{quote(key)}" for key in keys) or "TRUE"
        if isinstance(on, Column):
            condition = on._spell(functools.partial(self._qualify, right))
        if kind.endswith("EXISTS"):
            matches = right._unordered().within(f"WHERE {kind} (SELECT 1 FROM", f"R WHERE {condition})")
            return self._derive(self._unordered().within("SELECT * FROM", "L").then(matches))
        key_of = {"FULL": "COALESCE(L.{0}, R.{0})", "RIGHT": "R.{0}"}.get(kind, "L.{0}")
        items = [f"{key_of.format(quote(key))} AS {quote(key)}" for key in keys]
        shared = (set(self._shape.names) & set(right._shape.names)) - set(keys)
        lineage: dict[int, dict[str, str]] = {}
        for alias, side, suffix in (("L", self, lsuffix), ("R", right, rsuffix)):
            prefix = "" if lsuffix or rsuffix else f"{alias.lower()}_{side._number:04}_"
            renamed = {name: prefix + name + suffix.upper() for name in shared}
            items += [f"{alias}.{quote(n)} AS {quote(renamed.get(n, n))}" for n in side._shape.names if n not in keys]
            for origin, earlier in side._lineage.items():
                if origin not in lineage or origin == side._number:
                    lineage[origin] = renamed | {old: renamed.get(new, new) for old, new in earlier.items()}
        left = self._unordered().within(f"SELECT {', '.join(items)} FROM", "L")
        joined = DataFrame(self.session, left.then(right._unordered().within(f"{kind} JOIN", f"R ON {condition}")))
        joined._lineage |= lineage
        return joined

    def cross_join(self, right: DataFrame, *, lsuffix: str = "", rsuffix: str = "") -> DataFrame:
        return self.join(right, lsuffix=lsuffix, rsuffix=rsuffix)

    def __copy__(self) -> DataFrame:
        """A copy has columns of its own, so it can be joined with the original."""
        twin = DataFrame(self.session, self._query, self._is_query)
        twin._order = self._order
        return twin

    def collect(self, *, block: bool = True) -> Any:
        return self.session._execute(self._ordered()).rows() if block else self.collect_nowait()

    def collect_nowait(self) -> AsyncJob:
        return self.session._start(self._ordered(), "row")

    def to_local_iterator(self) -> Iterator[Row]:
        return iter(self.collect())

    def to_pandas(self, *, block: bool = True) -> Any:
        return self.session._execute(self._ordered()).to_pandas() if block else self.session._start(self._ordered(), "pandas")

    def to_pandas_batches(self) -> Iterator[Any]:
        return iter([self.to_pandas()])

    def count(self, *, block: bool = True) -> Any:
        query = self._unordered().within("SELECT COUNT(*) FROM")
        return self.session._execute(query).rows()[0][0] if block else self.session._start(query, "count")

    def first(self, n: int | None = None) -> Any:
        rows = self.limit(1 if n is None else n).collect()
        return next(iter(rows), None) if n is None else rows

    def show(self, n: int = 10, max_width: int = 50) -> None:
        cells = [self._shape.names, *([("NULL" if v is None else str(v))[:max_width] for v in row] for row in self.first(n))]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        print("\n".join(" | ".join(map(str.ljust, row, widths)) for row in cells))

    @property
    def write(self) -> DataFrameWriter:
        return DataFrameWriter(self)

    def _create(self, what: str, name: str | Iterable[str], clauses: str = "") -> list[Row]:
        return self.session._execute(Query(f"CREATE OR REPLACE {what} {_sql.dotted(name)} {clauses} AS").then(self._ordered())).rows()

    def create_or_replace_view(self, name: str | Iterable[str]) -> list[Row]:
        return self._create("VIEW", name)

    def create_or_replace_temp_view(self, name: str | Iterable[str]) -> list[Row]:
        return self._create("TEMPORARY VIEW", name)

    def create_or_replace_dynamic_table(self, name: str | Iterable[str], *, warehouse: str, lag: str, **settings: Any) -> list[Row]:
        target = "DOWNSTREAM" if lag.upper() == "DOWNSTREAM" else _sql.literal(lag)
        return self._create("DYNAMIC TABLE", name, f"TARGET_LAG = {target} WAREHOUSE = {warehouse} {_sql.options(settings)}")

    def cache_result(self) -> Table:
        name = _sql.temporary_name("TABLE")
        self._create("TEMPORARY TABLE", name)
        return self.session.table(name)

    where, order_by, orderBy, groupBy, take, toDF, toPandas = filter, sort, sort, group_by, first, to_df, to_pandas
    withColumn, with_column_renamed, withColumnRenamed, selectExpr = with_column, rename, rename, select_expr
    unionAll, unionByName, unionAllByName, minus, subtract = union_all, union_by_name, union_all_by_name, except_, except_
    dropDuplicates, crossJoin = drop_duplicates, cross_join
    createOrReplaceView, createOrReplaceTempView = create_or_replace_view, create_or_replace_temp_view


class DataFrameNaFunctions:
    def __init__(self, frame: DataFrame) -> None:
        self.drop, self.fill = frame.dropna, frame.fillna


class RelationalGroupedDataFrame:
    def __init__(self, frame: DataFrame, keys: list[Column]) -> None:
        self._frame, self._keys = frame, keys

    def agg(self, *exprs: Any) -> DataFrame:
        """Takes aggregates, pairs of a column and a function's name, or a dict of such pairs."""
        given = exprs[0].items() if isinstance(exprs[0], dict) else exprs[0] if isinstance(exprs[0], list) else exprs
        measures = [item if isinstance(item, Column) else _aggregate(item[1], item[0]) for item in given]
        frame = self._frame
        items = ", ".join(column._item(frame._resolve) for column in self._keys + measures)
        positions = ", ".join(str(i + 1) for i in range(len(self._keys)))
        return frame._derive(frame._unordered().within(f"SELECT {items} FROM", positions and f"GROUP BY {positions}"))

    def count(self) -> DataFrame:
        return self.agg(_aggregate("count", "*").alias("COUNT"))

    def function(self, agg_name: str) -> Any:
        return lambda *cols: self.agg([(column, agg_name) for column in flattened(cols)])

    def __getattr__(self, name: str) -> Any:
        if name not in ("sum", "avg", "mean", "min", "max", "median"):
            raise AttributeError(f"a grouped DataFrame has no method {name}")
        return self.function(name)


def _aggregate(name: str, column: Column | str) -> Column:
    function = {"mean": "AVG", "average": "AVG", "std": "STDDEV", "size": "COUNT"}.get(name.lower(), name.upper())
    return call(function, as_column(column), aggregates=True)
