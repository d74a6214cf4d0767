"""Full nodes, and pods that may or may not push others out."""

from collections.abc import Iterable

from schedcheck.explore.aspects.aspect import Aspect
from schedcheck.explore.draft import Step
from schedcheck.explore.pool import manifest
from schedcheck.history.records import Obj


class _Preemption(Aspect):
    word = "urgent"
    needs = ("preemption", "resources")
    family = "room"

    def residents(self, node: str, **keys: object) -> Step:
        self.pool.may_evict = True
        return self.pool.group("resident", {"node": node, **keys})

    def trait(self) -> Obj:
        return {"count": 1, "cpu": self.cpu(30, 60), "priority": 100}


class Priorities(_Preemption):
    def setup(self) -> Iterable[Step]:
        self._meek = self.pool.name("meek")
        keys = {"value": 1000, "preemptionPolicy": "Never"}
        yield {"apply": manifest("scheduling.k8s.io/v1", "PriorityClass", self._meek, **keys)}
        for node in self.pool.nodes:
            yield self.residents(node, count=3, cpu=self.cpu(30), priority=self.dice.one(1, 10))

    def trait(self) -> Obj:
        standing: list[Obj] = [
            {"priority": 100},
            {"priority": self.dice.one(1, 10)},
            {"spec": {"priorityClassName": self._meek}},
            {"priority": 100, "cpu": self.cpu(110)},
        ]
        return {"count": 1, "cpu": self.cpu(30, 60)} | self.deal("standing", standing)


class Budgets(_Preemption):
    """The cheapest victims are guarded."""

    since = (1, 21)

    def setup(self) -> Iterable[Step]:
        guarded, labels = self.pool.any_node(), {"guard": self.pool.name("budget")}
        for node in self.pool.nodes:
            keys = {"priority": 1, "labels": labels} if node == guarded else {"priority": 10}
            yield self.residents(node, count=2, cpu=self.cpu(45), **keys)
        spec = {"minAvailable": self.dice.one(1, 2, 2), "selector": {"matchLabels": labels}}
        yield {"apply": manifest("policy/v1", "PodDisruptionBudget", labels["guard"], spec=spec)}


class SlowVictims(_Preemption):
    """Victims outlast the scenario, so nominations stand while other things change."""

    simulated = True
    nodes = 3

    def setup(self) -> Iterable[Step]:
        for node in self.pool.nodes:
            yield self.residents(node, cpu=self.cpu(80), priority=1, stay="terminating")

    def trait(self) -> Obj:
        lesser = {"count": 1, "cpu": self.cpu(40), "priority": 0}
        return self.deal("rank", [super().trait(), lesser])

    def change(self) -> Iterable[Step]:
        if self.deal("change", ["victim stops", "room is taken"]) == "victim stops":
            return [self.pool.deletion(pod) for pod in self.pool.pods[:1]]
        victims = [pod for pod in self.pool.pods if pod.get("stay") == "terminating"]
        taken = [self.residents(n, cpu=self.cpu(50), priority=1000) for n in self.pool.nodes]
        return [*taken, *map(self.pool.deletion, victims)]
