"""Thousands of objects at a time, which the admin's one request after another is too slow for."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

import aiohttp
import msgspec
import tenacity

from schedcheck.clusters.api import ApiError
from schedcheck.history.records import Obj

T = TypeVar("T")

_IN_FLIGHT = 24
_PLURALS = {
    "Node": "nodes",
    "Pod": "namespaces/{}/pods",
    "PersistentVolumeClaim": "namespaces/{}/persistentvolumeclaims",
    "PersistentVolume": "persistentvolumes",
}
_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/vnd.kubernetes.protobuf",  # cheaper to write, and it is not read
}


def _collection(obj: Obj) -> str:
    return "/api/v1/" + _PLURALS[obj["kind"]].format(obj["metadata"].get("namespace"))


async def create(session: aiohttp.ClientSession, objects: Iterable[Obj]) -> None:
    await _each(objects, lambda obj: _send(session, "POST", _collection(obj), obj))


async def delete(session: aiohttp.ClientSession, objects: Iterable[Obj]) -> None:
    paths = (f"{_collection(obj)}/{obj['metadata']['name']}" for obj in objects)
    await _each(paths, lambda path: _send(session, "DELETE", path, {"gracePeriodSeconds": 0}))


async def _each(items: Iterable[T], act: Callable[[T], Awaitable[None]]) -> None:
    queue = iter(items)

    async def work() -> None:
        for item in queue:
            await act(item)

    await asyncio.gather(*(work() for _ in range(_IN_FLIGHT)))


@tenacity.retry(
    retry=tenacity.retry_if_exception_message(match="(?s).*no PriorityClass with name"),
    stop=tenacity.stop_after_delay(30),
    wait=tenacity.wait_fixed(0.05),
    reraise=True,
)
async def _send(session: aiohttp.ClientSession, method: str, path: str, body: Obj) -> None:
    """Admission learns of a new class a moment after it is made."""
    try:
        data = msgspec.json.encode(body)
        async with session.request(method, path, data=data, headers=_HEADERS) as reply:
            said = await reply.read()
    except (aiohttp.ClientError, OSError) as error:
        raise ApiError(0, f"the apiserver did not answer {method} {path}: {error}") from None
    if not reply.ok and (method, reply.status) != ("DELETE", 404):
        why = "".join(filter(str.isprintable, said.decode("ascii", errors="ignore")))
        raise ApiError(reply.status, f"the apiserver refused {method} {path}: {why}")
