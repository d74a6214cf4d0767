"""Priorities: backlogs, full nodes, and pods that may or may not evict others."""

from collections.abc import Iterable

from schedcheck.explore.aspects.aspect import Aspect
from schedcheck.explore.draft import Step
from schedcheck.explore.node_pool import manifest
from schedcheck.objects import Obj


class Backlog(Aspect):
    """More pods than there is room for wait for the subject to start, in no order of priority."""

    prefix = "ranked"
    needs = ("resources",)
    family = "resources"

    def setup(self) -> Iterable[Step]:
        self.pool.may_evict = True
        return [self.pool.group(self.prefix, self.pod_keys()) for _ in range(4)]

    def pod_keys(self) -> Obj:
        return {"count": 1, "cpu": self.cpu(60), "priority": self.draw("rank", [1, 10, 50, 100])}


class _Preemption(Aspect):
    prefix = "urgent"
    needs = ("preemption", "resources")
    family = "resources"

    def residents(self, node: str, **keys: object) -> Step:
        self.pool.may_evict = True
        return self.pool.group("resident", {"node": node, **keys})

    def pod_keys(self) -> Obj:
        return {"count": 1, "cpu": self.cpu(30, 60), "priority": 100}


class Priorities(_Preemption):
    def setup(self) -> Iterable[Step]:
        self._class = self.pool.name("meek")
        keys = {"value": 1000, "preemptionPolicy": "Never"}
        yield {"apply": manifest("scheduling.k8s.io/v1", "PriorityClass", self._class, **keys)}
        for node in self.pool.nodes:
            yield self.residents(node, count=3, cpu=self.cpu(30), priority=self.rng.one(1, 10))

    def pod_keys(self) -> Obj:
        priorities: list[Obj] = [
            {"priority": 100},
            {"priority": self.rng.one(1, 10)},
            {"spec": {"priorityClassName": self._class}},
            {"priority": 100, "cpu": self.cpu(110)},
        ]
        return {"count": 1, "cpu": self.cpu(30, 60)} | self.draw("standing", priorities)


class Budgets(_Preemption):
    """The lowest-priority victims are covered by a PodDisruptionBudget."""

    since = (1, 21)

    def setup(self) -> Iterable[Step]:
        guarded, labels = self.pool.any_node(), {"guard": self.pool.name("budget")}
        for node in self.pool.nodes:
            keys = {"priority": 1, "labels": labels} if node == guarded else {"priority": 10}
            yield self.residents(node, count=2, cpu=self.cpu(45), **keys)
        spec = {"minAvailable": self.rng.one(1, 2, 2), "selector": {"matchLabels": labels}}
        yield {"apply": manifest("policy/v1", "PodDisruptionBudget", labels["guard"], spec=spec)}


class SlowVictims(_Preemption):
    """Victims that stay Terminating, so that nominations last while other things change."""

    simulated = True
    nodes = 3

    def setup(self) -> Iterable[Step]:
        for node in self.pool.nodes:
            yield self.residents(node, cpu=self.cpu(80), priority=1, stay="terminating")

    def pod_keys(self) -> Obj:
        lesser = {"count": 1, "cpu": self.cpu(40), "priority": 0}
        return self.draw("rank", [super().pod_keys(), lesser])

    def change(self) -> Iterable[Step]:
        if self.draw("change", ["victim stops", "room is taken"]) == "victim stops":
            return [self.pool.deletion(pod) for pod in self.pool.pods[:1]]
        victims = [pod for pod in self.pool.pods if pod.get("stay") == "terminating"]
        taken = [self.residents(n, cpu=self.cpu(50), priority=1000) for n in self.pool.nodes]
        return [*taken, *map(self.pool.deletion, victims)]
