"""The part of Snowpark's API that procedures commonly use. A DataFrame builds SQL, which the engine runs."""

from snowflake.snowpark.async_job import AsyncJob
from snowflake.snowpark.column import CaseExpr, Column
from snowflake.snowpark.dataframe import DataFrame
from snowflake.snowpark.row import Row
from snowflake.snowpark.session import Session
from snowflake.snowpark.table import Table
from snowflake.snowpark.window import Window, WindowSpec

__all__ = ["AsyncJob", "CaseExpr", "Column", "DataFrame", "Row", "Session", "Table", "Window", "WindowSpec"]
