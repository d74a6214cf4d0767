"""The objects of a state other than nodes and pods: namespaces, owners and storage."""

from tests.differential.dice import (
    APPS,
    DRIVERS,
    HOSTNAME,
    NODES,
    ZONE,
    ZONES,
    manifest,
    requirement,
)

STORAGE = "storage.k8s.io/v1"
PRIORITIES = {"low": -5, "high": 1000}
BOUND_CLAIMS = [f"bound-{i}" for i in range(7)]
WAITING_CLAIMS = [f"waiting-{i}" for i in range(7)]
ODD_CLAIMS = ["immediate", "absent", "orphan", "selected", "promised"]
OWNERS = {"web": ("apps/v1", "ReplicaSet"), "db": ("apps/v1", "StatefulSet")}
OWNERS["cache"] = ("v1", "ReplicationController")


def backdrop(dice):
    return [*_groups(dice), *_classes(dice), *_bound(dice), *_unbound(dice), *_drivers(dice)]


def waiting_claim(dice, name, meta=None, storage_class=None):
    spec = {
        "storageClassName": storage_class or dice.choice(["local", "local", "zonal", "metered"]),
        "accessModes": [dice.choice(["ReadWriteOnce"] * 5 + ["ReadWriteMany"])],
        "volumeMode": dice.maybe(0.15, "Block"),
        "resources": {"requests": {"storage": dice.choice(["500Mi", "1Gi", "1Gi", "2G", "4Gi"])}},
        "selector": dice.maybe(0.15, {"matchLabels": {"speed": "fast"}}),
    }
    return _claim(name, spec, meta)


def _groups(dice):
    for name in ("blue", "green"):
        yield manifest("v1", "Namespace", name, meta={"labels": {"team": dice.choice("xy")}})
    for name, value in PRIORITIES.items():
        yield manifest("scheduling.k8s.io/v1", "PriorityClass", name, value=value)
    overhead = {"podFixed": {"cpu": "250m", "memory": "120Mi"}}
    yield manifest("node.k8s.io/v1", "RuntimeClass", "heavy", handler="vm", overhead=overhead)
    for i, labels in enumerate(dice.some([*({"app": a} for a in APPS), {"tier": "front"}], 1, 3)):
        spec = {"selector": labels, "clusterIP": "None"}
        yield manifest("v1", "Service", f"service-{i}", spec=spec)
    for app, (api_version, kind) in OWNERS.items():
        labels = {"app": app}
        pod = {
            "metadata": {"labels": labels},
            "spec": {"containers": [{"name": "c", "image": "c"}]},
        }
        selector = labels if kind == "ReplicationController" else {"matchLabels": labels}
        yield manifest(api_version, kind, app, spec={"selector": selector, "template": pod})


def _classes(dice):
    def storage_class(name, provisioner, mode="WaitForFirstConsumer", **fields):
        fields |= {"provisioner": provisioner, "volumeBindingMode": mode}
        return manifest(STORAGE, "StorageClass", name, **fields)

    allowed = [{"matchLabelExpressions": [{"key": ZONE, "values": dice.some(ZONES, 1, 2)}]}]
    yield storage_class("local", "kubernetes.io/no-provisioner")
    yield storage_class("zonal", DRIVERS[0], allowedTopologies=dice.maybe(0.8, allowed))
    yield storage_class("metered", DRIVERS[1])
    yield storage_class("now", DRIVERS[0], "Immediate")


def _bound(dice):
    for name in [*BOUND_CLAIMS, "orphan"]:
        modes = [dice.choice(["ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod"])]
        spec = {"accessModes": modes, "storageClassName": "now"}
        done = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
        wanted = {**spec, "volumeName": f"pv-{name}", "resources": {"requests": {"storage": "1Gi"}}}
        yield _claim(name, wanted, done) | {"status": {"phase": "Bound"}}
        if name != "orphan":
            key = dice.choice([ZONE, "failure-domain.beta.kubernetes.io/zone"])
            labels = dice.maybe(0.3, {key: "__".join(dice.some(ZONES, 1, 2))})
            spec |= {"claimRef": {"namespace": "default", "name": name}}
            yield _volume(dice, f"pv-{name}", spec, labels, reach=0.3, phase="Bound")


def _unbound(dice):
    for name in WAITING_CLAIMS:
        yield waiting_claim(dice, name)
    yield waiting_claim(dice, "immediate", storage_class="now")
    selected = {"annotations": {"volume.kubernetes.io/selected-node": dice.choice(NODES[:4])}}
    yield waiting_claim(dice, "selected", selected, "zonal")
    yield waiting_claim(dice, "promised", storage_class="local")
    sizes = dice.sample(range(600, 5000, 100), 11)  # distinct, or the smallest would be a toss-up
    for i, size in enumerate(sizes):
        spec = {
            "storageClassName": "local" if i < 9 else "zonal",
            "capacity": {"storage": f"{size}Mi"},
            "accessModes": ["ReadWriteOnce", dice.maybe(0.4, "ReadWriteMany")],
            "volumeMode": dice.maybe(0.2, "Block"),
            "claimRef": {"namespace": "default", "name": "promised"} if i == 0 else None,
        }
        labels = dice.maybe(0.4, {"speed": "fast"})
        phase = "Available" if dice.chance(0.92) else "Released"
        yield _volume(dice, f"free-{i}", spec, labels, reach=0.95, phase=phase)


def _drivers(dice):
    for node in dice.some(NODES, 4, 8):
        drivers = [
            {
                "name": name,
                "nodeID": node,
                "allocatable": dice.maybe(0.8, {"count": dice.randint(0, 3)}),
            }
            for name in dice.some(DRIVERS, 1, 2)
        ]
        yield manifest(STORAGE, "CSINode", node, spec={"drivers": drivers})
    for claim in dice.sample(BOUND_CLAIMS, 3):
        source = {"persistentVolumeName": f"pv-{claim}"}
        spec = {"attacher": _driver_of(f"pv-{claim}"), "nodeName": dice.choice(NODES[:5])}
        yield manifest(STORAGE, "VolumeAttachment", claim, spec={**spec, "source": source})
    yield manifest(STORAGE, "CSIDriver", DRIVERS[1], spec={"storageCapacity": dice.chance(0.8)})
    for zone in dice.some(ZONES, 2, 3):
        yield manifest(
            STORAGE,
            "CSIStorageCapacity",
            zone,
            storageClassName="metered",
            nodeTopology={"matchLabels": {ZONE: zone}},
            capacity=dice.choice(["1Gi", "3Gi", "100Gi"]),
            maximumVolumeSize=dice.maybe(0.3, "1Gi"),
        )


def _claim(name, spec, meta):
    return manifest("v1", "PersistentVolumeClaim", name, meta=meta, spec=spec)


def _volume(dice, name, spec, labels, *, reach, phase):
    where = dice.choice(
        [
            requirement(HOSTNAME, "In", *dice.some([*NODES, "gone"], 1, 3)),
            requirement(ZONE, "In", *dice.some(ZONES, 1, 2)),
        ]
    )
    affinity = {"required": {"nodeSelectorTerms": [{"matchExpressions": [where]}]}}
    spec = {
        "capacity": {"storage": "1Gi"},
        "csi": {"driver": _driver_of(name), "volumeHandle": name},
        "nodeAffinity": dice.maybe(reach, affinity),
        **spec,
    }
    meta = {"labels": labels}
    return manifest("v1", "PersistentVolume", name, meta=meta, spec=spec, status={"phase": phase})


def _driver_of(volume):
    return DRIVERS[int(volume[-1]) % 2]
