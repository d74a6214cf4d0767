"""What a diagnosis consists of. These are also the fields of `--json`."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from schedcheck.objects import Obj
from schedcheck.objects.meta import key

_NAMED = 5


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    check: str
    rule: str
    message: str
    advice: str
    objects: list[str]  # each as "Kind namespace/name"


class Note(Finding, frozen=True, kw_only=True):
    """Worth a look, though it may have come about legally."""


class Refusal(msgspec.Struct, frozen=True):
    rule: str
    count: int  # of nodes
    nodes: dict[str, str]  # the first few, with the reason for each


class Pending(msgspec.Struct, frozen=True, kw_only=True):
    pod: str
    state: Literal["refused", "fits", "stuck", "waits-for-volume", "waits-for-gang", "not-judged"]
    message: str
    advice: str = ""
    refusals: Sequence[Refusal] = ()


class Missing(msgspec.Struct, frozen=True):
    kind: str
    command: str
    needed_for: str  # "" if nothing in this state calls for it


class Diagnosis(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    findings: list[Finding]
    notes: list[Finding]
    pending: list[Pending]
    missing: list[Missing]
    now: str | None
    kubernetes: str
    counts: dict[str, int]  # of objects, by kind
    ignored: dict[str, int]  # those of other kinds


def refs(*objects: Obj) -> list[str]:
    return [f"{each['kind']} {key(each)}" for each in objects]


def some(objects: Sequence[Obj], noun: str) -> str:
    """Such as "pod shop/a", or "pods shop/a, shop/b and 7 more"."""
    more = f" and {len(objects) - _NAMED} more" if len(objects) > _NAMED else ""
    return f"{noun}{'s' * (len(objects) > 1)} {', '.join(map(key, objects[:_NAMED]))}{more}"


def span(seconds: float) -> str:
    if seconds == float("inf"):
        return "an unknown time"
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"
