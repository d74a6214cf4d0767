"""Finds the pod inside a manifest."""

from schedcheck.history.records import Obj
from schedcheck.scenario.coherence import WORKLOADS


def pod_in(manifest: Obj) -> Obj | None:
    """The manifest itself, or a workload's pod template; None unless it has a spec."""
    pod = None
    if manifest["kind"] == "Pod":
        pod = manifest
    elif manifest["kind"] in WORKLOADS:
        pod = (manifest.get("spec") or {}).get("template")
    return pod if isinstance(pod, dict) and isinstance(pod.get("spec"), dict) else None
