"""No two pods on a node listen on the same host port, protocol and address."""

from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import key, name
from schedcheck.objects.pods import is_sidecar
from schedcheck.rules.pods import neighbours
from schedcheck.rules.rule import Conflicts, conflict_rule

_EVERY_ADDRESS = "0.0.0.0"


def _conflicts(pod: Obj, node: Obj, cluster: ClusterState) -> Conflicts:
    for port, address in _host_ports(pod):
        for other in neighbours(pod, node, cluster):
            for taken, at in _host_ports(other):
                if port == taken and (address == at or _EVERY_ADDRESS in (address, at)):
                    yield other, f"host port {port} on {name(node)} is taken by pod {key(other)}"


def _host_ports(pod: Obj) -> list[tuple[str, str]]:
    """Those of the containers that run for the pod's whole life, sidecars included."""
    spec = pod["spec"]
    return [
        (f"{port['hostPort']}/{port.get('protocol', 'TCP')}", port.get("hostIP") or _EVERY_ADDRESS)
        for each in (
            *spec.get("containers", ()),
            *filter(is_sidecar, spec.get("initContainers", ())),
        )
        for port in each.get("ports", ())
        if port.get("hostPort")
    ]


RULE = conflict_rule("host-ports", frozenset({"Pod"}), _conflicts)
