"""Constraints between pods: host ports, affinity, anti-affinity and topology spread."""

from collections.abc import Iterable

from schedcheck.explore.aspects.aspect import Aspect
from schedcheck.explore.aspects.nodes import REQUIRED
from schedcheck.explore.draft import Step
from schedcheck.objects import Obj
from schedcheck.scenario.objects import HOSTNAME, ZONE


class HostPorts(Aspect):
    prefix = "proxy"
    needs = ("host-ports",)
    since = (1, 29)

    def pod_keys(self) -> Obj:
        address = self.rng.one({}, {}, {"hostIP": "127.0.0.1"}, {"protocol": "UDP"})
        ports = [{"containerPort": 8080, "hostPort": 8080, **address}]
        if self.draw("sidecar", [False, True]) and not self.scope.real_nodes:
            sidecar = self.container("proxy", restartPolicy="Always", ports=ports)
            return {"spec": {"initContainers": [sidecar]}}
        return {"container": {"ports": ports}}


class _ByLabel(Aspect):
    family = "inter-pod"

    def setup(self) -> Iterable[Step]:
        self.pool.give_zones()
        self.first, self.second = ({"app": self.pool.name("app")} for _ in range(2))
        return ()

    def change(self) -> Iterable[Step]:
        if pod := next((pod for pod in self.pool.pods if "app" in pod.get("labels", ())), None):
            if self.draw("change", ["relabel", "delete"]) == "delete":
                yield self.pool.deletion(pod)
            else:
                other = self.second if pod["labels"] == self.first else self.first
                yield from self.pool.patch(pod, {"metadata": {"labels": other}})

    def term(self, kind: str, labels: Obj) -> Obj:
        key = self.rng.one(HOSTNAME, ZONE)
        term = {"topologyKey": key, "labelSelector": {"matchLabels": labels}}
        return {"spec": {"affinity": {kind: {REQUIRED: [term]}}}}


class Affinity(_ByLabel):
    prefix = "friend"
    needs = ("pod-affinity",)

    def pod_keys(self) -> Obj:
        affinity = self.term("podAffinity", self.first)
        partner = {"labels": self.first, "count": 1}
        return self.draw("pod", [partner, affinity, {"labels": self.first, **affinity}])


class AntiAffinity(_ByLabel):
    prefix = "loner"
    needs = ("pod-affinity",)

    def pod_keys(self) -> Obj:
        anti_affinity = self.term("podAntiAffinity", self.first)
        choices = [
            {"labels": self.first},
            {"labels": self.second, "count": 1, **anti_affinity},
            {"labels": self.first, **anti_affinity},
        ]
        return self.draw("pod", choices)


class Spread(_ByLabel):
    prefix = "spread"
    needs = ("spread",)
    since = (1, 27)
    nodes = 3

    def setup(self) -> Iterable[Step]:
        super().setup()
        if self.draw("zoneless", [False, True]):
            del self.pool.nodes[next(iter(self.pool.nodes))]["labels"][ZONE]
        return ()

    def pod_keys(self) -> Obj:
        variant: Obj = self.draw(
            "variant",
            [
                {},
                {"topologyKey": HOSTNAME},
                {"labelSelector": {}},
                self.rng.one({"maxSkew": 2}, {"minDomains": 3}, {"nodeTaintsPolicy": "Honor"}),
            ],
        )
        constraint = {
            "maxSkew": 1,
            "topologyKey": ZONE,
            "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": {"matchLabels": self.first},
        }
        spec = {"topologySpreadConstraints": [constraint | variant]}
        return {"count": self.rng.one(4, 5), "labels": self.first, "spec": spec}
