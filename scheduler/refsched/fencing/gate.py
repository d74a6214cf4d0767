"""Fencing rule 1: between a decision and its write stands a write to the lease that names it."""

import asyncio
from collections.abc import Awaitable, Callable

from refsched.api.errors import ApiError


class Gate:
    """Lets all decisions made since the last renewal began share the next one."""

    def __init__(self, renew: Callable[[], Awaitable[bool]]) -> None:
        self._renew = renew
        self._waiting: list[asyncio.Future[None]] = []
        self._wanted = asyncio.Event()

    async def confirm(self) -> None:
        """Returns once a renewal that began after this call has succeeded.

        Raises ApiError if it fails: the decision is then too old to send later.
        Only versions listed before the call may be written to after it.
        """
        self._waiting.append(answer := asyncio.get_running_loop().create_future())
        self._wanted.set()
        await answer

    async def run(self) -> None:
        """Serves `confirm`, and returns, answering no one, once the lease has moved on."""
        while True:
            await self._wanted.wait()
            self._wanted.clear()
            batch, self._waiting = self._waiting, []
            try:
                if not await self._renew():
                    return
            except ApiError as error:
                _answer(batch, error)
            else:
                _answer(batch, None)


def _answer(batch: list[asyncio.Future[None]], error: ApiError | None) -> None:
    for answer in batch:
        if answer.cancelled():
            continue
        if error is None:
            answer.set_result(None)
        else:
            answer.set_exception(error)
