"""Pods with an unusual lifecycle: gated, slow to start, in another namespace, or not ours."""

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

    def pod_keys(self) -> Obj:
        return {"count": 1, "stay": "starting"}

    def change(self) -> Iterable[Step]:
        for pod in self.pool.pods:
            if pod.get("stay") == "starting":
                labels = {"revision": self.pool.name("r")}
                yield from self.pool.patch(pod, {"metadata": {"labels": labels}})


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
