"""Checks, when a routine is created, that its handler has the shape that its kind needs."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any

from dyntab_worker import packages
from dyntab_worker.call import Call, is_vectorized
from dyntab_worker.channel import Header, Message
from dyntab_worker.errors import ContractError


def check(call: Call) -> Iterator[Message]:
    definition = call.routine.definition
    for requirement in definition["packages"]:
        packages.check(requirement)
    handler = call.routine.handler
    if definition["kind"] == "table":
        _check_table(handler, definition)
    elif definition["kind"] == "aggregate":
        _require(handler, definition, "aggregate_state", "accumulate", "merge", "finish")
        if inspect.isfunction(handler.aggregate_state):
            raise ContractError("aggregate_state must be a property: put @property above it")
        _check_arguments(handler, "accumulate", definition)
    else:
        _check_arguments(handler, None, definition)
    yield Message({"retracts": hasattr(handler, "retract"), "endsPartitions": hasattr(handler, "end_partition")})


def _require(handler: Any, definition: Header, *members: str) -> None:
    if not inspect.isclass(handler):
        raise ContractError(f"handler '{definition['handler']}' must be a class")
    if missing := [member for member in members if not hasattr(handler, member)]:
        raise ContractError(f"class '{definition['handler']}' has no {' and no '.join(missing)}")


def _check_table(handler: Any, definition: Header) -> None:
    takes_partitions = is_vectorized(getattr(handler, "end_partition", None))
    method = "end_partition" if takes_partitions else "process"
    _require(handler, definition, method, *(["output_schema"] if definition["computesColumns"] else []))
    if takes_partitions and hasattr(handler, "process"):
        raise ContractError("a class with a vectorized end_partition cannot have a process method")
    _check_arguments(handler, method, definition)


def _check_arguments(handler: Any, method: str | None, definition: Header) -> None:
    function = getattr(handler, method) if method else handler
    if is_vectorized(function):
        packages.check("pandas")
        size = getattr(function, "_sf_max_batch_size", None)
        if size is not None and (not isinstance(size, int) or size < 1):
            raise ContractError(f"max_batch_size must be a positive integer, and is {size!r}")
        if definition["kind"] in ("aggregate", "procedure"):
            raise ContractError("only scalar, table and window functions can be vectorized")
        count = 1 + (definition["kind"] == "window") + definition["constants"]
    else:
        count = definition["parameters"] + (definition["kind"] == "procedure")
    if not inspect.isfunction(function) or (definition["variadic"] and not is_vectorized(function)):
        return
    takes_self = method is not None and inspect.isfunction(inspect.getattr_static(handler, method))
    signature = inspect.signature(function, follow_wrapped=False)
    try:
        signature.bind(*range(count + takes_self))
    except TypeError:
        first = ", the session first" if definition["kind"] == "procedure" else ""
        raise ContractError(f"{function.__name__}{signature} cannot be called with {count} arguments{first}") from None
