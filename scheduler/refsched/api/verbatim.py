"""Changes a resource claim through protobuf, which keeps its opaque parameters byte for byte.

The apiserver holds those parameters immutable as bytes, yet encodes them anew in any patch and in
any JSON that it serves. Unless their author wrote them compact and sorted, it refuses the patch.
"""

from collections.abc import Callable
from http import HTTPStatus

from refsched.api.client import PROTOBUF, Client
from refsched.api.errors import Refused, Unanswered
from refsched.api.reading import decode_like, path_of
from refsched.objects import Pod, ResourceClaim
from refsched.objects.wire import SIZED, Fields, decode

_MAGIC = b"k8s\x00"
_OBJECT = 2  # in the envelope
_METADATA, _STATUS = 1, 3
_UID, _VERSION, _FINALIZERS = 5, 6, 14
_MAPS = {"labels": 11, "annotations": 12}
_RESERVED_FOR = 2
_RESOURCE, _NAME = 3, 4  # of a consumer, which has its UID where metadata does


async def add_finalizer(client: Client, claim: ResourceClaim, finalizer: str) -> ResourceClaim:
    added = _sized(_FINALIZERS, finalizer)
    return await _update(client, claim, _METADATA, lambda fields: [*fields, added])


async def add_entries(
    client: Client, claim: ResourceClaim, maps: dict[str, dict[str, str]], query: dict[str, str]
) -> ResourceClaim:
    """Appends `labels` or `annotations`. Of two entries with one key, the last counts."""
    added = []
    for name, entries in maps.items():
        for key, value in entries.items():
            added.append(_sized(_MAPS[name], _encode([_sized(1, key), _sized(2, value)])))
    return await _update(client, claim, _METADATA, lambda fields: [*fields, *added], query)


async def add_consumer(client: Client, claim: ResourceClaim, pod: Pod) -> None:
    consumer = [_sized(_RESOURCE, "pods"), _sized(_NAME, pod.name), _sized(_UID, pod.uid)]
    added = _sized(_RESERVED_FOR, _encode(consumer))
    await _update(client, claim, _STATUS, lambda fields: [*fields, added])


async def remove_consumer(client: Client, claim: ResourceClaim, pod: Pod) -> None:
    def stays(tag: int, value: bytes) -> bool:
        return tag >> 3 != _RESERVED_FOR or _sized(_UID, pod.uid) not in decode(value)

    await _update(client, claim, _STATUS, lambda fields: [f for f in fields if stays(*f)])


async def _update(
    client: Client,
    claim: ResourceClaim,
    part: int,
    edit: Callable[[Fields], Fields],
    query: dict[str, str] | None = None,
) -> ResourceClaim:
    """Reads the claim and writes it back with one part edited, on this version or not at all."""
    reply = await client.request("GET", path_of(claim), accept=PROTOBUF)
    try:
        envelope = decode(reply.removeprefix(_MAGIC))
        stored = _within(envelope, _OBJECT)
        metadata = _within(stored, _METADATA)
        edited = _replaced(stored, part, edit(_within(stored, part)))
    except (IndexError, KeyError) as error:
        raise Unanswered("unreadable reply") from error
    if not {_sized(_UID, claim.uid), _sized(_VERSION, claim.version)} <= {*metadata}:
        raise Refused(HTTPStatus.CONFLICT, f"resourceclaim {claim.key} has been modified")
    body = _MAGIC + _encode(_replaced(envelope, _OBJECT, edited))
    path = path_of(claim, "/status" if part == _STATUS else "")
    return decode_like(claim, await client.request("PUT", path, body, query=query))


def _sized(number: int, value: str | bytes) -> tuple[int, bytes]:
    return number << 3 | SIZED, value.encode() if isinstance(value, str) else value


def _within(fields: Fields, number: int) -> Fields:
    return decode(dict(fields)[number << 3 | SIZED])


def _replaced(fields: Fields, number: int, inner: Fields) -> Fields:
    replaced = []
    for tag, value in fields:
        replaced.append(_sized(number, _encode(inner)) if tag >> 3 == number else (tag, value))
    return replaced


def _encode(fields: Fields) -> bytes:
    parts = []
    for tag, value in fields:
        parts.append(_number(tag))
        if tag & 7 == SIZED:
            parts.append(_number(len(value)))
        parts.append(value)
    return b"".join(parts)


def _number(value: int) -> bytes:
    return bytes([value]) if value <= 0x7F else bytes([value & 0x7F | 0x80]) + _number(value >> 7)
