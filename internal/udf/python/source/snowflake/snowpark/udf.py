"""The decorators udf and udtf.

In the body of a function they only say how the handler is called. In a procedure they
also create a function of it: at once if it is named, and else when a DataFrame first uses it.
"""

from __future__ import annotations

import datetime
import decimal
import functools
import importlib
import importlib.util
import inspect
import typing
from collections.abc import Callable, Sequence
from typing import Any

from snowflake.snowpark import _sql, types
from snowflake.snowpark.column import Column, as_column, call

_ANNOTATIONS: dict[Any, str] = {
    bool: "BOOLEAN",
    int: "INT",
    float: "FLOAT",
    decimal.Decimal: "NUMBER(38, 18)",
    str: "VARCHAR",
    bytes: "BINARY",
    datetime.date: "DATE",
    datetime.time: "TIME",
    datetime.datetime: "TIMESTAMP_NTZ",
    list: "ARRAY",
    dict: "OBJECT",
    types.Variant: "VARIANT",
}


class UserDefinedFunction:
    def __init__(
        self,
        func: Any,
        is_table: bool,
        is_vectorized: bool,
        *,
        return_type: types.DataType | None = None,
        output_schema: types.StructType | types.PandasDataFrameType | Sequence[str] | None = None,
        input_types: Sequence[types.DataType] | None = None,
        input_names: Sequence[str] = (),
        name: str | Sequence[str] | None = None,
        packages: Sequence[Any] = (),
        imports: Sequence[str] = (),
        max_batch_size: int | None = None,
        is_permanent: bool = False,
        replace: bool = False,
        if_not_exists: bool = False,
        strict: bool = False,
        immutable: bool = False,
        stage_location: str | None = None,  # The definition holds the code, so it needs no stage.
        session: object = None,  # There is only one.
    ) -> None:
        from snowflake.snowpark.session import Session

        self.func, self._created = func, False
        self.name = _sql.dotted(name) if name else _sql.temporary_name("FUNCTION")
        self._method = getattr(func, "process" if hasattr(func, "process") else "end_partition") if is_table else func
        self._inputs, self._output = input_types, output_schema if is_table else return_type
        self._is_table = is_table
        self._verb = (
            f"{'OR REPLACE' if replace else ''} {'' if is_permanent else 'TEMPORARY'} FUNCTION {'IF NOT EXISTS' if if_not_exists else ''}"
        )
        listed = {"PACKAGES": [getattr(package, "__name__", package) for package in packages], "IMPORTS": list(imports)}
        self._clauses = (
            f"{'STRICT' if strict else ''} {'IMMUTABLE' if immutable else ''} {_sql.options({k: v for k, v in listed.items() if v})}"
        )
        self._dyntab_handler = func
        form = self._vectorized_form() or ("frame" if is_table else "series") * is_vectorized
        if form == "series":
            self._dyntab_handler = lambda frame: func(*(series for _, series in frame.items()))
        if form:
            marked = self._method if is_table else self._dyntab_handler
            vars(marked).update(_sf_vectorized_input=True, _sf_max_batch_size=max_batch_size)
        if is_table:
            func._dyntab_input_names = [_sql.identifier(given) for given in input_names]
        if name and Session._active:
            self._create()

    def _annotations(self) -> tuple[list[Any], Any]:
        """Those of the parameters, and that of the result."""
        hints = typing.get_type_hints(self._method)
        return [hints.get(name) for name in inspect.signature(self._method).parameters][self._is_table :], hints.get("return")

    def _vectorized_form(self) -> str:
        first = type(self._inputs[0]) if self._inputs else None
        for sign in (first, *self._annotations()[0][:1]):
            name = getattr(sign, "__name__", "").removeprefix("Pandas").removesuffix("Type")
            if name in ("DataFrame", "Series"):
                return "frame" if name == "DataFrame" else "series"
        return ""

    def _signature(self) -> str:
        annotated, result = self._annotations()
        inputs = _sql_types(annotated if self._inputs is None else self._inputs)
        parameters = ", ".join(f"ARG{i} {to}" for i, to in enumerate(inputs, 1))
        output: Any = self._output
        if not self._is_table:
            return f"({parameters}) RETURNS {_sql_types([output or result])[0]}"
        if isinstance(output, types.StructType):
            names, columns = output.names, [field.datatype for field in output]
        elif isinstance(output, types.PandasDataFrameType):
            names, columns = output.col_names, output.col_types
        else:  # The annotation is Iterable[tuple[...]], or PandasDataFrame[...].
            names, columns = output, getattr(result, "elements", None) or list(typing.get_args(typing.get_args(result)[0]))
        declared = ", ".join(f"{name} {to}" for name, to in zip(names, _sql_types(columns), strict=True))
        return f"({parameters}) RETURNS TABLE ({declared})"

    def _create(self) -> None:
        from snowflake.snowpark.context import get_active_session

        if not importlib.util.find_spec("cloudpickle"):
            raise ModuleNotFoundError("creating a function from a Python object needs the package cloudpickle")
        pickled = importlib.import_module("cloudpickle").dumps(self._dyntab_handler)
        body = f"import pickle\nhandler = pickle.loads(bytes.fromhex('{pickled.hex()}'))"
        header = f"CREATE {self._verb} {self.name}{self._signature()} LANGUAGE PYTHON {self._clauses}"
        get_active_session().sql(f"{header} HANDLER = 'handler' AS $${body}$$").collect()
        self._created = True

    def __call__(self, *cols: Any) -> Column:
        if not self._created:
            self._create()
        return call(self.name, *map(as_column, _sql.flattened(cols)))


def _sql_types(described: Sequence[Any]) -> list[str]:
    """Takes types or annotations, of which a vectorized one may stand for several columns."""
    found = []
    for item in described:
        if inner := getattr(item, "col_types", None) or getattr(item, "elements", None):
            found += _sql_types(inner)
        elif type(None) in typing.get_args(item):
            found += _sql_types([other for other in typing.get_args(item) if other is not type(None)][:1])
        elif to := item.sql if isinstance(item, types.DataType) else _ANNOTATIONS.get(typing.get_origin(item) or item):
            found.append(to)
        else:
            raise TypeError(f"the annotation {item} names no SQL type; give input_types and return_type")
    return found


def _define(is_table: bool, is_vectorized: bool, func: Any = None, **settings: Any) -> Any:
    def define(func: Any) -> UserDefinedFunction:
        return UserDefinedFunction(func, is_table, is_vectorized, **settings)

    return define if func is None else define(func)


udf, pandas_udf = functools.partial(_define, False, False), functools.partial(_define, False, True)
udtf, pandas_udtf = functools.partial(_define, True, False), functools.partial(_define, True, True)


class Registration:
    """session.udf and session.udtf."""

    def __init__(self, register: Callable[..., Any]) -> None:
        self.register = register
