"""Nodes that run out of a resource."""

from collections.abc import Iterable

from schedcheck.explore.aspects.aspect import Aspect
from schedcheck.explore.draft import Step
from schedcheck.explore.node_pool import manifest
from schedcheck.objects import Obj

_DEVICE = "example.com/gpu"


class _Resources(Aspect):
    needs = ("resources",)
    family = "resources"


class Cpu(_Resources):
    prefix = "busy"

    def pod_keys(self) -> Obj:
        return {"cpu": self.cpu(25, 50, 51, 100)}


class Memory(_Resources):
    prefix = "heavy"

    def pod_keys(self) -> Obj:
        return {"memory": self.scope.size("memory", self.rng.one(25, 50, 51, 100))}


class Devices(_Resources):
    prefix = "gpu"
    simulated = True

    def setup(self) -> Iterable[Step]:
        self.pool.update_node(self.pool.any_node(), {"resources": {_DEVICE: self.rng.one(1, 2)}})
        return ()

    def pod_keys(self) -> Obj:
        wanted = [{_DEVICE: 1}, {_DEVICE: 2}, {"ephemeral-storage": "60Gi"}]
        return {"resources": self.draw("resource", wanted)}


class PodCount(_Resources):
    prefix = "tiny"
    simulated = True

    def setup(self) -> Iterable[Step]:
        for node in self.pool.nodes:
            self.pool.update_node(node, {"resources": {"pods": self.rng.one(2, 3)}})
        return ()

    def pod_keys(self) -> Obj:
        return self.draw("requests", [{}, {"cpu": None, "memory": None}])


class Allocatable(_Resources):
    """Nodes whose allocatable cpu is below their capacity, and later below what pods request."""

    prefix = "lodger"
    simulated = True

    def setup(self) -> Iterable[Step]:
        return self._offer("4")

    def pod_keys(self) -> Obj:
        return {"cpu": self.draw("cpu", [self.cpu(25, 40), None])}

    def change(self) -> Iterable[Step]:
        return self._offer(self.draw("offer", ["1", "1", "6"]))

    def _offer(self, cpu: str) -> list[Step]:
        patch = {"subresource": "status", "merge": {"status": {"allocatable": {"cpu": cpu}}}}
        return [{"patch": {"kind": "Node", "name": node} | patch} for node in self.pool.nodes]


class Containers(_Resources):
    """Pods that ask for 60% of a node, each in another way."""

    prefix = "layered"
    simulated = True
    since = (1, 29)

    def setup(self) -> Iterable[Step]:
        self._runtime = self.pool.name("sandbox")
        keys = {"handler": "sandbox", "overhead": {"podFixed": {"cpu": self.cpu(40)}}}
        return [{"apply": manifest("node.k8s.io/v1", "RuntimeClass", self._runtime, **keys)}]

    def pod_keys(self) -> Obj:
        def requesting(name: str, percent: int, **rest: str) -> Obj:
            return self.container(name, resources={"requests": {"cpu": self.cpu(percent)}}, **rest)

        specs = [
            {"initContainers": [requesting("first", 60), requesting("second", 50)]},
            {"initContainers": [requesting("sidecar", 40, restartPolicy="Always")]},
            {"runtimeClassName": self._runtime},
            {"containers": [requesting("main", 20), requesting("helper", 40)]},
        ]
        return {"cpu": self.cpu(20), "spec": self.draw("way", specs)}


class Residents(_Resources):
    """Pods that someone else placed, and that may finish."""

    prefix = "newcomer"

    def setup(self) -> Iterable[Step]:
        for node in self.pool.nodes:
            stay = self.draw("stay", [{}, {"stay": "starting"}])
            yield self.pool.group("resident", {"node": node, "cpu": self.cpu(60), **stay})

    def pod_keys(self) -> Obj:
        return {"cpu": self.cpu(50, 60)}

    def change(self) -> Iterable[Step]:
        if pod := next((pod for pod in self.pool.pods if "node" in pod), None):
            if self.scope.real_nodes or self.pool.may_evict:
                yield self.pool.deletion(pod)
            else:
                status = {"status": {"phase": self.rng.one("Succeeded", "Failed")}}
                yield from self.pool.patch(pod, status, subresource="status")
                self.pool.pods.remove(pod)
