"""Makes `kubectl get` output fit to be applied to another cluster, as the state that it shows."""

import copy
from collections.abc import Iterator, Sequence

from schedcheck.clusters.run_time import RUNS_FOR
from schedcheck.documents import Where
from schedcheck.objects import Obj
from schedcheck.scenario import faults, objects, steps
from schedcheck.scenario.coherence import WORKLOADS
from schedcheck.scenario.model import Step

_Manifests = Sequence[tuple[Obj, Where]]
_FIRST = ("CustomResourceDefinition", "Namespace", "PriorityClass", "RuntimeClass", "Node")
_OF_THAT_CLUSTER = ("Event", "Lease", "Endpoints", "EndpointSlice")
_NEED_THE_SUBJECT = (steps.Settle, steps.Wait, steps.Await, steps.Expect, faults.FaultStep)


def is_dump(manifests: _Manifests, scenario: Where) -> bool:
    """Whether manifests are a cluster's state.

    They are if an apiserver wrote one, or if files hold pods with a status or beside nodes.
    """
    if any("uid" in manifest["metadata"] for manifest, _ in manifests):
        return True
    in_files = [manifest for manifest, where in manifests if where.path != scenario.path]
    has_nodes = any(manifest["kind"] == "Node" for manifest in in_files)
    pods = [manifest for manifest in in_files if manifest["kind"] == "Pod"]
    return any(has_nodes or pod.get("status") for pod in pods)


def is_waiting(manifest: Obj) -> bool:
    return manifest["kind"] == "Pod" and not (manifest.get("spec") or {}).get("nodeName")


def in_order(written: Sequence[Step]) -> Iterator[Step]:
    """Yields the steps, so that the subject never sees half a dump.

    The subject starts after the dumps that precede its first use. Of a later dump it sees the
    waiting pods last.
    """
    has_start = any(isinstance(step.action, steps.StartSubject) for step in written)
    first_uses = (steps.StartSubject,) if has_start else _NEED_THE_SUBJECT
    running_from, last_dump = len(written), None
    for index, step in enumerate(written):
        if isinstance(step.action, first_uses):
            running_from = index
            break
        if isinstance(step.action, steps.Apply) and step.action.dump:
            last_dump = index
    for index, step in enumerate(written):
        yield from waiting_pods_last(step) if index > running_from else [step]
        if index == last_dump and not has_start:
            yield Step(steps.StartSubject(), "start: true", step.where)


def waiting_pods_last(step: Step) -> Iterator[Step]:
    """Splits a dump's step so that a running subject sees its waiting pods last."""
    action = step.action
    manifests = action.manifests if isinstance(action, steps.Apply) and action.dump else []
    pods = [(manifest, where) for manifest, where in manifests if is_waiting(manifest)]
    rest = [(manifest, where) for manifest, where in manifests if not is_waiting(manifest)]
    if rest and pods:
        yield Step(steps.Apply(manifests=rest, dump=True), step.text, step.where)
        yield Step(steps.Settle(), "settle: true", step.where)
        yield Step(steps.Apply(manifests=pods, dump=True), "apply: its waiting pods", step.where)
    else:
        yield step


def replayable(manifests: _Manifests) -> list[tuple[Obj, Where]]:
    """What to apply, in an order that works, with the namespaces and classes that it counts on."""
    present = {_id(manifest) for manifest, _ in manifests}
    has_pods = any(kind == "Pod" for kind, _, _ in present)
    to_apply: list[tuple[Obj, Where]] = []
    for written, where in manifests:
        if _is_left_out(written, has_pods):
            continue
        manifest = copy.deepcopy(written)
        namespace = manifest["metadata"].get("namespace")
        needed = [objects.namespace(namespace)] if namespace else []
        if manifest["kind"] == "Pod" and manifest.get("spec"):
            needed += _give_priority_class(manifest["spec"])
            needed += _give_runtime_class(manifest["spec"])
            _adapt_pod(manifest, present)
        else:
            _adapt(manifest)
        for dependency in needed:
            if _id(dependency) not in present:
                present.add(_id(dependency))
                to_apply.append((dependency, where))
        to_apply.append((manifest, where))
    return sorted(to_apply, key=lambda entry: _rank(entry[0]))


def _id(manifest: Obj) -> tuple[str, str, str]:
    meta = manifest["metadata"]
    return manifest["kind"], meta.get("namespace") or "default", meta.get("name", "")


def _rank(manifest: Obj) -> int:
    """The object's place in the order of applying, the lowest first."""
    kind = manifest["kind"]
    if kind in _FIRST:
        return _FIRST.index(kind) - len(_FIRST)
    if kind == "Pod":
        return 3 if is_waiting(manifest) else 2
    return 1 if kind == "PersistentVolumeClaim" else 0


def _is_left_out(manifest: Obj, has_pods: bool) -> bool:
    """Whether replay skips the object. Workloads are skipped if their pods are given."""
    kind, meta = manifest["kind"], manifest["metadata"]
    if is_waiting(manifest):
        ended = (manifest.get("status") or {}).get("phase") in ("Succeeded", "Failed")
        return ended or bool(meta.get("deletionTimestamp"))
    own = kind in _OF_THAT_CLUSTER or _id(manifest) == ("Service", "default", "kubernetes")
    return "uid" in meta and (own or (has_pods and kind in WORKLOADS))


