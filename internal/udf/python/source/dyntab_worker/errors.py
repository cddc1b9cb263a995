"""What the engine is told when a handler fails."""

from __future__ import annotations

import traceback

BODY = "<body>"


class ContractError(Exception):
    """A handler does not have the shape that its kind needs, or has returned what it must not."""


def describe(error: BaseException) -> str:
    """Returns the exception's message, with the lines of the user's code that led to it."""
    if isinstance(error, ContractError):
        return str(error)
    if isinstance(error, SyntaxError) and error.filename == BODY:
        return f"{type(error).__name__}: {error.msg} ({_place(error.lineno, '', error.text)})"
    if isinstance(error, RuntimeError) and isinstance(error.__cause__, StopIteration):
        error = error.__cause__
    summary = "".join(traceback.format_exception_only(error)).strip().removeprefix("snowflake.snowpark.exceptions.")
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<dyntab>")]
    if own := [frame for frame in frames if frame.filename == BODY or "dyntab-imports" in frame.filename]:
        last = own[-1]
        file = "" if last.filename == BODY else f" of {last.filename.rpartition('/')[2]}"
        summary += f" ({_place(last.lineno, f'{file}, in {last.name}', last.line)})"
        if len(frames) > 1:
            summary += "\nTraceback (most recent call last):\n" + "".join(traceback.format_list(frames[-20:])).rstrip()
    return summary


def _place(line: int | None, within: str, text: str | None) -> str:
    return f"line {line}{within}: {text.strip()}" if text else f"line {line}{within}"
