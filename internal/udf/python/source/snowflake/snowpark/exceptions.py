"""The errors that a procedure can catch."""


class SnowparkClientException(Exception):
    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class SnowparkSQLException(SnowparkClientException):
    """A statement has failed."""

    def __init__(self, message: str, sql_error_code: int | None = None) -> None:
        super().__init__(message)
        self.sql_error_code = sql_error_code


class SnowparkSessionException(SnowparkClientException):
    """There is no session to use."""


class SnowparkDataframeException(SnowparkClientException):
    """A DataFrame was asked for what it cannot do."""
