"""What the apiserver says that this account may do."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from refsched.api.client import Client
from refsched.api.errors import Refused
from refsched.objects import KINDS, Kind, watched_kinds

_GROUP = "authorization.k8s.io/v1"
_NO_NAMESPACE = "*"  # none can have this name, so only the rules for the whole cluster hold there


class Need(NamedTuple):
    verb: str
    resource: str
    """With its subresource, as a rule spells it."""
    group: str = ""
    namespace: str = ""
    name: str = ""


class _Rule(msgspec.Struct, rename="camel"):
    verbs: set[str] | None = None
    api_groups: set[str] | None = None
    resources: set[str] | None = None
    resource_names: set[str] | None = None

    def grants(self, need: Need) -> bool:
        return (
            _covers(self.verbs, need.verb)
            and _covers(self.resources, need.resource)
            and _covers(self.api_groups, need.group)
            and (not self.resource_names or need.name in self.resource_names)
        )


def _covers(listed: set[str] | None, word: str) -> bool:
    return listed is not None and (word in listed or "*" in listed)


class _Status(msgspec.Struct, rename="camel"):
    allowed: bool = False
    resource_rules: list[_Rule] | None = None


class _Review(msgspec.Struct):
    status: _Status


async def is_allowed(client: Client, need: Need) -> bool:
    resource, _, subresource = need.resource.partition("/")
    attributes = {**need._asdict(), "resource": resource, "subresource": subresource}
    spec = {"resourceAttributes": attributes}
    return (await _review(client, "SelfSubjectAccessReview", spec)).allowed


async def unlisted(client: Client, needs: Sequence[Need]) -> list[Need]:
    """The needs that the account's rules do not show, found with one request for each namespace.

    Not every authorizer can list its rules, so they may be allowed all the same.
    """
    rules = {}
    for namespace in sorted({need.namespace for need in needs}):
        rules[namespace] = await _rules(client, namespace)
    return [need for need in needs if not any(r.grants(need) for r in rules[need.namespace])]


async def lacking(client: Client, needs: Sequence[Need]) -> list[Need]:
    """The needs that the account is not allowed."""
    doubted = await unlisted(client, needs)
    allowed = await asyncio.gather(*(is_allowed(client, need) for need in doubted))
    return [need for need, is_had in zip(doubted, allowed, strict=True) if not is_had]


async def readable_kinds(client: Client, minor: int) -> tuple[Kind, ...]:
    """The kinds to watch: those of the stock roles, and VolumeAttachments if they are allowed."""
    kinds, attachments = watched_kinds(minor), KINDS["VolumeAttachment"]
    if attachments in kinds or await lacking(client, reading(attachments)):
        return kinds
    return (*kinds, attachments)


def reading(*kinds: Kind) -> list[Need]:
    return [Need(verb, kind.plural, kind.group) for kind in kinds for verb in ("list", "watch")]


async def _rules(client: Client, namespace: str) -> list[_Rule]:
    spec = {"namespace": namespace or _NO_NAMESPACE}
    try:
        return (await _review(client, "SelfSubjectRulesReview", spec)).resource_rules or []
    except Refused:
        return []


async def _review(client: Client, kind: str, spec: object) -> _Status:
    review = {"apiVersion": _GROUP, "kind": kind, "spec": spec}
    reply = await client.request("POST", f"/apis/{_GROUP}/{kind.lower()}s", review)
    return msgspec.json.decode(reply, type=_Review).status
