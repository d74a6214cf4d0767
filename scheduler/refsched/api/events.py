"""Kubernetes events about pods, sent in the background so that no placement waits for one."""

import asyncio
import contextlib
import logging
import time
from http import HTTPStatus
from typing import Any

from refsched.api.backoff import persist
from refsched.api.client import Client
from refsched.api.errors import Refused
from refsched.api.writing import reference, timestamp
from refsched.objects import Pod

log = logging.getLogger(__name__)

_BACKLOG = 50_000
_SENDERS = 8
_LONGEST_MESSAGE = 1024


class Events:
    def __init__(self, client: Client, scheduler_name: str) -> None:
        self._client = client
        self._source = scheduler_name
        self._backlog: asyncio.Queue[dict[str, Any]] = asyncio.Queue(_BACKLOG)

    def normal(self, pod: Pod, reason: str, message: str) -> None:
        self._record(pod, "Normal", reason, message)

    def warning(self, pod: Pod, reason: str, message: str) -> None:
        self._record(pod, "Warning", reason, message)

    async def run(self) -> None:
        await asyncio.gather(*(self._keep_sending() for _ in range(_SENDERS)))

    async def flush(self, within: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._backlog.join(), within)

    def _record(self, pod: Pod, type: str, reason: str, message: str) -> None:
        if self._backlog.full():
            log.warning("too many events are waiting, dropping: %s %s", pod.key, message)
            return
        now, name = timestamp(), f"{pod.name[:230].rstrip('.-')}.{time.time_ns():x}"
        event = {
            "metadata": {"name": name, "namespace": pod.namespace},
            "involvedObject": {"kind": "Pod", **reference(pod)},
            "type": type,
            "reason": reason,
            "message": message[:_LONGEST_MESSAGE],
            "source": {"component": self._source},
            "reportingComponent": self._source,
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        self._backlog.put_nowait({"apiVersion": "v1", "kind": "Event", **event})

    async def _keep_sending(self) -> None:
        while True:
            await self._deliver(await self._backlog.get())
            self._backlog.task_done()

    async def _deliver(self, event: dict[str, Any]) -> None:
        """The event keeps its name, so that a retry after a lost reply cannot double it."""
        path = f"/api/v1/namespaces/{event['metadata']['namespace']}/events"

        async def send() -> None:
            try:
                await self._client.request("POST", path, event)
            except Refused as error:
                settled = error.status in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND)
                if not settled and not error.is_about_the_object:
                    raise

        await persist("record an event", send)
