"""Pods with an unusual lifecycle: gated, slow to start or to stop, short-lived, or not ours."""

from collections.abc import Iterable

from schedcheck.explore.aspects.aspect import Aspect
from schedcheck.explore.draft import Step
from schedcheck.explore.node_pool import Scope
from schedcheck.objects import Obj


class Gates(Aspect):
    prefix = "gated"
    needs = ("gates",)
    since = (1, 27)

    def pod_keys(self) -> Obj:
        return {"count": 1, "spec": {"schedulingGates": [{"name": "example.com/wait"}]}}

    def change(self) -> Iterable[Step]:
        for pod in self.pool.pods:
            if "schedulingGates" in pod.get("spec", ()):
                yield from self.pool.patch(pod, {"spec": {"schedulingGates": None}})


class SlowStarts(Aspect):
    """Pods that are updated while they are bound and still Pending."""

    prefix = "slow"
    family = "lifetime"

    def pod_keys(self) -> Obj:
        return {"count": 1, "stay": "starting"}

    def change(self) -> Iterable[Step]:
        for pod in self.pool.pods:
            if pod.get("stay") == "starting":
                labels = {"revision": self.pool.name("r")}
                yield from self.pool.patch(pod, {"metadata": {"labels": labels}})


class ShortLives(Aspect):
    """Pods that succeed, and so hand their room on with no pod deleted."""

    prefix = "brief"
    family = "lifetime"

    def pod_keys(self) -> Obj:
        size = {"cpu": self.cpu(40, 60)} if self.scope.claims("resources") else {}
        return {"runs-for": self.draw("seconds", [0, 1, 2]), **size}


class GracefulDeletes(Aspect):
    """Pods that keep their room for a while after they are deleted."""

    prefix = "leaving"

    def pod_keys(self) -> Obj:
        return {"cpu": self.cpu(40, 60)} if self.scope.claims("resources") else {}

    def change(self) -> Iterable[Step]:
        for pod in self.pool.pods[:2]:
            grace = self.draw("grace", [1, 3])
            yield {"delete": self.pool.deletion(pod)["delete"] | {"grace": grace}}


class Namespaces(Aspect):
    prefix = "tenant"

    @classmethod
    def within(cls, scope: Scope) -> bool:
        return scope.all_namespaces

    def pod_keys(self) -> Obj:
        elsewhere = {pod["name"] for pod in self.pool.pods if "namespace" in pod}
        namesakes = [pod["name"] for pod in self.pool.pods if pod["name"] not in elsewhere]
        name = {"name": namesakes[-1]} if namesakes else {}
        return {"namespace": "shop", "count": 1, **name}


class OtherSchedulers(Aspect):
    prefix = "theirs"

    def pod_keys(self) -> Obj:
        theirs = {"spec": {"schedulerName": "someone-else"}}
        return self.draw("scheduler", [theirs, {}])