def _give_priority_class(spec: Obj) -> list[Obj]:
    """Names a class in the spec, and returns any to create. Admission refuses a bare priority."""
    value, name = spec.get("priority"), str(spec.get("priorityClassName") or "")
    never_preempts = spec.get("preemptionPolicy") == "Never"
    if not isinstance(value, int) or name.startswith("system-"):
        return []
    if not (value or name or never_preempts):
        return []
    if value > 10**9:
        is_highest = value > 2 * 10**9
        spec["priorityClassName"] = f"system-{'node' if is_highest else 'cluster'}-critical"
        return []
    priority_class = objects.priority_class(value)
    if never_preempts:
        priority_class["preemptionPolicy"] = "Never"
        priority_class["metadata"]["name"] += "-never"
    if name:
        priority_class["metadata"]["name"] = name
    spec["priorityClassName"] = priority_class["metadata"]["name"]
    return [priority_class]


def _give_runtime_class(spec: Obj) -> list[Obj]:
    """Names a class in the spec, and returns any to create. Admission refuses a bare overhead."""
    overhead = spec.get("overhead")
    if overhead:
        amounts = overhead.values() if isinstance(overhead, dict) else ()
        spec.setdefault("runtimeClassName", f"overhead-{'-'.join(map(str, amounts)).lower()}")
    name = spec.get("runtimeClassName")
    if not name:
        return []
    runtime_class: Obj = {
        "kind": "RuntimeClass",
        "metadata": {"name": str(name)},
        "handler": "runc",
    }
    if overhead:
        runtime_class["overhead"] = {"podFixed": overhead}
    return [runtime_class]


def _adapt_pod(pod: Obj, present: set[tuple[str, str, str]]) -> None:
    """Drops what a new pod cannot have, and names its generated claims, which lose their owner."""
    spec = pod["spec"]
    _, namespace, name = _id(pod)
    if ("ServiceAccount", namespace, spec.get("serviceAccountName")) not in present:
        spec.pop("serviceAccountName", None)
        spec.pop("serviceAccount", None)
        for volume in _mappings(spec.get("volumes")):  # a token is refused without an account
            if isinstance(projected := volume.get("projected"), dict):
                sources = _mappings(projected.get("sources"))
                projected["sources"] = [s for s in sources if "serviceAccountToken" not in s]
    spec.pop("ephemeralContainers", None)
    if spec.get("restartPolicy") in ("Never", "OnFailure"):  # a dump is one moment, and stays so
        pod["metadata"]["annotations"] = {
            **(pod["metadata"].get("annotations") or {}),
            RUNS_FOR: "ever",
        }
    _drop_merged_keys([spec.get("affinity"), spec.get("topologySpreadConstraints")])
    status = pod.get("status") or {}
    status.pop("ephemeralContainerStatuses", None)
    stored = status or "uid" in pod["metadata"]
    if stored and is_waiting(pod) and spec.get("schedulerName") == "default-scheduler":
        del spec["schedulerName"]  # which an apiserver writes where a pod names none
    for volume in _mappings(spec.get("volumes")):
        claim = f"{name}-{volume.get('name')}"
        if "ephemeral" in volume and ("PersistentVolumeClaim", namespace, claim) in present:
            del volume["ephemeral"]
            volume["persistentVolumeClaim"] = {"claimName": claim}
    for made in _mappings(status.pop("resourceClaimStatuses", None)):
        for entry in _mappings(spec.get("resourceClaims")):
            if entry.get("name") == made.get("name") and made.get("resourceClaimName"):
                entry.pop("resourceClaimTemplateName", None)
                entry["resourceClaimName"] = made["resourceClaimName"]


def _drop_merged_keys(value: object) -> None:
    """Drops the `matchLabelKeys` that an apiserver merged into a selector, and would refuse."""
    if isinstance(value, dict) and isinstance(selector := value.get("labelSelector"), dict):
        merged = [term.get("key") for term in _mappings(selector.get("matchExpressions"))]
        for field in ("matchLabelKeys", "mismatchLabelKeys"):
            if isinstance(value.get(field), list):
                value[field] = [label for label in value[field] if label not in merged]
    elif isinstance(value, dict):
        _drop_merged_keys(list(value.values()))
    elif isinstance(value, list):
        for part in value:
            _drop_merged_keys(part)


def _adapt(manifest: Obj) -> None:
    """Drops what held only in the old cluster. Controllers bind and reserve claims anew."""
    spec, status = manifest.get("spec") or {}, manifest.get("status") or {}
    match manifest["kind"]:
        case "Namespace":  # a new one cannot be Terminating
            manifest.pop("status", None)
        case "PersistentVolumeClaim":
            manifest.pop("status", None)
            annotations = manifest["metadata"].get("annotations") or {}
            annotations.pop("pv.kubernetes.io/bind-completed", None)
        case "PersistentVolume":
            manifest.pop("status", None)
            if status.get("phase") in ("Released", "Failed"):
                spec["claimRef"] = {"namespace": "default", "name": "a-claim-that-is-gone"}
        case "ResourceClaim":
            status.pop("reservedFor", None)
        case "Service" if spec.get("clusterIP") != "None":
            for field in ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"):
                spec.pop(field, None)


def _mappings(value: object) -> list[Obj]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
