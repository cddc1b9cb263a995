"""One request to run a handler: its arguments, and the time that it takes."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from dyntab_worker import values
from dyntab_worker.channel import Header, Message, type_of
from dyntab_worker.loading import Routine


def is_vectorized(handler: object) -> bool:
    return getattr(handler, "_sf_vectorized_input", None) is not None


class Call:
    def __init__(self, routine: Routine, request: Message) -> None:
        self.routine = routine
        self.header = request.header
        self.rows: int = self.header["rows"]
        self.arguments: list[Header] = self.header["arguments"]
        self.output = [type_of(described) for described in self.header["output"]]
        # The request has a column for each argument, and then those of its operation.
        self.columns = request.columns[: len(self.arguments)]
        self.details = request.columns[len(self.arguments) :]
        self.profile: dict[str, list[int]] = {}

    @functools.cached_property
    def lists(self) -> list[list[Any]]:
        """The values of each argument."""
        return [values.decode(column) for column in self.columns]

    def tuples(self) -> Iterator[tuple[Any, ...]]:
        """The arguments of each row."""
        return zip(*self.lists, strict=True) if self.columns else itertools.repeat((), self.rows)

    def frame(self, labels: Sequence[str] | None = None) -> Any:
        """The arguments that are not CONSTANT as a DataFrame, by default labelled with their positions."""
        from dyntab_worker import frames

        varying = [i for i, argument in enumerate(self.arguments) if not argument["constant"]]
        return frames.to_frame([self.columns[i] for i in varying], [labels[i] if labels else i for i in varying], self.rows)

    @property
    def constants(self) -> list[Any]:
        """The arguments that are CONSTANT, which a vectorized handler takes after its DataFrame."""
        return [values.unshared(value) for value in self._constants]

    @functools.cached_property
    def _constants(self) -> list[Any]:
        pairs = zip(self.arguments, self.columns, strict=True)
        return [values.decode(column)[0] for argument, column in pairs if argument["constant"]]

    @functools.cached_property
    def has_mutable_arguments(self) -> bool:
        return any(column.type.kind in values.SEMI_STRUCTURED for column in self.columns)

    @property
    def names(self) -> list[str]:
        return [argument["name"] for argument in self.arguments]

    def by_position(self, handler: Callable[..., Any]) -> Callable[..., Any]:
        """Returns the handler, or if it wants its extra arguments as **keywords, a function that passes them so."""
        fixed = self.routine.definition["parameters"]
        if len(self.arguments) == fixed or not _wants_keywords(getattr(handler, "__func__", handler)):
            return handler
        names = self.names[fixed:]
        return lambda *args: handler(*args[:fixed], **dict(zip(names, args[fixed:], strict=True)))

    def record(self, method: str, calls: int, since: int) -> int:
        """Counts calls that began at a reading of the clock, and returns the reading now."""
        now = time.perf_counter_ns()
        totals = self.profile.setdefault(method, [0, 0])
        totals[0] += calls
        totals[1] += now - since
        return now

    @contextlib.contextmanager
    def timing(self, method: str | None = None, calls: int = 1) -> Iterator[None]:
        started = time.perf_counter_ns()
        try:
            yield
        finally:
            self.record(method or self.routine.definition["handler"], calls, started)


@functools.lru_cache(maxsize=64)
def _wants_keywords(function: Callable[..., Any]) -> bool:
    kinds = {parameter.kind for parameter in inspect.signature(function).parameters.values()}
    return inspect.Parameter.VAR_KEYWORD in kinds and inspect.Parameter.VAR_POSITIONAL not in kinds
