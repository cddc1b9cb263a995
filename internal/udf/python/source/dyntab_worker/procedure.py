"""Procedures."""

from __future__ import annotations

from collections.abc import Iterator

from dyntab_worker import values
from dyntab_worker.call import Call
from dyntab_worker.channel import Channel, Message
from dyntab_worker.errors import ContractError
from dyntab_worker.host import Host


def run(call: Call, channel: Channel) -> Iterator[Message]:
    from snowflake.snowpark import DataFrame, Session

    host = Host(channel)
    Session._active = session = Session(host)
    try:
        with call.timing():
            result = call.routine.handler(session, *next(call.tuples()))
        if call.output:
            reply = Message({}, [values.encode([result], call.output[0])])
        elif isinstance(result, DataFrame):
            query = result._ordered()
            reply = Message({"sql": query.text}, query.parameter_columns())
        else:
            raise ContractError(f"a procedure that returns a table must return a Snowpark DataFrame, and not a {type(result).__name__}")
    finally:
        Session._active = None
        host.close()
    yield reply
