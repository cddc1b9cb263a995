"""Messages to and from the engine. message.go describes the format."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import struct
from collections.abc import Sequence
from typing import Any, BinaryIO, NamedTuple

Bytes = bytes | bytearray | memoryview
Header = dict[str, Any]


class SqlType(NamedTuple):
    kind: str
    precision: int = 0
    scale: int = 0


class Column(NamedTuple):
    """The values of one type as they travel. column.go says what each part holds."""

    type: SqlType
    rows: int
    nulls: Bytes
    values: Bytes
    extra: Bytes = b""


class Message(NamedTuple):
    header: Header
    columns: Sequence[Column] = ()


def type_of(described: Header) -> SqlType:
    return SqlType(described["kind"], described["precision"], described["scale"])


class Channel:
    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self._requests, self._replies = requests, replies
        self._process = os.getpid()
        for pipe in (requests, replies):
            with contextlib.suppress(AttributeError, OSError):  # A batch then crosses in one write.
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)

    def receive(self) -> Message:
        """Raises EOFError once the engine has hung up."""
        (size,) = struct.unpack("=q", self._read(8))
        envelope = json.loads(self._read(size).decode())
        columns = [Column(type_of(c), c["rows"], *map(self._read, c["sizes"])) for c in envelope["columns"]]
        return Message(envelope["header"], columns)

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)  # Writable, so that a numpy array on top of it is too.
        if size and self._requests.readinto(data) != size:  # type: ignore[attr-defined]
            raise EOFError
        return data

    def send(self, message: Message) -> None:
        if os.getpid() != self._process:  # A handler has forked, and the child has come back from it.
            os._exit(0)
        shapes, parts = [], []
        for column in message.columns:
            views = [memoryview(part) for part in (column.nulls, column.values, column.extra)]
            shapes.append({**column.type._asdict(), "rows": column.rows, "sizes": [view.nbytes for view in views]})
            parts += views
        envelope = json.dumps({"header": message.header, "columns": shapes}).encode()
        self._replies.write(struct.pack("=q", len(envelope)) + envelope)
        self._replies.writelines(parts)
        self._replies.flush()
