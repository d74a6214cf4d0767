"""Fencing rule 5: mark the victims, list the marked versions on the lease, delete on them."""

import asyncio
from collections.abc import Callable, Iterable

from refsched.api import writing
from refsched.api.errors import ApiError, all_of
from refsched.fencing.touch import outdate
from refsched.objects import Pod
from refsched.placing.outbox import Outbox, is_open


async def evict(
    victims: Iterable[Pod], message: str, outbox: Outbox, evicted: Callable[[Pod], None]
) -> None:
    """Deletes the victims if all can be marked. Raises only once no deletion can still land."""

    async def delete(victim: Pod) -> None:
        await _delete(victim, outbox)
        evicted(victim)

    marks = (outbox.send(writing.mark_victim(outbox.client, victim, message)) for victim in victims)
    marked = await all_of(marks)
    async with outbox.aiming_at(*marked):
        await all_of(map(delete, marked))


async def _delete(victim: Pod, outbox: Outbox) -> None:
    try:
        await outbox.send(writing.evict(outbox.client, victim))
    except ApiError as error:
        if not is_open(error):
            raise
        await asyncio.sleep(error.retry_after)
        now = await outdate(outbox.client, victim)
        if now is not None and not now.terminating:
            raise
