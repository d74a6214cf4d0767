"""Nodes that are closed to some pods, or that come and go."""

from collections.abc import Iterable

from schedcheck.explore.aspects.aspect import Aspect
from schedcheck.explore.draft import Step
from schedcheck.explore.pool import merged
from schedcheck.history.records import Obj

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class Cordons(Aspect):
    word = "web"
    needs = ("cordon",)

    def setup(self) -> Iterable[Step]:
        self._closed = self.pool.any_node()
        self.pool.mark(self._closed, {"unschedulable": True})
        return ()

    def trait(self) -> Obj:
        toleration = {"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}
        tolerant = merged({"spec": {"tolerations": [toleration]}}, self.pool.pinned(self._closed))
        return self.deal("pod", [{}, {}, tolerant] if self.scope.claims("taints") else [{}])

    def change(self) -> Iterable[Step]:
        if self._closed in self.pool.nodes:
            yield {"uncordon": self._closed}
        self._closed = self.dice.choice([n for n in self.pool.nodes if n != self._closed] or [""])
        if self._closed:
            yield {"cordon": self._closed}


class Taints(Aspect):
    word = "guest"
    needs = ("taints",)

    def setup(self) -> Iterable[Step]:
        self._tainted = self.pool.any_node()
        self.pool.mark(self._tainted, {"taints": [self._taint("red")]})
        return ()

    def trait(self) -> Obj:
        toleration = self.deal(
            "toleration",
            [
                {"key": "team", "value": "red"},
                {"key": "team", "value": "blue"},
                {"key": "team", "operator": "Exists"},
                {"key": "team", "operator": "Exists", "effect": "PreferNoSchedule"},
                {"key": "other", "operator": "Exists"},
            ],
        )
        pin = self.pool.pinned(self._tainted) if self.dice.chance(0.6) else {}
        return dict(merged({"spec": {"tolerations": [toleration]}}, pin))

    def change(self) -> Iterable[Step]:
        taints = self.deal("taints", [[], [self._taint("blue")], [self._taint("red")]])
        merge = {"spec": {"taints": taints}}
        return [{"patch": {"kind": "Node", "name": self.pool.any_node(), "merge": merge}}]

    def _taint(self, team: str) -> Obj:
        return {"key": "team", "value": team, "effect": "NoSchedule"}


class NodeLabels(Aspect):
    word = "picky"
    needs = ("node-selection",)

    def setup(self) -> Iterable[Step]:
        self.pool.mark(self.pool.any_node(), {"labels": {"gen": self.dice.one("1", "2")}})
        return ()

    def trait(self) -> Obj:
        value = self.dice.one("1", "2")
        operator = self.deal("operator", ["", "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])
        if not operator:
            return {"spec": {"nodeSelector": {"gen": value}}}
        values = {} if "Exist" in operator else {"values": [value]}
        terms = [{"matchExpressions": [{"key": "gen", "operator": operator, **values}]}]
        if self.dice.chance(0.25):
            field = {"key": "metadata.name", "operator": "In", "values": [self.pool.any_node()]}
            terms.append({"matchFields": [field]})
        return {"spec": {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}}}

    def change(self) -> Iterable[Step]:
        merge = {"metadata": {"labels": {"gen": self.dice.one("1", "2", None)}}}
        return [{"patch": {"kind": "Node", "name": self.pool.any_node(), "merge": merge}}]


class NodeChurn(Aspect):
    word = "drifter"
    needs = ("resources",)
    simulated = True
    family = "room"

    def trait(self) -> Obj:
        return {"cpu": self.cpu(40, 60)}

    def change(self) -> Iterable[Step]:
        event, node = self.deal("event", ["leaves", "returns", "joins"]), self.pool.any_node()
        if event == "joins" or len(self.pool.nodes) == 1:
            return [self.pool.registration(self.pool.add_node())]
        deletion = {"delete": {"kind": "Node", "name": node}}
        if event == "returns":
            return [deletion, self.pool.registration(node)]
        del self.pool.nodes[node]
        return [deletion]
