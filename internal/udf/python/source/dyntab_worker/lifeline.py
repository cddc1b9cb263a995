"""Ends the worker, and the processes that it has started, when the engine ends in any way."""

from __future__ import annotations

import fcntl
import os
import signal
import threading

# How many threads a worker has of its own: the main one, and the one that watches.
THREADS = 2


def hold(pipe: int) -> None:
    """Watches a pipe that the engine holds open and never writes to."""
    if set_signal := getattr(fcntl, "F_SETSIG", None):
        # The kernel itself kills the group, which works even while a C loop holds the interpreter's lock.
        fcntl.fcntl(pipe, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(pipe, set_signal, signal.SIGKILL)
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)

    def watch() -> None:
        os.read(pipe, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
