"""The session of the running procedure."""

from snowflake.snowpark.exceptions import SnowparkSessionException
from snowflake.snowpark.session import Session


def get_active_session() -> Session:
    if not Session._active:
        raise SnowparkSessionException("there is no session here: only a procedure has one, while it is called")
    return Session._active
