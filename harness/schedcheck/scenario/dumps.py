"""Makes `kubectl get` output fit to be applied to another cluster, as the state that it shows."""

import copy
from collections.abc import Iterator, Sequence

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
    """Whether an apiserver wrote them, or files hold pods with a status or beside nodes."""
    in_files = [m for m, where in manifests if where.path != scenario.path]
    has_nodes = any(m["kind"] == "Node" for m in in_files)
    return any("uid" in m["metadata"] for m, _ in manifests) or any(
        m["kind"] == "Pod" and (has_nodes or m.get("status")) for m in in_files
    )


def is_waiting(manifest: Obj) -> bool:
    return manifest["kind"] == "Pod" and not (manifest.get("spec") or {}).get("nodeName")


def in_order(written: Sequence[Step]) -> Iterator[Step]:
    """Keeps the subject from half a dump: it starts after it, or else sees waiting pods last."""
    actions = [step.action for step in written]
    starts = any(isinstance(each, steps.StartSubject) for each in actions)
    marks = (steps.StartSubject,) if starts else _NEED_THE_SUBJECT
    running = next((n for n, each in enumerate(actions) if isinstance(each, marks)), len(actions))
    dumps = [n for n, each in enumerate(actions) if isinstance(each, steps.Apply) and each.dump]
    last = max((n for n in dumps if n < running), default=None)
    for n, step in enumerate(written):
        yield from waiting_pods_last(step) if n > running else [step]
        if n == last and not starts:
            yield Step(steps.StartSubject(), "start: true", step.where)


def waiting_pods_last(step: Step) -> Iterator[Step]:
    """The steps to take for this one, if the subject is already running."""
    action = step.action
    manifests = action.manifests if isinstance(action, steps.Apply) and action.dump else []
    rest, pods = ([m for m in manifests if is_waiting(m[0]) == last] for last in (False, True))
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
    found: list[tuple[Obj, Where]] = []
    for written, where in manifests:
        if _is_left_out(written, has_pods):
            continue
        manifest = copy.deepcopy(written)
        namespace = manifest["metadata"].get("namespace")
        needed = [objects.namespace(namespace)] if namespace else []
        if manifest["kind"] == "Pod" and manifest.get("spec"):
            needed += _classes(manifest["spec"])
            _adapt_pod(manifest, present)
        else:
            _adapt(manifest)
        for each in needed:
            if _id(each) not in present:
                present.add(_id(each))
                found.append((each, where))
        found.append((manifest, where))
    return sorted(found, key=lambda each: _rank(each[0]))


def _id(manifest: Obj) -> tuple[str, str, str]:
    meta = manifest["metadata"]
    return manifest["kind"], meta.get("namespace") or "default", meta.get("name", "")


def _rank(manifest: Obj) -> int:
    if manifest["kind"] in _FIRST:
        return _FIRST.index(manifest["kind"]) - len(_FIRST)
    return {"PersistentVolumeClaim": 1, "Pod": 2 + is_waiting(manifest)}.get(manifest["kind"], 0)


def _is_left_out(manifest: Obj, has_pods: bool) -> bool:
    """A workload would make its pods a second time."""
    kind, meta = manifest["kind"], manifest["metadata"]
    if is_waiting(manifest):
        ended = (manifest.get("status") or {}).get("phase") in ("Succeeded", "Failed")
        return ended or bool(meta.get("deletionTimestamp"))
    own = kind in _OF_THAT_CLUSTER or _id(manifest) == ("Service", "default", "kubernetes")
    return "uid" in meta and (own or (has_pods and kind in WORKLOADS))


def _classes(spec: Obj) -> Iterator[Obj]:
    """Admission refuses a priority or an overhead that is not that of the pod's class."""
    value, called = spec.get("priority"), str(spec.get("priorityClassName") or "")
    never = spec.get("preemptionPolicy") == "Never"
    if isinstance(value, int) and (value or called or never) and not called.startswith("system-"):
        made: Obj = objects.priority_class(value)
        made |= {"preemptionPolicy": "Never"} if never else {}
        called = called or made["metadata"]["name"] + "-never" * never
        if value > 10**9:
            called = "system-node-critical" if value > 2 * 10**9 else "system-cluster-critical"
        else:
            yield made | {"metadata": {"name": called}}
        spec["priorityClassName"] = called
    if overhead := spec.get("overhead"):
        amounts = (
            "-".join(map(str, overhead.values())).lower() if isinstance(overhead, dict) else ""
        )
        spec.setdefault("runtimeClassName", f"overhead-{amounts}")
    if runtime := spec.get("runtimeClassName"):
        made = {"kind": "RuntimeClass", "metadata": {"name": str(runtime)}, "handler": "runc"}
        yield made | ({"overhead": {"podFixed": overhead}} if overhead else {})


def _adapt_pod(pod: Obj, present: set[tuple[str, str, str]]) -> None:
    """Its claims lose their owner, so it has to name them."""
    spec, (_, namespace, name) = pod["spec"], _id(pod)
    if ("ServiceAccount", namespace, spec.get("serviceAccountName")) not in present:
        spec.pop("serviceAccountName", None)
        spec.pop("serviceAccount", None)
        for volume in _mappings(spec.get("volumes")):  # a token is refused without an account
            if isinstance(projected := volume.get("projected"), dict):
                sources = _mappings(projected.get("sources"))
                projected["sources"] = [s for s in sources if "serviceAccountToken" not in s]
    spec.pop("ephemeralContainers", None)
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
    """An apiserver merges `matchLabelKeys` into the selector, and refuses a key that is in both."""
    if isinstance(value, dict) and isinstance(selector := value.get("labelSelector"), dict):
        merged = [each.get("key") for each in _mappings(selector.get("matchExpressions"))]
        for field in ("matchLabelKeys", "mismatchLabelKeys"):
            if isinstance(value.get(field), list):
                value[field] = [label for label in value[field] if label not in merged]
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _drop_merged_keys(each)


def _adapt(manifest: Obj) -> None:
    """Controllers bind and reserve claims anew, as the old UIDs mean nothing here."""
    spec, status = manifest.get("spec") or {}, manifest.get("status") or {}
    match manifest["kind"]:
        case "Namespace":  # a new one cannot be Terminating
            manifest.pop("status", None)
        case "PersistentVolumeClaim":
            manifest.pop("status", None)
            (manifest["metadata"].get("annotations") or {}).pop(
                "pv.kubernetes.io/bind-completed", 0
            )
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
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
