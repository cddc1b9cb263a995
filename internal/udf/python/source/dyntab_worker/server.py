"""Answers the engine's requests until it hangs up."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from typing import BinaryIO

from dyntab_worker import aggregate, checks, errors, lifeline, loading, procedure, scalar, table, window
from dyntab_worker.call import Call
from dyntab_worker.channel import Channel, Header, Message


class Server:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._routines: dict[str, loading.Routine] = {}
        self._operations: dict[str, Callable[[Call], Iterator[Message]]] = {
            "check": checks.check,
            "columns": table.output_columns,
            "scalar": scalar.run,
            "table": table.Run().process,
            "aggregate": aggregate.fold,
            "window": window.run,
            "procedure": lambda call: procedure.run(call, channel),
        }

    def answer(self, request: Message) -> None:
        """Sends the operation's replies, and then a last one with its profile and any error."""
        call = Call(self._routine(request.header), request)
        _set_zone(request.header["zone"])
        last: Header = {"done": True, "profile": call.profile}
        try:
            for reply in self._operations[request.header["operation"]](call):
                self._channel.send(reply)
        except BaseException as error:  # SystemExit too.
            last["error"] = errors.describe(error)
        # A thread that a procedure has left behind would slow the next. A function's may be a pool that it keeps.
        last["spent"] = request.header["operation"] == "procedure" and threading.active_count() > lifeline.THREADS
        self._channel.send(Message(last))

    def _routine(self, header: Header) -> loading.Routine:
        if "definition" in header:
            self._routines[header["digest"]] = loading.Routine(header["definition"])
        routine = self._routines[header["digest"]]
        if routine.definition["kind"] == "procedure":  # Each call has globals of its own.
            routine = loading.Routine(routine.definition)
        routine.activate()
        return routine


def _set_zone(name: str) -> None:
    if os.environ.get("TZ") != name:
        os.environ["TZ"] = name
        time.tzset()


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    loading.prepare_imports(os.environ.pop("DYNTAB_IMPORTS", None))
    channel = Channel(requests, replies)
    server = Server(channel)
    while True:
        try:
            request = channel.receive()
        except EOFError:
            return
        server.answer(request)
