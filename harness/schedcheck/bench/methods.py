"""The ways to time a subject. Each returns its figures, or raises Unfinished."""

import asyncio
import math
import random
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from schedcheck.bench import manifests
from schedcheck.bench.arena import Arena, addressed
from schedcheck.bench.binds import Binds
from schedcheck.bench.entrants import LIMIT
from schedcheck.bench.replicas import Replicas
from schedcheck.bench.results import Method
from schedcheck.history.records import Obj
from schedcheck.rules.pods import name
from schedcheck.subjects.subject import Subject

Figures = dict[str, float]
_MIB = 2**20
_SLOWEST = 100  # objects a second, of a subject that reads or fences them all, or reports on them
_SILENCE = 1.0  # seconds with no new event, after which none is expected
_COUNTED_PER_SECOND = 100_000  # at most: counting events takes CPU from their writer


@dataclass(frozen=True)
class Heat:
    """One trial, with everything in place but its pods and its subject."""

    arena: Arena
    subject: Subject
    replicas: Replicas
    binds: Binds
    pods: list[Obj]

    def await_first_bind(self) -> None:
        size, deadlines = len(self.pods) + len(self.arena.nodes), self.subject.deadlines
        self.replicas.await_binds(self.binds, 1, patience=deadlines.start + size / _SLOWEST)

    def await_binds(self, count: int) -> None:
        """Twice the deadline for progress, as here the subject is never short of work."""
        self.replicas.await_binds(self.binds, count, patience=2 * self.subject.deadlines.progress)

    def warm_up(self) -> None:
        self.arena.create(addressed([manifests.pod("warm-up")], self.subject))
        self.replicas.start("a")
        self.await_first_bind()

    def await_events(self) -> float:
        """A subject may put its events off until it has bound all. Returns when the last came."""
        last, count = max(self.binds.times.values()), self.arena.count("Event")
        if self.subject.title == LIMIT:  # it writes none, but leaves the volume controller fretting
            return last
        began = changed = time.monotonic()
        longest = self.subject.deadlines.recovery + len(self.pods) / _SLOWEST
        while time.monotonic() < min(changed + _SILENCE, began + longest):
            time.sleep(max(0.1, count / _COUNTED_PER_SECOND))
            self.replicas.look()
            asked = time.monotonic()
            if (now := self.arena.count("Event")) > count:
                count, last, changed = now, asked, asked
        return last

    def usage(self, cpu_before: float = 0) -> Figures:
        """A container is no descendant of the harness, so it has no such figures."""
        meter = self.replicas.meters["a"]
        cpu = 1000 * (meter.cpu - cpu_before) / len(self.pods)
        return {} if self.subject.image else {"cpu_per_pod_ms": cpu, "peak_mib": meter.peak / _MIB}


def backlog(heat: Heat) -> Figures:
    """All pods wait before the subject starts, so a pod's latency counts from that start.

    Rates count from the first eviction, if any: a subject may evict for all before it binds one.
    """
    heat.arena.create(heat.pods)
    events = heat.arena.count("Event")
    started = heat.replicas.start("a")
    heat.await_first_bind()
    heat.await_binds(len(heat.pods))
    done = heat.await_events()
    times = list(heat.binds.times.values())
    binding = max(times) - heat.binds.first_change
    figures = {
        "pods_per_s": (len(times) - 1) / binding,
        "with_events_pods_per_s": (len(times) - 1) / (done - heat.binds.first_change),
        "first_to_last_s": binding,
        "start_to_last_event_s": done - started,
        "start_to_last_s": max(times) - started,
        **_latencies(each - started for each in times),
        **heat.usage(),
    }
    if not heat.arena.has_controllers:  # whose events would be counted too
        figures["events_per_pod"] = max(0, heat.arena.count("Event") - events) / len(times)
    if link := heat.replicas.meters.get("link"):
        figures["link_peak_mib"] = link.peak / _MIB
        figures["link_cpu_per_pod_ms"] = 1000 * link.cpu / len(times)
    return figures


def arrivals(heat: Heat) -> Figures:
    """The subject is at rest, and pods come at the workload's rate whether it keeps up or not."""
    heat.warm_up()
    heat.replicas.await_rest("a")
    cpu = heat.replicas.meters["a"].cpu
    sent = heat.arena.loop.run(_trickle(heat.arena, heat.pods))
    heat.await_binds(1 + len(heat.pods))
    heat.await_events()
    return _latencies(heat.binds.times[pod] - at for pod, at in sent.items()) | heat.usage(cpu)


def failover(heat: Heat) -> Figures:
    """From the leader's SIGKILL to the first bind of the pods that are created right after it."""
    heat.warm_up()
    heat.replicas.start("b")
    heat.replicas.await_rest("b")
    killed = time.monotonic()
    heat.replicas.kill("a")
    heat.arena.create(heat.pods)
    heat.replicas.await_binds(heat.binds, 2, patience=heat.subject.deadlines.recovery)
    heat.await_binds(1 + len(heat.pods))
    times = [heat.binds.times[name(pod)] - killed for pod in heat.pods]
    return {"failover_s": min(times), "kill_to_last_s": max(times)}


METHODS: Mapping[Method, Callable[[Heat], Figures]] = {
    "backlog": backlog,
    "link": backlog,
    "arrivals": arrivals,
    "failover": failover,
}


async def _trickle(arena: Arena, pods: list[Obj]) -> dict[str, float]:
    """When each was sent. The gaps vary, so as not to fall in step with a subject's timer."""
    dice, due, sent = random.Random(0), time.monotonic(), {}

    async def send(pod: Obj, at: float) -> None:
        await asyncio.sleep(at - time.monotonic())
        sent[name(pod)] = time.monotonic()
        await arena.creating([pod])

    moments = [due := due + dice.uniform(0.5, 1.5) / arena.workload.rate for _ in pods]
    await asyncio.gather(*map(send, pods, moments))
    return sent


def _latencies(seconds: Iterable[float]) -> Figures:
    """By nearest rank."""
    ranked = sorted(seconds)
    return {f"p{p}_ms": 1000 * ranked[math.ceil(len(ranked) * p / 100) - 1] for p in (50, 99)}
