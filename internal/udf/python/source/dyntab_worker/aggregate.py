"""Aggregate functions. A state travels as a pickle, so any worker can go on with any group."""

from __future__ import annotations

import bisect
import itertools
import pickle
import time
from collections.abc import Callable, Iterator
from typing import Any

from dyntab_worker import values
from dyntab_worker.call import Call
from dyntab_worker.channel import Message, SqlType
from dyntab_worker.errors import ContractError

_MAX_STATE = 64 << 20
_PICKLE_PROTOCOL = 5


def fold(call: Call) -> Iterator[Message]:
    """Replies with the groups' states and then their results. Either column is empty unless it was asked for."""
    state_counts, stored, groups, weights = map(values.decode, call.details)
    rows, earlier = call.tuples(), iter(stored)
    states, results, start = [], [], 0
    for group, state_count in enumerate(state_counts):
        clock = time.perf_counter_ns()
        handler = call.routine.handler()
        clock = call.record("__init__", 1, clock)
        for state in itertools.islice(earlier, state_count):
            handler.merge(pickle.loads(state))
        clock = call.record("merge", state_count, clock)
        end = bisect.bisect_right(groups, group, start)
        for weight, run in itertools.groupby(weights[start:end]):
            method, count = "accumulate" if weight > 0 else "retract", len(list(run))
            _feed(call, getattr(handler, method), itertools.islice(rows, count), abs(weight))
            clock = call.record(method, count * abs(weight), clock)
        start = end
        if call.header["save"]:
            states.append(_save(handler))
            clock = call.record("aggregate_state", 1, clock)
        if call.header["finish"]:
            results.append(handler.finish())
            call.record("finish", 1, clock)
    yield Message({}, [values.encode(states, SqlType("BINARY")), values.encode(results, call.output[0])])


def _feed(call: Call, method: Callable[..., Any], rows: Iterator[tuple[Any, ...]], times: int) -> None:
    method = call.by_position(method)
    if times > 1:
        rows = (row for row in rows for _ in range(times))
        if call.has_mutable_arguments:
            rows = map(values.unshared, rows)
    for row in rows:
        method(*row)


def _save(handler: Any) -> bytes:
    state = handler.aggregate_state
    try:
        pickled = pickle.dumps(state, _PICKLE_PROTOCOL)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise ContractError(f"aggregate_state cannot be pickled: {error}") from None
    if len(pickled) > _MAX_STATE:
        raise ContractError(f"aggregate_state takes {len(pickled)} bytes, which is past the limit of 64 MiB")
    return pickled
