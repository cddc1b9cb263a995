"""A row of a result."""

from __future__ import annotations

from typing import Any


class Row(tuple[Any, ...]):
    """A tuple whose values can also be read by name, as row["NAME"] or row.NAME."""

    _fields: tuple[str, ...] = ()

    def __new__(cls, *values: Any, **named: Any) -> Row:
        if values and named:
            raise ValueError("a Row takes values or named values, and not both")
        return cls._make(values or tuple(named.values()), tuple(named))

    @classmethod
    def _make(cls, values: tuple[Any, ...], fields: tuple[str, ...]) -> Row:
        row = tuple.__new__(cls, values)
        row._fields = fields
        return row

    def __reduce__(self) -> tuple[Any, ...]:
        return Row._make, (tuple(self), self._fields)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self._fields:
            raise KeyError(key)
        return super().__getitem__(self._fields.index(key) if isinstance(key, str) else key)

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(f"the row has no field {name}; it has {', '.join(self._fields)}")
        return self[name]

    def __contains__(self, item: object) -> bool:
        return item in (self._fields or tuple(self))

    def __repr__(self) -> str:
        labels = [f"{field}=" for field in self._fields] or [""] * len(self)
        return f"Row({', '.join(label + repr(value) for label, value in zip(labels, self, strict=True))})"

    def as_dict(self, recursive: bool = False) -> dict[str, Any]:
        values = (value.as_dict(True) if recursive and isinstance(value, Row) else value for value in self)
        return dict(zip(self._fields, values, strict=True))

    asDict = as_dict
