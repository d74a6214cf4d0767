"""Nodes that are closed to some pods, or that come and go."""

from collections.abc import Iterable

from schedcheck.explore.aspects.aspect import Aspect
from schedcheck.explore.draft import Step
from schedcheck.explore.node_pool import merged
from schedcheck.objects import Obj

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class Cordons(Aspect):
    prefix = "web"
    needs = ("cordon",)

    def setup(self) -> Iterable[Step]:
        self._closed = self.pool.any_node()
        self.pool.update_node(self._closed, {"unschedulable": True})
        return ()

    def pod_keys(self) -> Obj:
        toleration = {"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}
        tolerant = merged({"spec": {"tolerations": [toleration]}}, self.pool.pinned(self._closed))
        return self.draw("pod", [{}, {}, tolerant] if self.scope.claims("taints") else [{}])

    def change(self) -> Iterable[Step]:
        if self._closed in self.pool.nodes:
            yield {"uncordon": self._closed}
        self._closed = self.rng.choice([n for n in self.pool.nodes if n != self._closed] or [""])
        if self._closed:
            yield {"cordon": self._closed}


class Taints(Aspect):
    prefix = "guest"
    needs = ("taints",)

    def setup(self) -> Iterable[Step]:
        self._tainted = self.pool.any_node()
        self.pool.update_node(self._tainted, {"taints": [self._taint("red")]})
        return ()

    def pod_keys(self) -> Obj:
        toleration = self.draw(
            "toleration",
            [
                {"key": "team", "value": "red"},
                {"key": "team", "value": "blue"},
                {"key": "team", "operator": "Exists"},
                {"key": "team", "operator": "Exists", "effect": "PreferNoSchedule"},
                {"key": "other", "operator": "Exists"},
            ],
        )
        pin = self.pool.pinned(self._tainted) if self.rng.chance(0.6) else {}
        return dict(merged({"spec": {"tolerations": [toleration]}}, pin))

    def change(self) -> Iterable[Step]:
        taints = self.draw("taints", [[], [self._taint("blue")], [self._taint("red")]])
        merge = {"spec": {"taints": taints}}
        return [{"patch": {"kind": "Node", "name": self.pool.any_node(), "merge": merge}}]

    def _taint(self, team: str) -> Obj:
        return {"key": "team", "value": team, "effect": "NoSchedule"}


class NodeLabels(Aspect):
    prefix = "picky"
    needs = ("node-selection",)

    def setup(self) -> Iterable[Step]:
        self.pool.update_node(self.pool.any_node(), {"labels": {"gen": self.rng.one("1", "2")}})
        return ()

    def pod_keys(self) -> Obj:
        value = self.rng.one("1", "2")
        operator = self.draw("operator", ["", "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])
        if not operator:
            return {"spec": {"nodeSelector": {"gen": value}}}
        values = {} if "Exist" in operator else {"values": [value]}
        terms = [{"matchExpressions": [{"key": "gen", "operator": operator, **values}]}]
        if self.rng.chance(0.25):
            field = {"key": "metadata.name", "operator": "In", "values": [self.pool.any_node()]}
            terms.append({"matchFields": [field]})
        return {"spec": {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}}}

    def change(self) -> Iterable[Step]:
        merge = {"metadata": {"labels": {"gen": self.rng.one("1", "2", None)}}}
        return [{"patch": {"kind": "Node", "name": self.pool.any_node(), "merge": merge}}]


class NodeChurn(Aspect):
    prefix = "drifter"
    needs = ("resources",)
    simulated = True
    family = "resources"

    def pod_keys(self) -> Obj:
        return {"cpu": self.cpu(40, 60)}

    def change(self) -> Iterable[Step]:
        event, node = self.draw("event", ["leaves", "returns", "joins"]), self.pool.any_node()
        if event == "joins" or len(self.pool.nodes) == 1:
            return [self.pool.registration(self.pool.add_node())]
        deletion = {"delete": {"kind": "Node", "name": node}}
        if event == "returns":
            return [deletion, self.pool.registration(node)]
        del self.pool.nodes[node]
        return [deletion]
