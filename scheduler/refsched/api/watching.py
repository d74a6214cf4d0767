"""Following one kind for ever: resume where the last stream ended, and list again if refused."""

import asyncio
import contextlib
import math
import random
import time
from http import HTTPStatus
from typing import Protocol

import msgspec

from refsched.api.backoff import Backoff, OnError, go_on
from refsched.api.client import Client, Status
from refsched.api.errors import ApiError, Refused, Unanswered
from refsched.api.reading import list_kind, scope
from refsched.objects import Kind, Object

STREAM_SECONDS = (15, 25)
"""The server is asked to end each stream within this range. One that outlives it is dead."""
_OVERTIME = 3.0
_HEALTHY_STREAM = 1.0
_CATCHING_UP = 0.1
_FRESH_LIST = 0.4  # for so long after it was asked for, a list needs no catching up


class Sink(Protocol):
    def observe(self, obj: Object) -> None: ...
    def forget(self, obj: Object) -> None: ...
    async def replace(self, kind: Kind, objects: list[Object]) -> None: ...
    def set_broken(self, resource: str, broken: bool) -> None: ...


class _Event(msgspec.Struct):
    type: str
    object: msgspec.Raw


_decode_event = msgspec.json.Decoder(_Event).decode


class Watch:
    def __init__(
        self, client: Client, kind: Kind, sink: Sink, version: str, on_error: OnError = go_on
    ) -> None:
        """Follows on from `version`, that of the sink's list. `on_error` may raise, to stop."""
        self._client = client
        self._kind = kind
        self._sink = sink
        self._on_error = on_error
        self._version: str | None = version
        self._backoff = Backoff(f"watch {kind.plural}")

    async def run(self, listed_at: float = -math.inf) -> None:
        """Watches for ever. `listed_at` is the monotonic time of the request for that list."""
        while True:
            try:
                await self._follow(self._version or await self._relist(), listed_at)
            except ApiError as error:
                listed_at = -math.inf
                self._on_error(error)
                if error.status == HTTPStatus.GONE:
                    self._version = None
                self._sink.set_broken(self._kind.plural, True)
                await self._backoff.wait(error)

    async def _relist(self) -> str:
        listing = await list_kind(self._client, self._kind)
        await self._sink.replace(self._kind, listing.objects)
        self._version = listing.version
        return listing.version

    async def _follow(self, version: str, listed_at: float) -> None:
        seconds = random.randint(*STREAM_SECONDS)
        query = scope(self._kind) | {"watch": "true", "allowWatchBookmarks": "true"}
        query |= {"resourceVersion": version, "timeoutSeconds": str(seconds)}
        stream = self._client.stream(self._kind.path, query, patience=seconds + _OVERTIME)
        async with contextlib.aclosing(stream):
            await anext(stream)
            opened = time.monotonic()
            # The backlog, or word that it has expired, follows a moment after the headers.
            wait = _CATCHING_UP if opened > listed_at + _FRESH_LIST else 0
            loop = asyncio.get_running_loop()
            timer = loop.call_later(wait, self._sink.set_broken, self._kind.plural, False)
            try:
                async for lines in stream:
                    for line in lines:
                        self._take(line)
            finally:
                timer.cancel()
                lasted = time.monotonic() - opened > _HEALTHY_STREAM
                if lasted:
                    self._backoff.reset()
        if not lasted:
            raise Unanswered("the stream ended at once")

    def _take(self, line: bytes) -> None:
        try:
            event = _decode_event(line)
            if event.type == "ERROR":
                raise _failure(msgspec.json.decode(event.object, type=Status))
            obj = self._kind.decode(event.object)
        except msgspec.DecodeError as error:
            self._version = None
            raise Unanswered(f"unreadable event: {error}") from error
        if event.type == "DELETED":
            self._sink.forget(obj)
        elif event.type != "BOOKMARK":
            self._sink.observe(obj)
        self._version = obj.version


def _failure(status: Status) -> ApiError:
    """The error for an ERROR event. All but a 429 ask for a fresh list."""
    busy = status.code == HTTPStatus.TOO_MANY_REQUESTS
    return Unanswered(status.message) if busy else Refused(HTTPStatus.GONE, status.message)
