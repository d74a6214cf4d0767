"""One Lease, which elects a leader and carries the targets of the writes in flight.

Clocks only decide when a takeover is tried. Safety rests on `LeaseTerm`, which never repeats.
"""

import logging
import math
import time
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, NamedTuple

import msgspec

from refsched.api.access import Need
from refsched.api.client import PATIENCE, Client
from refsched.api.errors import Refused
from refsched.fencing.in_flight import ANNOTATION, InFlight
from refsched.settings import LeaseSettings

log = logging.getLogger(__name__)
Record = dict[str, Any]
_GROUP = "coordination.k8s.io"
_MANAGER = "refsched"


class LeaseTerm(NamedTuple):
    """One unbroken holding of the lease."""

    uid: str
    holder: str
    transitions: int

    @classmethod
    def of(cls, record: Record) -> "LeaseTerm":
        spec = record.get("spec", {})
        holder, transitions = spec.get("holderIdentity", ""), spec.get("leaseTransitions", 0)
        return cls(record["metadata"]["uid"], holder, transitions)

    @property
    def name(self) -> str:
        """What the list of targets calls the term. Releasing the lease changes only the holder."""
        return f"{self.uid}/{self.transitions}"


class Lease:
    def __init__(self, client: Client, settings: LeaseSettings, name: str) -> None:
        self.key = f"{settings.namespace}/{name}"
        self._client = client
        self._settings = settings
        self._name = name
        self._leases = f"/apis/{_GROUP}/v1/namespaces/{settings.namespace}/leases"
        self._path = f"{self._leases}/{name}"
        self._term: LeaseTerm | None = None
        self._written: Record | None = None  # None while the last write's outcome is unknown
        self._lost: LeaseTerm | None = None
        self._seen_version, self._seen_at = "", 0.0

    def need(self, verb: str) -> Need:
        """The permission for one verb on this Lease. RBAC cannot limit a create to one name."""
        name = "" if verb == "create" else self._name
        return Need(verb, "leases", _GROUP, self._settings.namespace, name)

    async def read(self) -> Record | None:
        try:
            return await self._ask("GET", self._path)
        except Refused as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    async def exists(self) -> bool:
        """Whether the Lease exists, as a dry run tells an account that may only create it."""
        try:
            await self._ask("POST", self._leases, {"metadata": {"name": self._name}}, dryRun="All")
        except Refused as error:
            if error.status not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                raise
            return error.status == HTTPStatus.CONFLICT
        return False

    def time_left(self, record: Record | None, identity: str) -> float:
        """Seconds until `identity` may take the Lease, counted from when this version was seen."""
        if record is None or LeaseTerm.of(record).holder in ("", identity):
            return 0
        if (version := record["metadata"]["resourceVersion"]) != self._seen_version:
            self._seen_version, self._seen_at = version, time.monotonic()
        duration: float = record["spec"].get("leaseDurationSeconds", self._settings.duration)
        return self._seen_at + duration - time.monotonic()

    def last_term(self, record: Record | None) -> str:
        """The term whose list would be complete, or "" if no list on this record can be."""
        if record is None:
            return ""
        if not _is_as_refsched_left_it(record):
            log.info("not trusting the list on %s: refsched was not its last writer", self.key)
            return ""
        # A term that was lost and is back has had a holder in between that nothing counted.
        term = LeaseTerm.of(record)
        return "" if term == self._lost else term.name

    async def take(self, record: Record | None, identity: str, in_flight: InFlight) -> None:
        """Starts a term. A transition is counted even to the same process, so no term recurs.

        The write that takes the lease carries the list over, so a term that ends early loses none.
        """
        term = LeaseTerm("", identity, 0)
        if record:
            last = LeaseTerm.of(record)
            term = LeaseTerm(last.uid, identity, last.transitions + 1)
        taken = await self._write(
            record or {"metadata": {"name": self._name}},
            in_flight.encode(term.name),
            holderIdentity=identity,
            leaseDurationSeconds=math.ceil(self._settings.duration),
            leaseTransitions=term.transitions,
            acquireTime=_now(),
        )
        self._term = LeaseTerm.of(taken)

    async def renew(self, in_flight: InFlight) -> bool:
        """Writes the list by compare-and-swap. False if the term is over. One call at a time."""
        record, self._written = self._written, None
        if record:
            try:
                return await self._renew(record, in_flight)
            except Refused as error:
                if error.status not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                    raise
        record = await self.read()
        if record and LeaseTerm.of(record) == self._term and _is_as_refsched_left_it(record):
            return await self._renew(record, in_flight)
        self._lost = self._term
        return False

    async def release(self, identity: str) -> None:
        """Frees the Lease if `identity` holds it. The list stays, for writes given up on."""
        record = await self.read()
        if record and LeaseTerm.of(record).holder == identity:
            await self._write(record, list_on(record), holderIdentity="")
            log.info("released the lease %s", self.key)

    async def end_term(self, record: Record, listed: str) -> None:
        """Replaces the list and counts a transition, so that the holder has to take over anew."""
        await self._write(record, listed, leaseTransitions=LeaseTerm.of(record).transitions + 1)

    async def _renew(self, record: Record, in_flight: InFlight) -> bool:
        listed = in_flight.encode(LeaseTerm.of(record).name)
        written = await self._write(record, listed)
        # Admission may drop the list, which is safe. An earlier list of this term would be trusted.
        is_stale = list_on(written) != listed and LeaseTerm.of(record).name in list_on(written)
        return LeaseTerm.of(written) == self._term and not is_stale

    async def _write(self, record: Record, listed: str, **changes: object) -> Record:
        metadata = dict(record["metadata"])
        metadata["annotations"] = {**metadata.get("annotations", {}), ANNOTATION: listed}
        metadata.pop("managedFields", None)  # the apiserver keeps its own
        spec = {**record.get("spec", {}), "renewTime": _now(), **changes}
        body = {"apiVersion": f"{_GROUP}/v1", "kind": "Lease", "metadata": metadata, "spec": spec}
        method, path = ("PUT", self._path) if "uid" in metadata else ("POST", self._leases)
        self._written = await self._ask(method, path, body, fieldManager=_MANAGER)
        return self._written

    async def _ask(
        self, method: str, path: str, body: Record | None = None, **query: str
    ) -> Record:
        patience = min(self._settings.duration, PATIENCE)
        reply = await self._client.request(method, path, body, query=query, patience=patience)
        return msgspec.json.decode(reply, type=Record)


def list_on(record: Record | None) -> str:
    return str(record["metadata"].get("annotations", {}).get(ANNOTATION, "")) if record else ""


def _is_as_refsched_left_it(record: Record) -> bool:
    """Whether refsched was the last to change both the list and the count of transitions.

    An earlier copy of the Lease agrees with itself. But the apiserver records each changed field
    under the name of whoever put the copy back.
    """
    for entry in record["metadata"].get("managedFields", ()):
        fields = entry.get("fieldsV1", {})
        has_list = f"f:{ANNOTATION}" in fields.get("f:metadata", {}).get("f:annotations", {})
        has_count = "f:leaseTransitions" in fields.get("f:spec", {})
        if entry.get("manager") == _MANAGER and has_list and has_count:
            return True
    return False


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
