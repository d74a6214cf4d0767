"""The random draws and the small vocabulary that generated manifests share."""

import random

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
NODES = [f"n{i}" for i in range(8)]
ZONES = ["a", "b", "c"]
NAMESPACES = ["default", "blue", "green"]
APPS = ["web", "db", "cache"]
DRIVERS = ["one.csi.example.com", "two.csi.example.com"]
IMAGES = ["app:1", "big", "registry.example.com:5000/tool", "tiny:2"]


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def some(self, options, least, most):
        return self.sample(options, self.randint(least, min(most, len(options))))

    def several(self, make, least, most):
        return [make(self) for _ in range(self.randint(least, most))]

    def maybe(self, probability, value):
        """`value`, or None, which `manifest` leaves out."""
        return value if self.chance(probability) else None


def manifest(api_version, kind, name, *, namespace=None, meta=None, **fields):
    metadata = {"name": name, "namespace": namespace, **(meta or {})}
    return _pruned({"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields})


def requirement(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values) or None}


def _pruned(value):
    if isinstance(value, dict):
        return {key: _pruned(each) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return [_pruned(each) for each in value if each is not None]
    return value
