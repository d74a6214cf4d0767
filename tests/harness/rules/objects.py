"""API objects in one line each, and the questions that the tests ask about them."""

from schedcheck.history.state import ClusterState
from schedcheck.rules import RULES, feasible_nodes, open_nodes

HOST = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def state(*objects, version="1.34.3"):
    cluster = ClusterState(version)
    for obj in objects:
        cluster.put(obj["kind"], obj)
    return cluster


def feasible(subject, *objects, **options):
    return feasible_nodes(subject, state(*objects, **options))


def demanded(subject, *objects, **options):
    return list(open_nodes(subject, state(*objects, **options)))


def refusals(subject, *objects, on="n1", **options):
    """Rule name -> reason, for the rules that keep the pod off one node."""
    cluster = state(*objects, **options)
    found = {rule.name: rule.refuse(subject, cluster.get("Node", on), cluster) for rule in RULES}
    return {name: why for name, why in found.items() if why}


def thing(kind, name, *, namespace=None, labels=None, **fields):
    metadata = {"name": name, "uid": f"uid-{namespace or ''}{name}", "labels": labels or {}}
    if namespace:
        metadata["namespace"] = namespace
    return {"kind": kind, "metadata": metadata, **fields}


def with_meta(obj, **metadata):
    return obj | {"metadata": obj["metadata"] | metadata}


def terminating(obj):
    return with_meta(obj, deletionTimestamp="2025-01-01T00:00:00Z")


def node(name="n1", *, labels=None, has=None, **spec):
    allocatable = {"cpu": "4", "memory": "8Gi", "pods": "110"} | (has or {})
    labels = {HOST: name} | (labels or {})
    return thing("Node", name, labels=labels, spec=spec, status={"allocatable": allocatable})


def container(name="main", *, sidecar=False, ports=(), **requests):
    restart = {"restartPolicy": "Always"} if sidecar else {}
    return {"name": name, "resources": {"requests": requests}, "ports": list(ports), **restart}


def pod(name="p", *, on=None, cpu=None, labels=None, namespace="default", status=None, **spec):
    spec.setdefault("containers", [container(cpu=cpu) if cpu else container()])
    if on:
        spec["nodeName"] = on
    return thing("Pod", name, namespace=namespace, labels=labels, spec=spec, status=status or {})


def user(*claims, name="p", **options):
    volumes = [{"name": each, "persistentVolumeClaim": {"claimName": each}} for each in claims]
    return pod(name, volumes=volumes, **options)


def expression(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values)}


def storage_class(name="local", *, provisioner="kubernetes.io/no-provisioner", **fields):
    fields.setdefault("volumeBindingMode", "WaitForFirstConsumer")
    return thing("StorageClass", name, provisioner=provisioner, **fields)


def claim(name="c", *, size="1Gi", bound=None, annotations=None, **spec):
    spec = {"storageClassName": "local", "accessModes": ["ReadWriteOnce"]} | spec
    spec["resources"] = {"requests": {"storage": size}}
    if bound:
        spec["volumeName"] = bound
        annotations = {"pv.kubernetes.io/bind-completed": "yes"} | (annotations or {})
    status = {"phase": "Bound" if bound else "Pending"}
    made = thing("PersistentVolumeClaim", name, namespace="default", spec=spec, status=status)
    return with_meta(made, annotations=annotations or {})


def volume(name="v", *, on=(), size="1Gi", labels=None, phase="Available", **spec):
    spec = {"storageClassName": "local", "accessModes": ["ReadWriteOnce"]} | spec
    spec["capacity"] = {"storage": size}
    if on:
        terms = [{"matchExpressions": [expression(HOST, "In", *on)]}]
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": terms}}
    return thing("PersistentVolume", name, labels=labels, spec=spec, status={"phase": phase})
