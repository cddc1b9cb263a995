"""SQL's functions, for DataFrames. Any that is not defined here can be imported too, and takes columns or their names."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from snowflake.snowpark import _sql
from snowflake.snowpark.column import CaseExpr, Column, as_column, as_condition, as_value, call, compose
from snowflake.snowpark.table import WhenMatchedClause, WhenNotMatchedClause
from snowflake.snowpark.udf import pandas_udf, pandas_udtf, udf, udtf  # noqa: F401

Function = Callable[..., Column]

col = column = Column
lit = as_value


def sql_expr(sql: str) -> Column:
    return as_condition(sql)


expr = sql_expr


def call_function(function_name: str, *args: Any) -> Column:
    return call(function_name, *map(as_value, _sql.flattened(args)))


call_builtin = call_udf = call_function


def function(function_name: str) -> Function:
    return lambda *args: call_function(function_name, *args)


builtin = function


def when(condition: Column | str, value: Any) -> CaseExpr:
    return CaseExpr([]).when(condition, value)


def when_matched(condition: Column | None = None) -> WhenMatchedClause:
    return WhenMatchedClause(condition)


def when_not_matched(condition: Column | None = None) -> WhenNotMatchedClause:
    return WhenNotMatchedClause(condition)


def iff(condition: Column | str, expr1: Any, expr2: Any) -> Column:
    return call("IFF", as_condition(condition), as_value(expr1), as_value(expr2))


def count(e: Any) -> Column:
    counted = as_column(e)
    return call("COUNT", as_value(1) if counted._text == "*" else counted, aggregates=True)


def count_distinct(*cols: Any) -> Column:
    return _distinct("COUNT", *map(as_column, cols))


countDistinct = count_distinct


def sum_distinct(e: Any) -> Column:
    return _distinct("SUM", as_column(e))


def listagg(e: Any, delimiter: str = "", is_distinct: bool = False) -> Column:
    args = as_column(e), as_value(delimiter)
    return _distinct("LISTAGG", *args) if is_distinct else call("LISTAGG", *args, aggregates=True)


def array_agg(col: Any, is_distinct: bool = False) -> Column:
    return _distinct("ARRAY_AGG", as_column(col)) if is_distinct else call("ARRAY_AGG", as_column(col), aggregates=True)


def _distinct(name: str, first: Column, *rest: Column) -> Column:
    return call(name, compose("DISTINCT {0}", first), *rest, aggregates=True)


def _nulls(value: Column, ignore_nulls: bool) -> Column:
    return compose("{0} IGNORE NULLS", value) if ignore_nulls else value


def lag(e: Any, offset: int = 1, default_value: Any = None, ignore_nulls: bool = False) -> Column:
    return _nulls(call("LAG", as_column(e), as_value(offset), as_value(default_value)), ignore_nulls)


def lead(e: Any, offset: int = 1, default_value: Any = None, ignore_nulls: bool = False) -> Column:
    return _nulls(call("LEAD", as_column(e), as_value(offset), as_value(default_value)), ignore_nulls)


def first_value(e: Any, ignore_nulls: bool = False) -> Column:
    return _nulls(call("FIRST_VALUE", as_column(e)), ignore_nulls)


def last_value(e: Any, ignore_nulls: bool = False) -> Column:
    return _nulls(call("LAST_VALUE", as_column(e)), ignore_nulls)


def round(e: Any, scale: Any = 0) -> Column:
    return call("ROUND", as_column(e), as_column(scale))


def _method(name: str) -> Function:
    return lambda e, *args: getattr(as_column(e), name)(*args)


def _plain(name: str, aggregates: bool = False) -> Function:
    return lambda *args: call(name.upper(), *map(as_column, args), aggregates=aggregates)


def _with_values(name: str) -> Function:
    return lambda e, *args: call(name.upper(), as_column(e), *map(as_value, args))


def _with_unit(name: str) -> Function:
    return lambda part, *args: call(name.upper(), as_value(part), *map(as_column, args))


def _define(make: Callable[[str], Function], names: str) -> None:
    globals().update({name: make(name) for name in names.split()})


_define(_method, "asc desc asc_nulls_first asc_nulls_last desc_nulls_first desc_nulls_last cast try_cast is_null")
_define(_with_unit, "dateadd datediff date_trunc date_part")
_define(_with_values, "to_char to_varchar to_date to_timestamp to_decimal replace regexp_replace regexp_count")
_define(
    lambda name: _plain(name, aggregates=True),
    "sum avg min max median mode stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop covar_samp "
    "any_value approx_count_distinct approx_percentile percentile_cont min_by max_by object_agg",
)
_define(
    _plain,
    "abs ceil floor sqrt exp ln log pow div0 greatest least coalesce upper lower initcap length trim ltrim rtrim lpad rpad "
    "concat concat_ws substring substr split split_part left right contains startswith endswith md5 sha2 hash "
    "year quarter month dayofmonth dayofweek hour minute second current_date current_timestamp "
    "parse_json to_json to_variant get get_path object_construct array_construct array_size array_contains "
    "row_number rank dense_rank percent_rank cume_dist ntile",
)
mean = _plain("avg", aggregates=True)
not_ = _method("__invert__")


def __getattr__(name: str) -> Function:
    if name.startswith("_"):
        raise AttributeError(name)
    return _plain(name)
