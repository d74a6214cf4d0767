"""Running with no election, so that the next elected leader knows to touch everything."""

import logging
from collections.abc import Collection
from http import HTTPStatus

from refsched.api.access import lacking
from refsched.api.backoff import persist
from refsched.api.client import Client
from refsched.api.errors import ApiError, Refused, all_of
from refsched.fencing.in_flight import InFlight
from refsched.fencing.lease import Lease, list_on
from refsched.settings import LeaseSettings

log = logging.getLogger(__name__)


class Unelected:
    """Lists none of its writes, and so keeps each Lease from claiming to list them all."""

    def __init__(self, client: Client, settings: LeaseSettings, names: Collection[str]) -> None:
        """Serves the scheduler names `names`."""
        self.trouble = ""
        """Why `begin` has not returned yet, if a request has failed."""
        self._client = client
        self._names = names
        self._leases = [Lease(client, settings, name) for name in settings.names]

    async def begin(self) -> InFlight:
        """Ends any elected term, and returns what must be fenced: its list, and all else."""
        self._leases = await persist("run with no election", self._readable, self._note)
        in_flight = InFlight(self._names)
        in_flight.inherit("", "")
        for listed in await persist("void the list on the lease", self._void_all, self._note):
            in_flight.inherit(listed, "")
        return in_flight

    async def confirm(self) -> bool:
        """Stands in for a renewal. A replica that was still standing by may have written a list."""
        await self._void_all()
        return True

    async def _readable(self) -> list[Lease]:
        """The Leases that the account may read. Raises if another one is known to exist."""
        create = self._leases[0].need("create")
        reads = [lease.need("get") for lease in self._leases]
        lacks = await lacking(self._client, [create, *reads])
        readable = []
        for lease in self._leases:
            if lease.need("get") not in lacks:
                readable.append(lease)
            elif create in lacks:
                log.warning("cannot see the lease %s: delete it before electing again", lease.key)
            elif await lease.exists():
                raise Refused(
                    HTTPStatus.FORBIDDEN,
                    f"an elected run left the lease {lease.key}, and the next would trust its list "
                    "of writes. Delete it, or let refsched's account get and update it",
                )
        return readable

    async def _void_all(self) -> list[str]:
        lists = await all_of(map(self._void, self._leases))
        self.trouble = ""
        return lists

    async def _void(self, lease: Lease) -> str:
        """Makes the Lease's list, if it has one, say that any object may be a target."""
        record = await lease.read()
        listed, carried = list_on(record), InFlight(self._names)
        carried.inherit(listed, "")
        voided = carried.encode(term="")
        if record and listed and listed != voided:
            await lease.end_term(record, voided)
        return voided

    def _note(self, error: ApiError) -> None:
        self.trouble = str(error)
