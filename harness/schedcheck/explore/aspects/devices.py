"""Devices that are scarce, unlike each other, or within reach of only some nodes."""

from collections.abc import Iterable

from schedcheck.explore.aspects.aspect import Aspect
from schedcheck.explore.draft import Step
from schedcheck.explore.node_pool import manifest
from schedcheck.objects import Obj
from schedcheck.scenario.devices import API, driver
from schedcheck.scenario.objects import ZONE


class _Claims(Aspect):
    """The base of the device aspects, each of which has its own class and driver."""

    needs = ("devices",)
    since = (1, 34)
    simulated = True
    family = "devices"

    def setup(self) -> Iterable[Step]:
        self._class = self.pool.name("card")
        return [self._published(node=node) for node in self.pool.nodes]

    def change(self) -> Iterable[Step]:
        return [self._published(node=self.pool.any_node())]

    def _published(self, **keys: object) -> Step:
        return {"devices": {"device-class": self._class, "count": self.rng.one(1, 2, 3), **keys}}

    def _asking(self, **keys: object) -> Obj:
        return {"devices": {"device-class": self._class, **keys}}


class DeviceCounts(_Claims):
    prefix = "trainer"

    def pod_keys(self) -> Obj:
        return self._asking(count=self.draw("count", [1, 2, "all"]), template=self.rng.chance(0.4))


class SharedClaims(_Claims):
    prefix = "sharer"

    def pod_keys(self) -> Obj:
        count = self.draw("count", [1, 2])
        return self._asking(count=count, shared=f"{self._class}-for-{count}")


class DeviceSelectors(_Claims):
    prefix = "picker"

    def setup(self) -> Iterable[Step]:
        return [*super().setup(), self._published(node=self.pool.any_node())]

    def pod_keys(self) -> Obj:
        attributes, capacity = (
            f'device.{part}["{driver(self._class)}"]' for part in ("attributes", "capacity")
        )
        wishes: list[Obj] = [
            {"selector": f"{attributes}.numa == 1"},
            {"selector": f'{capacity}.memory.compareTo(quantity("40Gi")) >= 0'},
            {"selector": f'{attributes}.firmware.isGreaterThan(semver("1.9.0"))'},
            {"count": 2, "match": "numa"},
        ]
        return self._asking(**self.draw("wish", wishes))

    def _published(self, **keys: object) -> Step:
        firmware = {"version": self.rng.one("1.2.0", "1.10.0")}
        return super()._published(
            attributes={"numa": self.rng.one(0, 1), "firmware": firmware},
            capacity={"memory": self.rng.one("16Gi", "40Gi", "40G")},
            count=self.rng.one(1, 1, 2),
            **keys,
        )


class MovingPools(_Claims):
    """One pool, which each generation offers to a node, to a zone, or to all nodes."""

    prefix = "fabric"

    def setup(self) -> Iterable[Step]:
        self.pool.give_zones()
        self._class = self.pool.name("card")
        return self.change()

    def pod_keys(self) -> Obj:
        return self._asking(count=self.rng.one(1, 1, 2))

    def change(self) -> Iterable[Step]:
        zone = {ZONE: self.rng.one("a", "b")}
        reaches: list[Obj] = [{"node": self.pool.any_node()}, {"node-labels": zone}, {}]
        return [self._published(pool="fabric", **self.draw("reach", reaches))]


class FirstAvailable(_Claims):
    """Claims that prefer two devices, and make do with one."""

    prefix = "flexible"

    def setup(self) -> Iterable[Step]:
        yield from super().setup()
        choices = [{"name": f"of-{n}", "deviceClassName": self._class, "count": n} for n in (2, 1)]
        claim = {"devices": {"requests": [{"name": "cards", "firstAvailable": choices}]}}
        yield {"apply": manifest(API, "ResourceClaimTemplate", self._class, spec={"spec": claim})}

    def pod_keys(self) -> Obj:
        entry = {"name": "cards", "resourceClaimTemplateName": self._class}
        return {"spec": {"resourceClaims": [entry]}}
