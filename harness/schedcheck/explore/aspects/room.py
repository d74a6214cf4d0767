"""Nodes that run out of something."""

from collections.abc import Iterable

from schedcheck.explore.aspects.aspect import Aspect
from schedcheck.explore.draft import Step
from schedcheck.explore.pool import manifest
from schedcheck.history.records import Obj

_DEVICE = "example.com/gpu"


class _Room(Aspect):
    needs = ("resources",)
    family = "room"


class Cpu(_Room):
    word = "busy"

    def trait(self) -> Obj:
        return {"cpu": self.cpu(25, 50, 51, 100)}


class Memory(_Room):
    word = "heavy"

    def trait(self) -> Obj:
        return {"memory": self.scope.size("memory", self.dice.one(25, 50, 51, 100))}


class Devices(_Room):
    word = "gpu"
    simulated = True

    def setup(self) -> Iterable[Step]:
        self.pool.mark(self.pool.any_node(), {"resources": {_DEVICE: self.dice.one(1, 2)}})
        return ()

    def trait(self) -> Obj:
        wanted = [{_DEVICE: 1}, {_DEVICE: 2}, {"ephemeral-storage": "60Gi"}]
        return {"resources": self.deal("resource", wanted)}


class PodCount(_Room):
    word = "tiny"
    simulated = True

    def setup(self) -> Iterable[Step]:
        for node in self.pool.nodes:
            self.pool.mark(node, {"resources": {"pods": self.dice.one(2, 3)}})
        return ()

    def trait(self) -> Obj:
        return self.deal("requests", [{}, {"cpu": None, "memory": None}])


class Allocatable(_Room):
    """Nodes that offer less than they have, and later less than they have promised."""

    word = "lodger"
    simulated = True

    def setup(self) -> Iterable[Step]:
        return self._offer("4")

    def trait(self) -> Obj:
        return {"cpu": self.deal("cpu", [self.cpu(25, 40), None])}

    def change(self) -> Iterable[Step]:
        return self._offer(self.deal("offer", ["1", "1", "6"]))

    def _offer(self, cpu: str) -> list[Step]:
        patch = {"subresource": "status", "merge": {"status": {"allocatable": {"cpu": cpu}}}}
        return [{"patch": {"kind": "Node", "name": node} | patch} for node in self.pool.nodes]


class Containers(_Room):
    """Pods that ask for 60% of a node, each in another way."""

    word = "layered"
    simulated = True
    since = (1, 29)

    def setup(self) -> Iterable[Step]:
        self._runtime = self.pool.name("sandbox")
        keys = {"handler": "sandbox", "overhead": {"podFixed": {"cpu": self.cpu(40)}}}
        return [{"apply": manifest("node.k8s.io/v1", "RuntimeClass", self._runtime, **keys)}]

    def trait(self) -> Obj:
        def asking(name: str, percent: int, **rest: str) -> Obj:
            return self.container(name, resources={"requests": {"cpu": self.cpu(percent)}}, **rest)

        specs = [
            {"initContainers": [asking("first", 60), asking("second", 50)]},
            {"initContainers": [asking("sidecar", 40, restartPolicy="Always")]},
            {"runtimeClassName": self._runtime},
            {"containers": [asking("main", 20), asking("helper", 40)]},
        ]
        return {"cpu": self.cpu(20), "spec": self.deal("way", specs)}


class Residents(_Room):
    """Pods that someone else placed, and that may finish."""

    word = "newcomer"

    def setup(self) -> Iterable[Step]:
        for node in self.pool.nodes:
            stay = self.deal("stay", [{}, {"stay": "starting"}])
            yield self.pool.group("resident", {"node": node, "cpu": self.cpu(60), **stay})

    def trait(self) -> Obj:
        return {"cpu": self.cpu(50, 60)}

    def change(self) -> Iterable[Step]:
        for pod in [pod for pod in self.pool.pods if "node" in pod][:1]:
            if self.scope.real_nodes or self.pool.may_evict:
                yield self.pool.deletion(pod)
            else:
                status = {"status": {"phase": self.dice.one("Succeeded", "Failed")}}
                yield from self.pool.patch(pod, status, subresource="status")
                self.pool.pods.remove(pod)
