"""Window functions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dyntab_worker import values
from dyntab_worker.call import Call, is_vectorized
from dyntab_worker.channel import Column, Message
from dyntab_worker.errors import ContractError


def run(call: Call) -> Iterator[Message]:
    """Replies with a value for each frame."""
    if is_vectorized(call.routine.handler):
        yield Message({}, [_run_vectorized(call)])
        return
    starts, ends, _ = map(values.decode, call.details)
    handler = call.by_position(call.routine.handler)
    arguments = [(argument["constant"], column) for argument, column in zip(call.arguments, call.lists, strict=True)]
    frames: Iterator[list[Any]] = (
        [column[0] if is_constant else column[start:end] for is_constant, column in arguments]
        for start, end in zip(starts, ends, strict=True)
    )
    if call.has_mutable_arguments:
        frames = map(values.unshared, frames)
    with call.timing(calls=len(starts)):
        results = [handler(*frame) for frame in frames]
    yield Message({}, [values.encode(results, call.output[0])])


def _run_vectorized(call: Call) -> Column:
    import numpy as np
    from pandas.api.indexers import BaseIndexer

    from dyntab_worker import frames

    starts, ends, currents = (np.frombuffer(column.values, np.int64) for column in call.details)
    # A row that is only there for its neighbours borrows the next frame, so the bounds never step back.
    order = np.argsort(currents)
    frame_of_row = order[np.minimum(np.searchsorted(currents[order], np.arange(call.rows)), len(currents) - 1)]

    class Frames(BaseIndexer):
        # pandas insists on these names.
        def get_window_bounds(
            self, num_values: Any = 0, min_periods: Any = None, center: Any = None, closed: Any = None, step: Any = None
        ) -> tuple[Any, Any]:
            return starts[frame_of_row], ends[frame_of_row]

    rows = call.frame(call.names)
    with call.timing():
        result = call.routine.handler(rows, Frames(), *call.constants)
    if not hasattr(result, "__len__") or len(result) != call.rows:
        raise ContractError(f"the handler's result has the wrong length: it must have a value for each of {call.rows} rows")
    picked = result.take(currents, axis=0) if hasattr(result, "take") else [result[row] for row in currents]
    return frames.to_column(picked, call.output[0])
