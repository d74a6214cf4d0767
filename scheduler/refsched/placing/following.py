"""Keeping the mirror up to date with one kind, or with an API that may come and go."""

import asyncio
import logging
import time
from http import HTTPStatus

from refsched.api.backoff import persist
from refsched.api.client import Client
from refsched.api.errors import ApiError, Withheld
from refsched.api.optional import OptionalApi, why_unavailable
from refsched.api.watching import Watch
from refsched.fencing.takeover import fenced_list
from refsched.objects import Kind
from refsched.placing.mirror import Mirror

log = logging.getLogger(__name__)

_LOOK_AGAIN_AFTER = 1.0


async def follow(
    client: Client, kind: Kind, mirror: Mirror, names: frozenset[str], *, optional: bool = False
) -> None:
    """Lists and watches for ever. An optional kind raises Withheld on a 403 or a 404."""

    def give_up_if_withheld(error: ApiError) -> None:
        if optional and error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            raise Withheld(f"refsched cannot read {kind.plural}: {error}") from error

    began = time.monotonic()
    objects, version = await fenced_list(client, kind, mirror.in_flight, names, give_up_if_withheld)
    await mirror.replace(kind, objects)
    del objects  # or these versions would stay in memory for the whole term
    await Watch(client, kind, mirror, version, give_up_if_withheld).run(listed_at=began)


async def follow_optional(
    client: Client, api: OptionalApi, mirror: Mirror, names: frozenset[str]
) -> None:
    """Follows the API while it is available. While it is not, only the pods that need it wait.

    The caller has marked its first kind as broken, so that deciding waits for the first look.
    """
    while True:
        why = await persist("look for optional APIs", lambda: why_unavailable(client, api))
        try:
            if not why:
                await _follow_all(client, api, mirror, names)
        except* Withheld as errors:
            log.warning("%s", why := str(errors.exceptions[0]))
            for kind in api.kinds:  # the mirror will no longer show what becomes of a write
                mirror.in_flight.lose_track_of(kind)
        for kind in api.kinds:
            mirror.wake(mirror.engine.set_unavailable(kind.struct, why))
        for kind in api.kinds:
            await mirror.replace(kind, [])
            mirror.set_broken(kind.plural, False)
        await asyncio.sleep(_LOOK_AGAIN_AFTER)
        while not any(map(api.is_needed_by, mirror.queue.pods())):  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_AGAIN_AFTER)


async def _follow_all(
    client: Client, api: OptionalApi, mirror: Mirror, names: frozenset[str]
) -> None:
    async with asyncio.TaskGroup() as tasks:
        for kind in api.kinds:
            mirror.set_broken(kind.plural, True)
            mirror.wake(mirror.engine.set_unavailable(kind.struct, ""))
            tasks.create_task(follow(client, kind, mirror, names, optional=True))
