"""Gangs that contend for room, lack members, or have more than they need."""

from collections.abc import Iterable

from schedcheck.explore.aspects.aspect import Aspect
from schedcheck.explore.draft import Step
from schedcheck.objects import Obj


class Gangs(Aspect):
    prefix = "member"
    needs = ("gangs", "resources")
    family = "resources"
    nodes = 3

    def pod_keys(self) -> Obj:
        count, size = self.draw("members", [(2, 2), (3, 3), (2, 3), (3, 2), (4, 4)])
        name = self.pool.name(self.prefix)
        gang = {"name": name, "size": size}
        return {"name": name, "count": count, "cpu": self.cpu(30, 60), "gang": gang}

    def change(self) -> Iterable[Step]:
        """A gang gains a member, or a whole gang ends."""
        if not (members := [pod for pod in self.pool.pods if "gang" in pod]):
            return []
        member = self.rng.choice(members)
        if self.draw("change", ["a member joins", "a gang ends"]) == "a member joins":
            return [self.pool.group("", member | {"name": self.pool.name(self.prefix)})]
        return [self.pool.deletion(pod) for pod in members if pod["gang"] == member["gang"]]
