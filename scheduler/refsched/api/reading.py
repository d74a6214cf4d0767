"""Consistent reads: the server's version, one object, or all of a kind."""

import re
from http import HTTPStatus
from typing import NamedTuple, TypeVar, cast
from urllib.parse import quote

import msgspec

from refsched.api.client import PATIENCE, Client
from refsched.api.errors import Refused, Unanswered
from refsched.objects import KINDS, Kind, Object, Pod

T = TypeVar("T", bound=Object)

PAGE = 2000
_SLOW_PAGE = 60.0


class Listing(NamedTuple):
    objects: list[Object]
    version: str


class _PageMeta(msgspec.Struct, rename="camel"):
    resource_version: str
    rest: str = msgspec.field(default="", name="continue")


class _Page(msgspec.Struct):
    metadata: _PageMeta
    items: list[msgspec.Raw] | None = None


class _Version(msgspec.Struct):
    minor: str


async def minor_version(client: Client) -> int:
    reply = await client.request("GET", "/version")
    try:
        minor = msgspec.json.decode(reply, type=_Version).minor
        return int(re.split(r"\D", minor)[0])  # some vendors say "34+"
    except (msgspec.DecodeError, ValueError) as error:
        raise Unanswered(f"/version names no Kubernetes release: {error}") from error


def scope(kind: Kind) -> dict[str, str]:
    """The query that leaves out finished pods, so that one that finishes reads as deleted."""
    running = {"fieldSelector": "status.phase!=Succeeded,status.phase!=Failed"}
    return running if kind.struct is Pod else {}


async def list_kind(client: Client, kind: Kind) -> Listing:
    """Lists with no resourceVersion, and so sees every write that finished before the call."""
    objects: list[Object] = []
    query = {**scope(kind), "limit": str(PAGE)}
    while True:
        reply = await _page(client, kind, query)
        try:
            page = msgspec.json.decode(reply, type=_Page)
            objects += map(kind.decode, page.items or ())
        except msgspec.DecodeError as error:
            raise Unanswered(f"unreadable list: {error}") from error
        if not page.metadata.rest:
            return Listing(objects, page.metadata.resource_version)
        query["continue"] = page.metadata.rest


async def _page(client: Client, kind: Kind, query: dict[str, str]) -> bytes:
    """Reads a page, waiting long only for a server that can list a single object in time.

    One that is cut off from etcd answers neither, and the next attempt may reach another.
    """
    try:
        return await client.request("GET", kind.path, query=query, patience=PATIENCE)
    except Unanswered as error:
        if not isinstance(error.__cause__, TimeoutError):
            raise
    await client.request("GET", kind.path, query={"limit": "1"}, patience=PATIENCE)
    return await client.request("GET", kind.path, query=query, patience=_SLOW_PAGE)


def path_of(obj: Object, subresource: str = "") -> str:
    return _path(KINDS[type(obj).__name__], obj.key) + subresource


def _path(kind: Kind, key: str) -> str:
    root, _, plural = kind.path.rpartition("/")
    namespace, _, name = key.rpartition("/")
    within = f"/namespaces/{namespace}" if namespace else ""
    return f"{root}{within}/{plural}/{quote(name, safe='')}"


def decode_like(obj: T, reply: bytes) -> T:
    return cast(T, _decode(KINDS[type(obj).__name__], reply))


def _decode(kind: Kind, reply: bytes) -> Object:
    try:
        return kind.decode(reply)
    except msgspec.DecodeError as error:
        raise Unanswered(f"unreadable reply: {error}") from error


async def read(client: Client, kind: Kind, key: str) -> Object | None:
    try:
        return _decode(kind, await client.request("GET", _path(kind, key)))
    except Refused as error:
        if error.status != HTTPStatus.NOT_FOUND:
            raise
        return None


async def read_again(client: Client, obj: T) -> T | None:
    """The object as it is now. None if it is gone, even if another has taken its name."""
    now = await read(client, KINDS[type(obj).__name__], obj.key)
    return cast(T, now) if now is not None and now.uid == obj.uid else None
