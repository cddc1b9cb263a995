"""A statement that runs beside its procedure."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from dyntab_worker import lifeline
from snowflake.snowpark._sql import Query, Result, literal

if TYPE_CHECKING:
    from snowflake.snowpark.dataframe import DataFrame
    from snowflake.snowpark.session import Session

_FORMS: dict[str, Callable[[Result], Any]] = {
    "row": Result.rows,
    "row_iterator": lambda result: iter(result.rows()),
    "pandas": Result.to_pandas,
    "pandas_batches": lambda result: iter([result.to_pandas()]),
    "count": lambda result: result.rows()[0][0],
    "no_result": lambda _: None,
}


class AsyncJob:
    def __init__(self, session: Session, query_id: str, query: Query | None = None, result_type: str = "row") -> None:
        self._session, self._result_type = session, result_type
        self.query_id, self.query = query_id, query.text if query else None

    def status(self) -> str:
        return str(self._session._host.ask("status", name=self.query_id).header["status"])

    def is_done(self) -> bool:
        return self.status() not in ("QUEUED", "RUNNING")

    def is_failed(self) -> bool:
        return self.status() in ("FAILED_WITH_ERROR", "ABORTED")

    def cancel(self) -> None:
        self._session._host.ask("cancel", name=self.query_id)

    def result(self, result_type: str | None = None) -> Any:
        """Waits for the statement, and raises its error if it has one."""
        form = _FORMS.get((result_type or self._result_type).lower())
        if not form:
            raise ValueError(f"unknown result_type '{result_type}'; the types are {', '.join(_FORMS)}")
        # A wait in the engine would keep the session from other threads.
        while threading.active_count() > lifeline.THREADS and not self.is_done():
            time.sleep(0.005)
        return form(Result(self._session._host.ask("wait", name=self.query_id)))

    def to_df(self) -> DataFrame:
        self.result("no_result")
        return self._session.sql(f"SELECT * FROM TABLE(RESULT_SCAN({literal(self.query_id)}))")
