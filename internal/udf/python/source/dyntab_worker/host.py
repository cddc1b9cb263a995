"""What a running procedure can ask of the engine."""

from __future__ import annotations

import threading
from collections.abc import Sequence

from dyntab_worker.channel import Channel, Column, Message


class Host:
    """Takes questions from any thread, one at a time, until the procedure has returned."""

    def __init__(self, channel: Channel) -> None:
        self._channel: Channel | None = channel
        self._lock = threading.Lock()

    def ask(self, question: str, columns: Sequence[Column] = (), **details: object) -> Message:
        from snowflake.snowpark.exceptions import SnowparkSessionException, SnowparkSQLException

        with self._lock:
            if not self._channel:
                raise SnowparkSessionException("the procedure that this session belongs to has returned")
            self._channel.send(Message({"ask": question, **details}, columns))
            answer = self._channel.receive()
        if "error" in answer.header:
            raise SnowparkSQLException(answer.header["error"], answer.header["code"])
        return answer

    def close(self) -> None:
        with self._lock:
            self._channel = None
