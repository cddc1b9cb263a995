"""The module that Snowflake gives to every handler."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

Handler = TypeVar("Handler")


def vectorized(input: type, max_batch_size: int | None = None) -> Callable[[Handler], Handler]:
    """Marks a function or method as one that takes a pandas DataFrame."""

    def mark(handler: Handler) -> Handler:
        vars(handler).update(_sf_vectorized_input=input, _sf_max_batch_size=max_batch_size)
        return handler

    return mark
