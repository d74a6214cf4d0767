"""Replaces the subject's processes as a kubelet and a Deployment do. It lives on the loop."""

import asyncio
import time
from collections.abc import Callable, Sequence

from schedcheck.history.replicas import component, letter
from schedcheck.runner.context import RunContext
from schedcheck.runner.replica import Replica

_POLL = 0.04


class Rollout:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._recorder = context.recorder
        self._one_at_a_time = asyncio.Lock()

    async def upgrade(self, grace: float, leader: Callable[[], Sequence[str]]) -> None:
        """Replaces each process's replicas one by one. `leader` names those that go last."""
        async with self._one_at_a_time:
            for names in _turns(list(self._context.replicas), leader()):
                replicas = [self._context.replicas[name] for name in names]
                await asyncio.gather(*(replica.terminate(grace) for replica in replicas))
                await self.await_successors(replicas)

    async def await_successors(self, replicas: Sequence[Replica]) -> None:
        """Waits until each terminating process has ended, and the next is ready or has failed."""
        for replica in replicas:
            await replica.replaced()
        successors = {replica: replica.process for replica in replicas}
        limit = time.monotonic() + self._context.subject.deadlines.start
        for replica, process in successors.items():
            while replica.process == process and time.monotonic() < limit:
                if self._is_ready(replica):
                    break
                await asyncio.sleep(_POLL)

    def _is_ready(self, replica: Replica) -> bool:
        """A server is ready once it listens, and a scheduler once it has made a request."""
        if component(replica.name) in self._context.subject.servers:
            return replica.ready
        asked = self._recorder.look(lambda: replica.process in self._recorder.activity.askers)
        return asked or replica.ready or not letter(replica.name)


def _turns(replicas: Sequence[str], last: Sequence[str]) -> list[list[str]]:
    """Groups the replicas, so that no turn has two of one process."""
    turns: list[list[str]] = []
    for name in dict.fromkeys(map(component, replicas)):
        own = [replica for replica in replicas if component(replica) == name]
        for number, replica in enumerate(sorted(own, key=lambda replica: replica in last)):
            if number == len(turns):
                turns.append([])
            turns[number].append(replica)
    return turns
