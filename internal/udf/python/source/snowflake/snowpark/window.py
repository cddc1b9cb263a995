"""The OVER clause."""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace
from typing import Any

from snowflake.snowpark import _sql
from snowflake.snowpark.column import as_column, sort_keys


@dataclass(frozen=True)
class WindowSpec:
    partitions: str = ""
    order: str = ""
    frame: str = ""

    def partition_by(self, *cols: Any) -> WindowSpec:
        keys = ", ".join(as_column(key)._text for key in _sql.flattened(cols))
        return replace(self, partitions=keys and f"PARTITION BY {keys}")

    def order_by(self, *cols: Any) -> WindowSpec:
        return replace(self, order=f"ORDER BY {sort_keys(cols)}")

    def rows_between(self, start: int, end: int) -> WindowSpec:
        return replace(self, frame=f"ROWS BETWEEN {_bound(start)} AND {_bound(end)}")

    def range_between(self, start: int, end: int) -> WindowSpec:
        return replace(self, frame=f"RANGE BETWEEN {_bound(start)} AND {_bound(end)}")

    partitionBy, orderBy, rowsBetween, rangeBetween = partition_by, order_by, rows_between, range_between

    def _text(self) -> str:
        return " ".join(filter(None, (self.partitions, self.order, self.frame)))


def _bound(offset: int) -> str:
    distance = "UNBOUNDED" if abs(offset) >= sys.maxsize else abs(offset)
    return f"{distance} {'PRECEDING' if offset < 0 else 'FOLLOWING'}" if offset else "CURRENT ROW"


class Window:
    UNBOUNDED_PRECEDING = unboundedPreceding = -sys.maxsize
    UNBOUNDED_FOLLOWING = unboundedFollowing = sys.maxsize
    CURRENT_ROW = currentRow = 0

    partition_by = partitionBy = WindowSpec().partition_by
    order_by = orderBy = WindowSpec().order_by
    rows_between = rowsBetween = WindowSpec().rows_between
    range_between = rangeBetween = WindowSpec().range_between
