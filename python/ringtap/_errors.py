"""The library's errors as exceptions, and its warnings as log records."""

import logging
from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

Choice = TypeVar("Choice")
logger = logging.getLogger("ringtap")


class Error(OSError):
    """`message` says what failed. `advice` says what to do; it and `errno` may be None."""

    def __init__(self, message: str, advice: str | None = None, errno: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.advice = advice
        if errno:
            self.errno = errno

    def __str__(self) -> str:
        return f"{self.message}\n{self.advice}" if self.advice else self.message

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message, self.advice, self.errno)


class InvalidError(Error, ValueError):
    """The call asked for something that makes no sense."""


class PermissionDeniedError(Error, PermissionError):
    """The system forbids it."""


class NotFoundError(Error, FileNotFoundError):
    """There is no such file, command, process, event or field."""


class UnsupportedError(Error):
    """This kernel, machine or build cannot do it."""


class FormatError(Error):
    """The input is damaged, or is something else."""


class BusyError(Error):
    """A recorder is writing that file."""


# By enum ringtap_error_kind.
NO_MEMORY = 2
KINDS = {
    3: InvalidError,
    4: PermissionDeniedError,
    5: NotFoundError,
    6: UnsupportedError,
    7: FormatError,
    8: BusyError,
}


def from_library(kind: int, message: str, advice: str | None, errno: int) -> Exception:
    error = KINDS.get(kind, Error)(message, advice, errno)
    return MemoryError(str(error)) if kind == NO_MEMORY else error


def log(message: str, is_warning: int) -> None:
    """The library's messages can quote names from outside, so control characters are escaped."""
    safe = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in message)
    logger.log(logging.WARNING if is_warning else logging.INFO, "%s", safe)


def raise_for_absent_field(event: str, field: str) -> NoReturn:
    raise InvalidError(
        f"a sample of {event} has no field '{field}'",
        "choose the events that have it with Query(event=...)",
    )


def choose(what: str, name: str, choices: Mapping[str, Choice]) -> Choice:
    if name not in choices:
        raise InvalidError(f"{name!r} is no {what}", f"choose from {', '.join(choices)}")
    return choices[name]
