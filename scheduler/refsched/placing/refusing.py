"""What is done for a pod that fits nowhere: its condition, its nomination, victims and devices."""

import asyncio
import contextlib
import logging
from typing import Any

from refsched.api import writing
from refsched.api.errors import ApiError
from refsched.api.events import Events
from refsched.decide import Preemption, Unschedulable
from refsched.health.metrics import Metrics
from refsched.objects import Pod
from refsched.placing.devices import ClaimWriter
from refsched.placing.evicting import evict
from refsched.placing.mirror import Mirror
from refsched.placing.outbox import Outbox
from refsched.placing.queue import Ticket

log = logging.getLogger(__name__)

_MEMBERS_TOLD_AT_ONCE = 8


class Refuser:
    def __init__(
        self,
        name: str,
        outbox: Outbox,
        mirror: Mirror,
        claims: ClaimWriter,
        events: Events,
        metrics: Metrics,
    ) -> None:
        self._name = name
        self._outbox = outbox
        self._mirror = mirror
        self._claims = claims
        self._events = events
        self._metrics = metrics
        self._telling_members = asyncio.Semaphore(_MEMBERS_TOLD_AT_ONCE)

    def note(self, ticket: Ticket, refusal: Unschedulable) -> None:
        """Records the refusal in memory, which must be done before the next pod is decided."""
        if preemption := refusal.preemption:
            engine = self._mirror.engine
            self._mirror.wake(engine.nominate(ticket.pod, preemption.node, preemption.victims))
            ticket.nomination_lost = False
            for pod in preemption.displaced:
                if displaced := self._mirror.queue.get(pod):
                    self._mirror.queue.try_again(displaced)
        elif refusal.clear_nomination:
            self._unnominate(ticket)
        self._mirror.queue.park(ticket, refusal.wakes_on)
        self.warn(ticket, refusal.message)

    def warn(self, ticket: Ticket, message: str) -> None:
        if message != ticket.last_warning:
            ticket.last_warning = message
            log.info("cannot place %s: %s", ticket.pod.key, message)
            self._events.warning(ticket.pod, "FailedScheduling", message)

    async def write(self, ticket: Ticket, pod: Pod, refusal: Unschedulable, reason: str) -> None:
        """Writes the status, then evicts. The first write proves that the pod still waits."""
        # A gang is refused all at once. Its writes must not fill the outbox, which stops deciding.
        takes_turns = pod.group_key and not refusal.preemption
        async with self._telling_members if takes_turns else contextlib.nullcontext():
            written = await self._write(ticket, pod, refusal, reason)
        await self._see(pod, written)
        if refusal.gives_up and self._mirror.queue.get(pod):
            await self._claims.give_up(
                pod, [claim.key for claim in refusal.gives_up], idle_too=True
            )

    async def _write(self, ticket: Ticket, pod: Pod, refusal: Unschedulable, reason: str) -> Pod:
        preemption, written = refusal.preemption, pod
        try:
            with self._outbox.sending():
                if preemption:
                    await self._outbox.confirm()
                if status := _status(pod, refusal, reason, ticket.nomination_lost):
                    write = writing.patch(self._outbox.client, pod, status=status)
                    written = await self._outbox.send(write)
                if preemption and preemption.victims:
                    await self._preempt(ticket, preemption)
        except ApiError:
            if preemption:
                await self._see(pod, written)
                self._spare_victims(ticket, preemption.node)
            raise
        return written

    async def _see(self, pod: Pod, written: Pod) -> None:
        """Waits for the mirror to show the write, or the next decision would meet a conflict."""
        if written.version != pod.version:
            await self._mirror.moves_past(pod)

    async def _preempt(self, ticket: Ticket, preemption: Preemption) -> None:
        pod = ticket.pod

        def evicted(victim: Pod) -> None:
            ticket.evicted_on = preemption.node
            log.info("evicted %s from %s for %s", victim.key, preemption.node, pod.key)
            self._metrics.evicted()
            message = f"Preempted by pod {pod.uid} on node {preemption.node}"
            self._events.normal(victim, "Preempted", message)

        message = f"{self._name}: making room for a pod of higher priority"
        await evict(preemption.victims, message, self._outbox, evicted)

    def _spare_victims(self, ticket: Ticket, node: str) -> None:
        """Drops a plan that failed. The pod stays nominated if some victim has gone for it."""
        self._unnominate(ticket)
        if ticket.evicted_on == node and self._mirror.queue.get(ticket.pod):
            ticket.nomination_lost = False
            self._mirror.engine.nominate(ticket.pod, node)

    def _unnominate(self, ticket: Ticket) -> None:
        ticket.nomination_lost = True
        if self._mirror.latest(ticket.pod):
            self._mirror.wake(self._mirror.engine.clear_nomination(ticket.pod))


def _status(pod: Pod, refusal: Unschedulable, reason: str, unnominate: bool) -> dict[str, Any]:
    """The fields of the pod's status that have to change."""
    status: dict[str, Any] = {}
    wanted, old = ("False", reason, refusal.message), pod.condition("PodScheduled")
    if old is None or (old.status, old.reason, old.message) != wanted:
        status["conditions"] = [writing.condition(pod, "PodScheduled", *wanted)]
    nominated = pod.status.nominated_node_name
    node = "" if unnominate else nominated
    if refusal.preemption:
        node = refusal.preemption.node
    if node != nominated:
        status["nominatedNodeName"] = node or None
    return status
