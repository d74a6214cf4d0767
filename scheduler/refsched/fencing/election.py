"""Leader election: a replica leads while it holds every one of its Leases."""

import asyncio
import logging
import socket
import uuid
from collections.abc import Awaitable, Callable, Collection
from http import HTTPStatus

from refsched.api.access import Need
from refsched.api.client import Client
from refsched.api.errors import ApiError, Refused, all_of
from refsched.fencing.in_flight import InFlight
from refsched.fencing.lease import Lease, LeaseTerm, Record, list_on
from refsched.settings import LeaseSettings

log = logging.getLogger(__name__)


class Election:
    def __init__(self, client: Client, settings: LeaseSettings, names: Collection[str]) -> None:
        """Stands for the scheduler names `names`."""
        self.identity = f"{socket.gethostname()}_{uuid.uuid4()}"
        self.trouble = ""
        """Why the last request for a Lease failed, if it did."""
        self._settings = settings
        self._names = names
        # All replicas take them in one order, so of two that race, one gets all that they share.
        self._leases = [Lease(client, settings, name) for name in sorted(settings.names)]

    def needs(self) -> list[Need]:
        by_name = [lease.need(verb) for lease in self._leases for verb in ("get", "update")]
        return [self._leases[0].need("create"), *by_name]

    async def acquire(self) -> InFlight:
        """Stands by until each Lease is free, expired or still its own, and then takes them all."""
        while True:
            try:
                records = await all_of(lease.read() for lease in self._leases)
                left = max(
                    lease.time_left(record, self.identity)
                    for lease, record in zip(self._leases, records, strict=True)
                )
                if left <= 0:
                    return await self._take(records)
                self.trouble = ""
                holders = {LeaseTerm.of(record).holder for record in records if record}
                if self.identity in holders:
                    await self.release()  # or they would keep out a replica that needs only those
                await asyncio.sleep(min(self._settings.retry_period, left))
            except ApiError as error:
                await self._pause_after(error)

    async def keep(
        self, confirm: Callable[[], Awaitable[None]], set_overdue: Callable[[bool], None]
    ) -> None:
        """Asks for a renewal every retry period, for ever.

        A late renewal does not end the term. Starting over would add a takeover's load to an
        apiserver that is already slow, and the gate stops every write if a successor did come.
        """
        loop = asyncio.get_running_loop()
        while True:
            await asyncio.sleep(self._settings.retry_period)
            alarm = loop.call_later(self._settings.renew_deadline, set_overdue, True)
            try:
                await self._until_confirmed(confirm)
            finally:
                alarm.cancel()
            set_overdue(False)

    async def renew(self, in_flight: InFlight) -> bool:
        """Writes the list to every Lease, since a successor may take any one of them alone.

        Returns False if the term is over. One call at a time.
        """
        is_held = all(await all_of(lease.renew(in_flight) for lease in self._leases))
        self.trouble = ""
        return is_held

    async def release(self) -> None:
        """Frees the Leases that are in this process's name. Deciding must have stopped."""
        try:
            async with asyncio.timeout(self._settings.renew_deadline):
                await all_of(map(self._release, self._leases))
        except (ApiError, TimeoutError) as error:
            log.warning("leaving the lease to expire: %s", str(error) or "no answer in time")

    async def _release(self, lease: Lease) -> None:
        try:
            await lease.release(self.identity)
        except Refused as error:
            if error.status != HTTPStatus.CONFLICT:
                raise
            await lease.release(self.identity)  # a renewal was still on its way

    async def _take(self, records: list[Record | None]) -> InFlight:
        in_flight = InFlight(self._names)
        for lease, record in zip(self._leases, records, strict=True):
            in_flight.inherit(list_on(record), lease.last_term(record))
        for lease, record in zip(self._leases, records, strict=True):
            try:
                await lease.take(record, self.identity, in_flight)
            except Refused:
                if lease is not self._leases[0]:
                    await self.release()
                raise
        self.trouble = ""
        return in_flight

    async def _until_confirmed(self, confirm: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                return await confirm()
            except ApiError as error:
                await self._pause_after(error)

    async def _pause_after(self, error: ApiError) -> None:
        if error.status != HTTPStatus.CONFLICT and str(error) != self.trouble:
            log.warning("cannot reach the lease, will keep trying: %s", error)
            self.trouble = str(error)
        await asyncio.sleep(max(self._settings.retry_period, error.retry_after))
