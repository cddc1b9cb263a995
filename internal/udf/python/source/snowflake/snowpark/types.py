"""SQL types as objects, and the annotations that mark a handler as vectorized."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from dyntab_worker.channel import SqlType
from snowflake.snowpark import _sql


class DataType:
    sql = "VARIANT"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.sql)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(repr(v) for k, v in vars(self).items() if k != 'sql' and v is not None)})"


class NullType(DataType):
    sql = "VARCHAR"


class BooleanType(DataType):
    sql = "BOOLEAN"


class ByteType(DataType):
    sql = "BYTEINT"


class ShortType(DataType):
    sql = "SMALLINT"


class IntegerType(DataType):
    sql = "INT"


class LongType(DataType):
    sql = "BIGINT"


class FloatType(DataType):
    sql = "FLOAT"


class DoubleType(DataType):
    sql = "DOUBLE"


class DecimalType(DataType):
    def __init__(self, precision: int = 38, scale: int = 0) -> None:
        self.precision, self.scale, self.sql = precision, scale, f"NUMBER({precision}, {scale})"


class StringType(DataType):
    def __init__(self, length: int | None = None) -> None:
        self.length, self.sql = length, f"VARCHAR({length})" if length else "VARCHAR"


class BinaryType(DataType):
    sql = "BINARY"


class DateType(DataType):
    sql = "DATE"


class TimeType(DataType):
    sql = "TIME"


class TimestampTimeZone:
    DEFAULT = NTZ = "NTZ"
    LTZ = "LTZ"
    TZ = "TZ"


class TimestampType(DataType):
    def __init__(self, timezone: str = TimestampTimeZone.DEFAULT) -> None:
        self.sql = f"TIMESTAMP_{timezone}"


class VariantType(DataType):
    sql = "VARIANT"


class ArrayType(DataType):
    sql = "ARRAY"

    def __init__(self, element_type: DataType | None = None) -> None:
        self.element_type = element_type


class MapType(DataType):
    sql = "OBJECT"

    def __init__(self, key_type: DataType | None = None, value_type: DataType | None = None) -> None:
        self.key_type, self.value_type = key_type, value_type


class StructField:
    def __init__(self, column_identifier: str, datatype: DataType, nullable: bool = True) -> None:
        self.name, self.datatype, self.nullable = _sql.shown(_sql.identifier(column_identifier)), datatype, nullable

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StructField) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"StructField({self.name!r}, {self.datatype!r}, nullable={self.nullable})"


class StructType(DataType):
    sql = "OBJECT"

    def __init__(self, fields: Sequence[StructField] = ()) -> None:
        self.fields = list(fields)

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def add(self, field: str | StructField, datatype: DataType | None = None, nullable: bool = True) -> StructType:
        self.fields.append(StructField(field, datatype or VariantType(), nullable) if isinstance(field, str) else field)
        return self

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __getitem__(self, key: int | str) -> StructField:
        return self.fields[key if isinstance(key, int) else self.names.index(_sql.shown(_sql.identifier(key)))]


class PandasSeriesType(DataType):
    def __init__(self, element_type: DataType) -> None:
        self.element_type, self.sql = element_type, element_type.sql


class PandasDataFrameType(DataType):
    def __init__(self, col_types: Sequence[DataType], col_names: Sequence[str] = ()) -> None:
        self.col_types, self.col_names = list(col_types), list(col_names)


class Variant:
    """Annotates a value of type VARIANT."""


class _Vectorized:
    elements: tuple[Any, ...] = ()

    def __class_getitem__(cls, elements: Any) -> type:
        return type(cls.__name__, (cls,), {"elements": elements if isinstance(elements, tuple) else (elements,)})


class PandasSeries(_Vectorized):
    """Annotates a column of a vectorized handler, as in PandasSeries[int]."""


class PandasDataFrame(_Vectorized):
    """Annotates all the columns of a vectorized handler, as in PandasDataFrame[int, str]."""


def _from_sql(of: SqlType) -> DataType:
    if of.kind == "NUMBER":
        return DecimalType(of.precision, of.scale) if of.scale else LongType()
    if of.kind.startswith("TIMESTAMP_"):
        return TimestampType(of.kind.removeprefix("TIMESTAMP_"))
    others = (BooleanType(), StringType(), BinaryType(), DateType(), TimeType(), VariantType(), ArrayType(), MapType())
    return DoubleType() if of.kind == "FLOAT" else next((t for t in others if t.sql == of.kind), NullType())
