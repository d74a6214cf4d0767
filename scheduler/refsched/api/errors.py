"""The two ways a request fails. They differ in what a write may have done."""

import asyncio
from collections.abc import Awaitable, Iterable
from http import HTTPStatus
from typing import Any, TypeVar

T = TypeVar("T")


class ApiError(Exception):
    status: int | None = None
    retry_after: float = 0.0
    """Seconds for which the server asked to be left alone."""


class Refused(ApiError):
    """The server answered 4xx, so this request changed nothing."""

    def __init__(self, status: int, message: str, *, retry_after: float = 0.0) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status
        self.retry_after = retry_after

    @property
    def is_about_the_object(self) -> bool:
        """Validation or admission rejects this write to this object; others may succeed."""
        if self.status == HTTPStatus.FORBIDDEN:
            return " cannot " not in str(self) or " resource " not in str(self)
        return self.status in (400, 413, 422)


class Unanswered(ApiError):
    """A timeout, a broken connection or a 5xx. A write may have landed, or may land later."""

    def __init__(self, message: str, *, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Withheld(Exception):
    """An optional kind cannot be used for now. The message says why."""


async def all_of(jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Runs the jobs together, and raises the first failure only when all have ended."""
    results = []
    for result in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


def log_unless_given_up(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Logs loop errors, but not uvloop's for a request cancelled as its TLS handshake ends."""
    cause = f"{context['message']}: {context.get('exception')}"
    if not (cause.startswith("Fatal error on SSL") and cause.endswith("the handler is closed")):
        loop.default_exception_handler(context)
