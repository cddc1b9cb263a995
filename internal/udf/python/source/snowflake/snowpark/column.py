"""Expressions over the columns of a DataFrame."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from snowflake.snowpark import _sql
from snowflake.snowpark.types import DataType

if TYPE_CHECKING:
    from snowflake.snowpark.window import WindowSpec

# In an expression's text, a column taken from a DataFrame is that one's number and the name between NULs.
# A join may rename the column later, so it is spelled only when the expression is used.
_REFERENCE = re.compile("\0(\\d+):([^\0]*)\0")

Resolver = Callable[[int, str], str]


def by_name(_: int, name: str) -> str:
    return _sql.quote(name)


def _operator(template: str) -> Callable[[Column, Any], Column]:
    return lambda self, other: compose(template, self, as_value(other))


def _suffix(template: str) -> Callable[[Column], Column]:
    return lambda self: compose(template, self)


def _ordering(direction: str) -> Callable[[Column], Column]:
    return lambda self: Column._of(self._text, direction=direction)


class Column:
    def __init__(self, name: str) -> None:
        self._name: str | None = _sql.identifier(name)
        self._text = "*" if name == "*" else _sql.quote(_sql.identifier(name))
        self._aggregates = False
        self._direction = "ASC NULLS FIRST"

    @staticmethod
    def _of(text: str, name: str | None = None, aggregates: bool = False, direction: str | None = None) -> Column:
        column = Column("*")
        column._text, column._name, column._aggregates = text, name, aggregates
        column._direction = direction or column._direction
        return column

    def _spell(self, resolve: Resolver) -> str:
        return _REFERENCE.sub(lambda found: resolve(int(found[1]), found[2]), self._text)

    def _item(self, resolve: Resolver) -> str:
        """Spells the column for a select list. One with no name is named by its text."""
        text = self._spell(resolve)
        if text == "*" or (self._name is None and _REFERENCE.fullmatch(self._text)):
            return text
        return text + " AS " + _sql.quote(self._name or text.replace('"', "").upper()[:255])

    __add__, __radd__ = _operator("({0} + {1})"), _operator("({1} + {0})")
    __sub__, __rsub__ = _operator("({0} - {1})"), _operator("({1} - {0})")
    __mul__, __rmul__ = _operator("({0} * {1})"), _operator("({1} * {0})")
    __truediv__, __rtruediv__ = _operator("({0} / {1})"), _operator("({1} / {0})")
    __mod__, __rmod__ = _operator("({0} % {1})"), _operator("({1} % {0})")
    __pow__, __rpow__ = _operator("POWER({0}, {1})"), _operator("POWER({1}, {0})")
    __and__, __rand__ = _operator("({0} AND {1})"), _operator("({1} AND {0})")
    __or__, __ror__ = _operator("({0} OR {1})"), _operator("({1} OR {0})")
    __lt__, __le__ = _operator("({0} < {1})"), _operator("({0} <= {1})")
    __gt__, __ge__ = _operator("({0} > {1})"), _operator("({0} >= {1})")
    __getitem__ = getItem = getField = _operator("GET({0}, {1})")
    __neg__, __invert__ = _suffix("(- {0})"), _suffix("(NOT {0})")
    equal_null = eqNullSafe = _operator("EQUAL_NULL({0}, {1})")
    like, ilike = _operator("({0} LIKE {1})"), _operator("({0} ILIKE {1})")
    regexp = rlike = _operator("({0} REGEXP {1})")
    startswith, endswith = _operator("STARTSWITH({0}, {1})"), _operator("ENDSWITH({0}, {1})")
    contains = _operator("CONTAINS({0}, {1})")
    is_null = isNull = _suffix("({0} IS NULL)")
    is_not_null = isNotNull = _suffix("({0} IS NOT NULL)")
    asc = asc_nulls_first = _ordering("ASC NULLS FIRST")
    desc = desc_nulls_last = _ordering("DESC NULLS LAST")
    asc_nulls_last, desc_nulls_first = _ordering("ASC NULLS LAST"), _ordering("DESC NULLS FIRST")

    def __eq__(self, other: Any) -> Column:  # type: ignore[override]
        return compose("({0} = {1})", self, as_value(other))

    def __ne__(self, other: Any) -> Column:  # type: ignore[override]
        return compose("({0} != {1})", self, as_value(other))

    def __hash__(self) -> int:
        return hash(self._text)

    def __bool__(self) -> bool:
        raise TypeError("a Column is neither true nor false: write &, | and ~ for and, or and not")

    def __iter__(self) -> None:
        raise TypeError("a Column cannot be iterated")

    def __repr__(self) -> str:
        return f"Column[{self._spell(by_name)}]"

    def alias(self, alias: str) -> Column:
        return Column._of(self._text, _sql.identifier(alias), self._aggregates)

    as_ = name = alias

    def cast(self, to: str | DataType) -> Column:
        return compose("CAST({0} AS {1})", self, _type_name(to))

    astype = cast

    def try_cast(self, to: str | DataType) -> Column:
        return compose("TRY_CAST({0} AS {1})", self, _type_name(to))

    def between(self, lower_bound: Any, upper_bound: Any) -> Column:
        return compose("({0} BETWEEN {1} AND {2})", self, as_value(lower_bound), as_value(upper_bound))

    def in_(self, *vals: Any) -> Column:
        """Tests against values, or against the one column of a DataFrame."""
        members = _sql.flattened(vals)
        if len(members) == 1 and hasattr(members[0], "_subquery"):
            return compose("({0} IN {1})", self, members[0]._subquery())
        return compose("({0} IN {1})", self, call("", *map(as_value, members))) if members else as_value(False)

    isin = in_

    def substr(self, start_pos: Any, length: Any) -> Column:
        return call("SUBSTR", self, as_value(start_pos), as_value(length))

    substring = substr

    def over(self, window: WindowSpec | None = None) -> Column:
        return Column._of(f"{self._text} OVER ({window._text() if window else ''})")

    def within_group(self, *cols: Any) -> Column:
        return Column._of(f"{self._text} WITHIN GROUP (ORDER BY {sort_keys(cols)})", aggregates=True)


class CaseExpr(Column):
    def __init__(self, branches: list[Column]) -> None:
        super().__init__("*")
        self._branches, self._name = branches, None
        self._text = f"CASE {' '.join(branch._text for branch in branches)} END"
        self._aggregates = any(branch._aggregates for branch in branches)

    def when(self, condition: Column | str, value: Any) -> CaseExpr:
        return CaseExpr([*self._branches, compose("WHEN {0} THEN {1}", as_condition(condition), as_value(value))])

    def otherwise(self, value: Any) -> CaseExpr:
        return CaseExpr([*self._branches, compose("ELSE {0}", as_value(value))])

    else_ = otherwise


def _type_name(to: str | DataType) -> Column:
    return Column._of(to.sql if isinstance(to, DataType) else {"long": "BIGINT", "short": "SMALLINT"}.get(to.lower(), to))


def compose(template: str, *operands: Column) -> Column:
    text = template.format(*(operand._text for operand in operands))
    return Column._of(text, aggregates=any(operand._aggregates for operand in operands))


def call(function: str, *operands: Column, aggregates: bool = False) -> Column:
    text = f"{function}({', '.join(operand._text for operand in operands)})"
    return Column._of(text, aggregates=aggregates or any(operand._aggregates for operand in operands))


def reference(origin: int, name: str) -> Column:
    return Column("*") if name == "*" else Column._of(f"\0{origin}:{_sql.identifier(name)}\0")


def as_value(value: Any) -> Column:
    """A string is a value."""
    return value if isinstance(value, Column) else Column._of(_sql.literal(value))


def as_column(value: Any) -> Column:
    """A string is a column's name."""
    return Column(value) if isinstance(value, str) else as_value(value)


def as_condition(value: Column | str) -> Column:
    """A string is SQL."""
    return Column._of(f"({value})") if isinstance(value, str) else as_value(value)


def sort_keys(columns: tuple[Any, ...]) -> str:
    return ", ".join(f"{key._text} {key._direction}" for key in map(as_column, _sql.flattened(columns)))
