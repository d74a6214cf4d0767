"""Workloads that make a scheduler send one kind of request, on nodes with nothing to spare."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from schedcheck.explore.aspects.volumes import provisioned_class
from schedcheck.explore.draft import Step
from schedcheck.explore.node_pool import Scope
from schedcheck.explore.rng import Rng
from schedcheck.history.features import Feature
from schedcheck.objects import Obj
from schedcheck.objects.kinds import CUSTOM_RESOURCES
from schedcheck.scenario.steps import numbered

VICTIMS, PREEMPTORS = "victim1", "urgent1"
_SMALL_PODS = 8


@dataclass(frozen=True)
class Workload:
    """Plain pods: one for each node, and too large to share it."""

    prefix: ClassVar[str] = "web1"
    needs: ClassVar[tuple[Feature, ...]] = ()
    simulated: ClassVar[bool] = False
    since: ClassVar[tuple[int, ...]] = ()

    rng: Rng
    scope: Scope
    nodes: list[str]

    def setup(self) -> list[Step]:
        return []

    def pods(self) -> Step:
        return {"pods": {"name": self.prefix, "count": len(self.nodes), **self._keys()}}

    def rivals(self) -> Step:
        """Pods of a higher priority that need the same resources and volumes."""
        keys = self._keys() | {"priority": 1000}
        return {"pods": {"name": "rival1", "count": len(self.nodes), **keys}}

    def fillers(self) -> Step:
        """Pods that need the same room and nothing else, and outrank nobody."""
        return {"pods": {"name": "filler1", "count": len(self.nodes), **self.requests(60)}}

    def small_pods(self) -> Step:
        """Small pods that all fit, to keep every running scheduler busy."""
        return {"pods": {"name": "crowd1", "count": _SMALL_PODS}}

    def deletions(self) -> list[Step]:
        names = numbered(self.prefix, len(self.nodes))
        return [{"delete": {"kind": "Pod", "name": name}} for name in names]

    def replacements(self) -> list[Step]:
        """Replaces the pods with ones of the same names that are too large for any node."""
        return [*self.deletions(), {"pods": self.pods()["pods"] | self.requests(110)}]

    def around_a_gap(self, resource: str) -> tuple[list[Step], list[Step]]:
        """Gives further steps for before and during a gap in the watch of a resource."""
        return [], []

    def requests(self, percent: int) -> Obj:
        return {"cpu": self.scope.size("cpu", percent)} if self.scope.claims("resources") else {}

    def _keys(self) -> Obj:
        return self.requests(60)


class Oversized(Workload):
    prefix = "huge1"
    needs = ("resources",)

    def _keys(self) -> Obj:
        return self.requests(110)


class LocalClaims(Workload):
    prefix = "db1"
    needs = ("volumes",)

    def setup(self) -> list[Step]:
        """Gives each node volumes of another size, so the second-best one is on another node."""
        count = self.rng.one(1, 2, _SMALL_PODS)
        return [
            {"local-volumes": {"node": node, "size": f"{n}Gi", "count": count}}
            for n, node in enumerate(self.nodes, 1)
        ]

    def small_pods(self) -> Step:
        return {"pods": super().small_pods()["pods"] | self.rng.one({}, {"claim": "1Gi"})}

    def _keys(self) -> Obj:
        return self.requests(60) | {"claim": "1Gi"}


class ProvisionedClaims(Workload):
    prefix = "cloud1"
    needs = ("volumes",)
    simulated = True

    def setup(self) -> list[Step]:
        return [{"apply": provisioned_class("cloud")}]

    def _keys(self) -> Obj:
        return self.requests(60) | {"claim": "1Gi", "storage-class": "cloud"}


class DeviceClaims(Workload):
    """Pods that are small, so that devices alone keep them apart."""

    prefix = "trainer1"
    needs = ("devices",)
    simulated = True
    since = (1, 34)

    def setup(self) -> list[Step]:
        return [self._pool(node, 1) for node in self.nodes]

    def around_a_gap(self, resource: str) -> tuple[list[Step], list[Step]]:
        """A pool is replaced, and a claim is freed and perhaps deleted."""
        holder = {"pods": {"name": "holder1", "devices": 1}}
        kinds = self.rng.one(["Pod"], ["Pod", "ResourceClaim"])
        freed = [{"delete": {"kind": kind, "name": "holder1"}} for kind in kinds]
        replacement = self._pool(self.nodes[-1], self.rng.one(0, 2))
        return [holder], [*freed, replacement] if resource == "resourceslices" else freed

    def _pool(self, node: str, count: int) -> Step:
        return {"devices": {"node": node, "pool": node, "count": count}}

    def _keys(self) -> Obj:
        return {"devices": 1}


class TemplatedClaims(DeviceClaims):
    prefix = "batch1"

    def _keys(self) -> Obj:
        return {"devices": {"template": True}}


class Gang(Workload):
    """A gang that fills the nodes, and has at least two members. Its rivals are a gang too."""

    prefix = "job1"
    needs = ("gangs",)

    def pods(self) -> Step:
        return self._doubled(super().pods())

    def rivals(self) -> Step:
        return self._doubled(super().rivals())

    def deletions(self) -> list[Step]:
        names = numbered(self.prefix, 2 * len(self.nodes))
        return [{"delete": {"kind": "Pod", "name": name}} for name in names]

    def around_a_gap(self, resource: str) -> tuple[list[Step], list[Step]]:
        """A small gang arrives while its group cannot be seen."""
        unseen: Step = {"pods": {"name": "unseen1", "count": 2, "gang": 2}}
        return [], [unseen] if resource == CUSTOM_RESOURCES else []

    def _doubled(self, step: Step) -> Step:
        return {"pods": step["pods"] | dict.fromkeys(("count", "gang"), 2 * len(self.nodes))}

    def _keys(self) -> Obj:
        return self.requests(40)


class Preemptors(Workload):
    prefix = PREEMPTORS
    needs = ("preemption", "resources")

    def setup(self) -> list[Step]:
        keys = self.requests(60) | {"priority": 1}
        return [{"pods": {"name": f"{VICTIMS}-{n}", "node": n, **keys}} for n in self.nodes]

    def _keys(self) -> Obj:
        return self.requests(60) | {"priority": 100}


def in_focus(scope: Scope) -> list[type[Workload]]:
    return [kind for kind in within(scope) if scope.focus in kind.needs]


def within(scope: Scope) -> Iterator[type[Workload]]:
    """The workloads that the subject and its cluster support, the simplest first."""
    for kind in (
        Workload,
        Oversized,
        LocalClaims,
        ProvisionedClaims,
        DeviceClaims,
        TemplatedClaims,
        Gang,
        Preemptors,
    ):
        possible = scope.version >= kind.since and not (kind.simulated and scope.real_nodes)
        if possible and scope.claims(*kind.needs):
            yield kind
