"""Pods that a workload controller makes, scales, rolls and replaces."""

from collections.abc import Iterable

from schedcheck.explore.aspects.aspect import Aspect
from schedcheck.explore.draft import Step
from schedcheck.explore.node_pool import manifest
from schedcheck.objects import Obj


class Controllers(Aspect):
    prefix = "neighbour"
    family = "resources"

    def setup(self) -> Iterable[Step]:
        kinds = ["Deployment", "StatefulSet", "Job", "ReplicaSet"]
        if self.scope.claims("node-selection"):
            kinds.append("DaemonSet")
        self._kind, self._name = self.draw("kind", kinds), self.pool.name("owned")
        labels = {"owner": self._name}
        container = self.container("main", resources={"requests": self._requests(30)})
        pod: Obj = {"terminationGracePeriodSeconds": 0, "containers": [container]}
        spec = self._size(3) | {"template": {"metadata": {"labels": labels}, "spec": pod}}
        if self.pool.labels:
            pod["nodeSelector"] = self.pool.labels
        if self._kind == "Job":
            pod["restartPolicy"] = "Never"
        else:
            spec["selector"] = {"matchLabels": labels}
        if self._kind == "StatefulSet":
            policy = self.rng.one("Parallel", "OrderedReady")
            spec |= {"serviceName": self._name, "podManagementPolicy": policy}
        api = "batch/v1" if self._kind == "Job" else "apps/v1"
        return [{"apply": manifest(api, self._kind, self._name, spec=spec)}]

    def pod_keys(self) -> Obj:
        return {"count": 1, **self._requests(25, 40)}

    def change(self) -> Iterable[Step]:
        rolled = {"template": {"metadata": {"labels": {"revision": self.pool.name("r")}}}}
        scaled = self._size(self.draw("size", [1, 5, 8]))
        can_roll = self._kind not in ("Job", "ReplicaSet")
        spec = rolled if not scaled or (can_roll and self.rng.chance(0.4)) else scaled
        return [{"patch": {"kind": self._kind, "name": self._name, "merge": {"spec": spec}}}]

    def _size(self, count: int) -> Obj:
        key = "parallelism" if self._kind == "Job" else "replicas"
        return {} if self._kind == "DaemonSet" else {key: count}

    def _requests(self, *percents: int) -> Obj:
        """Asks for cpu, but not on real nodes, as a manifest cannot ask for a share of one."""
        sized = self.scope.claims("resources") and not self.scope.real_nodes
        return {"cpu": self.cpu(*percents)} if sized else {}


class CompletingJobs(Controllers):
    """A Job whose pods succeed, so that its controller makes the next."""

    prefix = "outsider"

    def setup(self) -> Iterable[Step]:
        self._kind, self._name = "Job", self.pool.name("batch")
        container = self.container("main", resources={"requests": self._requests(40, 60)})
        pod: Obj = {
            "restartPolicy": "Never",
            "containers": [container | {"command": ["sleep", "1"]}],
        }
        if self.pool.labels:
            pod["nodeSelector"] = self.pool.labels
        mode = self.draw("mode", ["NonIndexed", "Indexed"]) if self.scope.version >= (1, 22) else ""
        spec = {"completions": 8, "parallelism": 3, "template": {"spec": pod}}
        spec |= {"completionMode": mode} if mode else {}
        return [{"apply": manifest("batch/v1", "Job", self._name, spec=spec)}]


class Drains(Controllers):
    """Nodes that are drained. The family keeps out budgets and slow victims, which stall that."""

    prefix = "evacuee"
    needs = ("cordon",)

    def setup(self) -> Iterable[Step]:
        self.pool.may_evict, self._drained = True, ""
        return super().setup()

    def change(self) -> Iterable[Step]:
        reopened = [{"uncordon": self._drained}] if self._drained else []
        self._drained = self.rng.choice([n for n in self.pool.nodes if n != self._drained])
        return [*reopened, {"drain": self._drained}]
