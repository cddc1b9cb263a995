"""Table functions."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dyntab_worker import scalar, values
from dyntab_worker.call import Call, is_vectorized
from dyntab_worker.channel import Column, Message, SqlType
from dyntab_worker.errors import ContractError

_BATCH_SIZE = 4096
_POSITION = SqlType("NUMBER", 38)


class Argument(NamedTuple):
    """What output_schema is told of an argument. The value is None unless it is the same for all rows."""

    name: str
    type: str
    value: Any
    is_constant: bool


def output_columns(call: Call) -> Iterator[Message]:
    arguments = [
        Argument(argument["name"], argument["type"], values.decode(column)[0] if column.rows else None, argument["constant"])
        for argument, column in zip(call.arguments, call.columns, strict=True)
    ]
    schema = call.routine.handler().output_schema(arguments)
    try:
        if hasattr(schema, "fields"):
            schema = [(field.name, field.datatype) for field in schema.fields]
        pairs = [(name, getattr(to, "sql", to)) for name, to in (schema.items() if isinstance(schema, Mapping) else schema)]
    except (TypeError, ValueError):
        raise ContractError("output_schema must return pairs of a name and a type") from None
    yield Message({"names": [str(name) for name, _ in pairs], "types": [str(to) for _, to in pairs]})


class Partition:
    """A handler at work on rows that may come in several requests."""

    def __init__(self, call: Call) -> None:
        started = time.perf_counter_ns()
        self.handler = call.routine.handler()
        call.record("__init__", 1, started)
        self.process: Any = getattr(self.handler, "process", None)
        self.end: Any = getattr(self.handler, "end_partition", None)
        self.frames: list[Any] = []


class Run:
    """Runs one partition after another. Each reply has the output's columns and then the source of each row:
    the input row that it was made for, or the complement (~) of its partition's last."""

    def __init__(self) -> None:
        self._open: Partition | None = None
        self._rows: list[Sequence[Any]] = []
        self._sources: list[int] = []

    def process(self, call: Call) -> Iterator[Message]:
        if not call.header["resume"]:
            self._open = None
        self._rows, self._sources = [], []
        handler = call.routine.handler
        frame, tuples = None, []
        if is_vectorized(getattr(handler, "process", None)) or is_vectorized(getattr(handler, "end_partition", None)):
            frame = call.frame(_labels(call))
        else:
            tuples = list(call.tuples())
        ends: list[int] = values.decode(call.details[0])
        start = 0
        for index, last in enumerate([*ends, call.rows - 1]):
            if start > last:
                break
            partition = self._open = self._open or Partition(call)
            if frame is None:
                yield from self._take_rows(call, partition, tuples, start, last + 1)
            else:
                yield from self._take_frame(call, partition, frame.iloc[start : last + 1].reset_index(drop=True), start)
            if index < len(ends):
                self._open = None
                yield from self._end(call, partition, last)
            start = last + 1
        yield from self._flush(call)

    def _take_rows(self, call: Call, partition: Partition, tuples: list[tuple[Any, ...]], start: int, end: int) -> Iterator[Message]:
        process, rows, sources = call.by_position(partition.process), self._rows, self._sources
        started = time.perf_counter_ns()
        for source in range(start, end):
            for row in _each(process(*tuples[source])):
                if row is None:
                    break
                rows.append(row if type(row) is tuple else _as_tuple(row))
                sources.append(source)
                if len(rows) == _BATCH_SIZE:
                    call.record("process", 0, started)
                    yield from self._flush(call)
                    started = time.perf_counter_ns()
        call.record("process", end - start, started)

    def _take_frame(self, call: Call, partition: Partition, frame: Any, start: int) -> Iterator[Message]:
        from dyntab_worker import frames

        if not partition.process:
            partition.frames.append(frame)
            return
        yield from self._flush(call)
        for first, batch in scalar.in_batches(frame, partition.process):
            rows = len(batch)
            with call.timing("process"):
                results = list(_each_frame(partition.process(batch, *call.constants)))
            if len(results) != 1:
                raise ContractError(f"a vectorized process must give exactly one DataFrame, and gave {len(results)}")
            columns = frames.to_columns(results[0], call.output)
            scalar.one_for_each(columns[0], rows)
            yield _reply(columns, range(start + first, start + first + rows))

    def _end(self, call: Call, partition: Partition, last: int) -> Iterator[Message]:
        if is_vectorized(partition.end):
            yield from self._end_frame(call, partition, last)
        elif partition.end:
            started = time.perf_counter_ns()
            for row in _each(partition.end()):
                if row is None:
                    break
                self._rows.append(_as_tuple(row))
                self._sources.append(~last)
                if len(self._rows) == _BATCH_SIZE:
                    call.record("end_partition", 0, started)
                    yield from self._flush(call)
                    started = time.perf_counter_ns()
            call.record("end_partition", 1, started)

    def _end_frame(self, call: Call, partition: Partition, last: int) -> Iterator[Message]:
        import pandas

        from dyntab_worker import frames

        pieces = partition.frames
        whole = pieces[0] if len(pieces) == 1 else pandas.concat(pieces, ignore_index=True)
        pieces.clear()
        with call.timing("end_partition"):
            results = partition.end(whole, *call.constants)
            outputs = [frames.to_columns(result, call.output) for result in _each_frame(results)]
        for columns in outputs:
            yield _reply(columns, [~last] * columns[0].rows)

    def _flush(self, call: Call) -> Iterator[Message]:
        if not self._rows:
            return
        if wrong := set(map(len, self._rows)) - {len(call.output)}:
            raise ContractError(f"the handler gave a row of {wrong.pop()} values, but {len(call.output)} columns are declared")
        columns = zip(zip(*self._rows, strict=True), call.output, strict=True)
        yield _reply([values.encode(column, to) for column, to in columns], self._sources)
        self._rows.clear()
        self._sources.clear()


def _labels(call: Call) -> list[str]:
    """Snowpark's decorator gives a class names of its own for the arguments."""
    given = getattr(call.routine.handler, "_dyntab_input_names", None)
    if given is None:
        return call.names
    return [given[i] if i < len(given) else f"ARG{i + 1}" for i in range(len(call.arguments))]


def _reply(columns: list[Column], sources: Sequence[int]) -> Message:
    return Message({}, [*columns, values.encode(sources, _POSITION)])


def _each(rows: Any) -> Iterator[Any]:
    try:
        return iter(() if rows is None else rows)
    except TypeError:
        raise ContractError(f"a table function must yield tuples or return an iterable of them, and not a {type(rows).__name__}") from None


def _as_tuple(row: Any) -> tuple[Any, ...]:
    if not isinstance(row, tuple | list):
        raise ContractError(f"a row of a table function must be a tuple, such as (x,), and not a {type(row).__name__}")
    return tuple(row)


def _each_frame(results: Any) -> Iterator[Any]:
    if isinstance(results, Iterator):
        return (result for result in results if result is not None)
    if isinstance(results, list) and all(hasattr(result, "columns") for result in results):
        return iter(results)
    return iter(() if results is None else [results])
