"""Seeded random cluster states, as manifests. They use every feature of the default profile.

Each seed draws its own nodes, placed pods and probes. Ten consecutive seeds share a backdrop,
because storage objects are slow to make and to remove.
"""

from dataclasses import dataclass

from tests.differential import backdrop, wishes
from tests.differential.dice import (
    APPS,
    HOSTNAME,
    IMAGES,
    NAMESPACES,
    NODES,
    ZONE,
    ZONES,
    Dice,
    manifest,
)

SEEDS_PER_BACKDROP = 10
PROBES_PER_STATE = 4
GPU = "example.com/gpu"
# A pod with this annotation is to be deleted gracefully, and so left terminating.
TERMINATING = "example.com/terminating"

_SIZES = dict(zip(IMAGES, (300 * 2**20, 2500 * 2**20, 700 * 10**6, 5 * 2**20), strict=True))


@dataclass(frozen=True)
class State:
    # Nodes, placed pods, and gated pods that hold a nomination.
    objects: list
    # Pending pods, each to be judged alone.
    probes: list
    # Claims for the probes' ephemeral volumes. Their owner's UID is for the applier to fill in.
    ephemeral_claims: list


def backdrop_of(seed):
    return backdrop.backdrop(Dice(f"backdrop {seed // SEEDS_PER_BACKDROP}"))


def state_of(seed):
    dice = Dice(f"state {seed}")
    names = NODES[: dice.randint(4, len(NODES))]
    placed = [_placed(dice, f"placed-{i}", names) for i in range(dice.randint(4, 14))]
    nominees = [_nominee(dice, f"nominee-{i}", names) for i in range(dice.choice([0, 0, 0, 1, 2]))]
    probes = [_probe(dice, f"probe-{seed}-{i}") for i in range(PROBES_PER_STATE)]
    claims = [claim for probe in probes for claim in _ephemeral_claims(dice, probe)]
    return State([*(_node(dice, name) for name in names), *placed, *nominees], probes, claims)


def _node(dice, name):
    labels = {
        HOSTNAME: dice.maybe(0.97, name),
        ZONE: dice.maybe(0.9, dice.choice(ZONES)),
        "rack": dice.maybe(0.85, dice.choice(["r1", "r2", "r3", "r4"])),
        "disk": dice.choice(["ssd", "ssd", "hdd", None]),
        "generation": dice.choice(["1", "5", "9", "12", "new", None]),
    }
    taints = [
        dice.maybe(0.1, {"key": "dedicated", "value": dice.choice("xy"), "effect": "NoSchedule"}),
        dice.maybe(0.04, {"key": "failing", "effect": "NoExecute"}),
        dice.maybe(0.2, {"key": "spot", "effect": "PreferNoSchedule"}),
        dice.maybe(0.15, {"key": "dedicated", "value": "x", "effect": "PreferNoSchedule"}),
    ]
    allocatable = {
        "cpu": dice.choice(["2", "3500m", "4", "8", "56"]),
        "memory": dice.choice(["4Gi", "7777777Ki", "16G", "32Gi", "270255251456"]),
        "pods": dice.choice(["3", "110", "110", "110", "110"]),
        "ephemeral-storage": dice.maybe(0.9, "10Gi"),
        GPU: dice.maybe(0.6, str(dice.randint(1, 3))),
    }
    images = [
        {"names": [image if image[-2] == ":" else f"{image}:latest"], "sizeBytes": _SIZES[image]}
        for image in dice.some(IMAGES, 0, 3)
    ]
    spec = {"unschedulable": dice.maybe(0.07, True), "taints": taints}
    status = {"allocatable": allocatable, "capacity": allocatable, "images": images}
    return manifest("v1", "Node", name, meta={"labels": labels}, spec=spec, status=status)


def _placed(dice, name, nodes):
    pod = _pod(dice, name, hard=0.2, claims=backdrop.BOUND_CLAIMS)
    pod["spec"]["nodeName"] = dice.choice(nodes) if dice.chance(0.97) else "gone"
    if dice.chance(0.07):
        pod["metadata"]["annotations"] = {TERMINATING: "true"}
    elif dice.chance(0.05):
        pod["status"] = {"phase": dice.choice(["Succeeded", "Failed"])}
    elif dice.chance(0.06):  # being resized
        held = {"cpu": dice.choice(["50m", "1700m"]), "memory": "1Gi"}
        status = {"name": "main-0", "image": "c", "imageID": "", "ready": True, "restartCount": 0}
        status |= {"resources": {"requests": held}, "allocatedResources": held}
        stuck = {"type": "PodResizePending", "status": "True", "reason": "Infeasible"}
        pod["status"] = {"containerStatuses": [status], "conditions": [stuck][: dice.randint(0, 1)]}
    return pod


def _nominee(dice, name, nodes):
    pod = _pod(dice, name, hard=0.5, claims=[])
    pod["spec"]["schedulingGates"] = [{"name": "example.com/hold"}]
    return pod | {"status": {"nominatedNodeName": dice.choice(nodes)}}


