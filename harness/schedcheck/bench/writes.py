"""Finds when the subject last wrote, with no proxy in its way.

Every write raises etcd's revision, which any list reports. In a cluster with no controllers, a
revision that is not a Lease's is the subject's, whatever it wrote to.
"""

import asyncio
import time
from collections.abc import Iterator
from typing import NamedTuple

from schedcheck.clusters.api import AsyncApi
from schedcheck.clusters.feed import Feed, version_of
from schedcheck.errors import HarnessError
from schedcheck.objects import Obj

_LEASES = "/apis/coordination.k8s.io/v1/leases"


class Reading(NamedTuple):
    revision: int
    time: float  # on the monotonic clock


class Writes:
    def __init__(self, api: AsyncApi) -> None:
        self._api = api
        self._leases = Feed(api, _LEASES)
        self._of_leases: set[int] = set()
        self._readings: list[Reading] = []

    async def start(self) -> None:
        await self._leases.begin()
        self._task = asyncio.create_task(self._follow())

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def newest(self) -> int:
        """Reads the revision, and returns that of the last write to anything but a Lease."""
        if self._task.done():
            raise HarnessError(f"the watch on leases broke: {self._task.exception()!r}")
        leases = await self._api.get(_LEASES, {})
        self._readings.append(Reading(revision := version_of(leases), time.monotonic()))
        self._of_leases.update(map(version_of, leases["items"] or ()))  # the watch may lag
        while revision in self._of_leases:
            revision -= 1
        return revision

    def time_of(self, revision: int) -> float:
        """When a reading first showed that the revision had been reached."""
        return next(reading.time for reading in self._readings if reading.revision >= revision)

    async def _follow(self) -> None:
        async for seen in self._leases.changes():
            self._of_leases.add(seen.rv)


def of_a_scheduler(events: list[Obj], *, after: int, until: int) -> Iterator[int]:
    """The revisions of the events in that range, but for those of the cluster's controllers."""
    for event in events:
        source = event.get("source", {}).get("component", "")
        if after < version_of(event) <= until and source != "persistentvolume-controller":
            yield version_of(event)
