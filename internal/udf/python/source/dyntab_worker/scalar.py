"""Scalar functions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dyntab_worker import values
from dyntab_worker.call import Call, is_vectorized
from dyntab_worker.channel import Column, Message
from dyntab_worker.errors import ContractError


def run(call: Call) -> Iterator[Message]:
    handler = call.routine.handler
    if not is_vectorized(handler):
        rows = call.tuples()
        with call.timing(calls=call.rows):
            # Not map, which would take a handler's StopIteration for the end of the rows.
            function = call.by_position(handler)
            results = [function(*row) for row in rows]
        yield Message({}, [values.encode(results, call.output[0])])
        return
    from dyntab_worker import frames

    for _, frame in in_batches(call.frame(), handler):
        rows_given = len(frame)
        with call.timing():
            result = handler(frame, *call.constants)
        yield Message({}, [one_for_each(frames.to_column(result, call.output[0]), rows_given)])


def in_batches(frame: Any, handler: object) -> Iterator[tuple[int, Any]]:
    """Cuts a DataFrame to the handler's max_batch_size, and gives each piece with its first row."""
    size = getattr(handler, "_sf_max_batch_size", None)
    if not size or size >= len(frame):
        yield 0, frame
        return
    for start in range(0, len(frame), size):
        yield start, frame.iloc[start : start + size].reset_index(drop=True)


def one_for_each(result: Column, rows: int) -> Column:
    if result.rows != rows:
        raise ContractError(f"the handler's result has the wrong length: {result.rows} values for {rows} rows")
    return result