def _probe(dice, name):
    claims = [*backdrop.BOUND_CLAIMS, *backdrop.WAITING_CLAIMS] * 2 + backdrop.ODD_CLAIMS
    pod = _pod(dice, name, hard=0.45, claims=claims)
    if pod["metadata"]["namespace"] == "default" and dice.chance(0.07):
        template = {"spec": backdrop.waiting_claim(dice, "template")["spec"]}
        volume = {"name": "scratch", "ephemeral": {"volumeClaimTemplate": template}}
        pod["spec"].setdefault("volumes", []).append(volume)
    return pod


def _ephemeral_claims(dice, pod):
    name = pod["metadata"]["name"]
    for volume in pod["spec"].get("volumes", []):
        if "ephemeral" in volume and dice.chance(0.9):
            owner = {
                "apiVersion": "v1",
                "kind": "Pod",
                "name": name,
                "controller": dice.chance(0.9),
            }
            yield manifest(
                "v1",
                "PersistentVolumeClaim",
                f"{name}-{volume['name']}",
                meta={"ownerReferences": [owner]},
                spec=volume["ephemeral"]["volumeClaimTemplate"]["spec"],
            )


def _pod(dice, name, *, hard, claims):
    namespace = dice.choice(["default"] * 5 + NAMESPACES)
    app = dice.choice(APPS)
    api_version, kind = backdrop.OWNERS[app]
    owner = {"apiVersion": api_version, "kind": kind, "name": app, "uid": app, "controller": True}
    meta = {
        "labels": {"app": app, "tier": dice.maybe(0.4, "front"), "version": dice.choice("112")},
        "ownerReferences": dice.maybe(0.4, [owner]),
    }
    spec = _containers(dice) | {
        "priorityClassName": dice.choice([None, None, *backdrop.PRIORITIES]),
        "runtimeClassName": dice.maybe(0.1, "heavy"),
        "tolerations": dice.maybe(0.4, dice.several(wishes.toleration, 1, 2)),
        "nodeSelector": dice.maybe(0.1, {"disk": "ssd"}),
        "affinity": {
            "nodeAffinity": dice.maybe(0.3, wishes.node_affinity(dice)),
            "podAffinity": dice.maybe(0.25, wishes.pod_affinity(dice, hard)),
            "podAntiAffinity": dice.maybe(0.25, wishes.pod_affinity(dice, hard)),
        },
        "topologySpreadConstraints": dice.maybe(0.35, wishes.spread_constraints(dice)),
        "volumes": _volumes(dice, claims if namespace == "default" else []),
    }
    return manifest("v1", "Pod", name, namespace=namespace, meta=meta, spec=spec)


def _volumes(dice, claims):
    chosen = dice.choices(claims, k=dice.choice([0, 0, 0, 0, 0, 1, 1, 2, 3])) if claims else []
    volumes = [
        {"name": name, "persistentVolumeClaim": {"claimName": name}} for name in sorted(set(chosen))
    ]
    disk = {"targetPortal": "disks.example.com", "iqn": "iqn.2001-04.com.example:disk", "lun": 0}
    inline = {"name": "inline", "iscsi": {**disk, "readOnly": dice.chance(0.5)}}
    return [*volumes, dice.maybe(0.1, inline)]


def _containers(dice):
    ports = [(port, protocol) for port in (80, 443) for protocol in ("TCP", "UDP")]
    dice.shuffle(ports)
    main = [_container(dice, f"main-{i}", ports) for i in range(dice.choice([1, 1, 1, 2]))]
    inits = [
        _container(dice, f"init-{i}", ports) | {"restartPolicy": dice.maybe(0.5, "Always")}
        for i in range(dice.choice([0, 0, 0, 0, 1, 2]))
    ]
    whole_pod = dice.maybe(0.08, dict(dice.some([("cpu", "2"), ("memory", "3Gi")], 1, 2)))
    if whole_pod:  # it may not be less than the sum over the containers
        for each in (*main, *inits):
            each["resources"] = {"requests": dice.maybe(0.5, {"cpu": "100m", "memory": "64Mi"})}
    resources = whole_pod and {"requests": whole_pod}
    return {"containers": main, "initContainers": inits, "resources": resources}


def _container(dice, name, ports):
    gpus = dice.maybe(0.08, dice.choice(["1", "2"]))
    requests = {
        "cpu": dice.choice([None, "0", "100m", "250m", "0.5", "1", "1500m"]),
        "memory": dice.choice([None, "0", "64Mi", "500M", "1Gi", "2.5Gi"]),
        "ephemeral-storage": dice.maybe(0.1, "4Gi"),
        GPU: gpus,
    }
    port, protocol = ports.pop()
    address = dice.choice([None, None, "0.0.0.0", "10.0.0.1", "10.0.0.2"])
    listens = {"containerPort": port, "hostPort": port, "protocol": protocol, "hostIP": address}
    return {
        "name": name,
        "image": dice.choice(IMAGES),
        "resources": {"requests": requests, "limits": {GPU: gpus}},
        "ports": dice.maybe(0.2, [listens]),
    }
