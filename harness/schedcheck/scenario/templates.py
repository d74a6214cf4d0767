"""Finds the pod inside a manifest."""

from schedcheck.objects import Obj
from schedcheck.scenario.coherence import WORKLOADS


def pod_in(manifest: Obj) -> Obj | None:
    """The manifest itself, or a workload's pod template; None unless it has a spec."""
    pod = None
    if manifest["kind"] == "Pod":
        pod = manifest
    elif manifest["kind"] in WORKLOADS:
        spec = manifest.get("spec") or {}
        job = spec.get("jobTemplate")
        spec = job.get("spec") if isinstance(job, dict) else spec
        pod = spec.get("template") if isinstance(spec, dict) else None
    return pod if isinstance(pod, dict) and isinstance(pod.get("spec"), dict) else None
