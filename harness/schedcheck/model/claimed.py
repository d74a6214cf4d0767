"""Where a subject must be willing to put a pod, given the features that it claims."""

from collections.abc import Iterator

from schedcheck.history.records import Start
from schedcheck.history.timeline import PodHistory
from schedcheck.objects import Obj
from schedcheck.objects.nodes import ready
from schedcheck.rules import claims_of


def usable(pod: PodHistory, node: Obj, start: Start) -> bool:
    """Whether the subject claims all that it takes to put the pod on the node."""
    return ready(node) and {*needed_by(pod), *_needed_for(node)} <= {*start.features}


def needed_by(versions: PodHistory) -> Iterator[str]:
    pod = versions.edits[-1].object
    spec = pod["spec"]
    affinity = spec.get("affinity", {})
    containers = (*spec.get("containers", ()), *spec.get("initContainers", ()))
    uses = {
        "gates": versions.created.object["spec"].get("schedulingGates"),
        "node-selection": spec.get("nodeSelector") or affinity.get("nodeAffinity"),
        "pod-affinity": affinity.get("podAffinity") or affinity.get("podAntiAffinity"),
        "spread": spec.get("topologySpreadConstraints"),
        "host-ports": any(port.get("hostPort") for c in containers for port in c.get("ports", ())),
        "volumes": claims_of(pod),
        "devices": spec.get("resourceClaims"),
    }
    return (feature for feature, used in uses.items() if used)


def _needed_for(node: Obj) -> Iterator[str]:
    """The features that using a node takes. A subject with no tolerations may shun any taint."""
    spec = node.get("spec", {})
    if spec.get("unschedulable"):
        yield "cordon"
    if spec.get("unschedulable") or spec.get("taints"):
        yield "taints"
