"""What the kubelets are doing, as opposed to what the apiserver has stored."""

import time

from schedcheck.clusters.admin import Admin
from schedcheck.clusters.kind.containers import WORKERS, Containers
from schedcheck.clusters.reset import SYSTEM_NAMESPACES
from schedcheck.errors import HarnessError, InputError
from schedcheck.objects import Obj
from schedcheck.processes.waiting import eventually, require

_KILL_ALL_BUT = """
for pod in $(ls /var/lib/kubelet/pods | grep -e - | grep -vxE "$1" | sed 's/-/[-_]/g'); do
  for process in $(grep -lsE "pod$pod" /proc/[0-9]*/cgroup | cut -d/ -f3); do
    echo "$process"
    kill -KILL "$process" || :
  done
done
"""
"""Prints the processes that it found. A static pod's UID has no dash."""

_HOPELESS = {"InvalidImageName", "CreateContainerError", "Error", "StartError"}
_PULL_FAILED = {"ErrImagePull", "ImagePullBackOff"}
_PULL_PATIENCE = 100  # a kubelet tries again after 10, 20 and 40 s


def try_image(admin: Admin, image: str) -> None:
    """Runs the pod image on every worker, so that no scenario waits for a pull or fails on it."""
    container = {
        "name": "main",
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "command": ["sh", "-c", "sleep 0"],
    }
    for node in WORKERS:
        spec = {"nodeName": node, "restartPolicy": "Never", "containers": [container]}
        admin.apply({"kind": "Pod", "metadata": {"name": f"try-{node}"}, "spec": spec})

    failing_since: list[float] = []

    def all_ran() -> bool:
        pods = admin.list("Pod", "default")
        for reason, complaint in filter(None, map(_complaint, pods)):
            failing_since[:] = failing_since or [time.monotonic()]
            if reason in _HOPELESS or time.monotonic() > failing_since[0] + _PULL_PATIENCE:
                raise InputError(f"kind's nodes cannot run {image} ({complaint}); give --pod-image")
        return all(pod["status"]["phase"] == "Succeeded" for pod in pods)

    require(all_ran, f"the nodes to run {image}", within=300)


def restart(containers: Containers) -> None:
    """Restarts the kubelets, whose back-off after an apiserver's absence may last a minute."""
    containers.on_workers("systemctl restart kubelet")


def running_pods(admin: Admin) -> dict[str, list[str]]:
    """The UIDs of scenarios' pods, by the word of each kubelet. HarnessError if one is silent."""

    def on(node: str) -> list[str]:
        pods = admin.api.call("GET", f"/api/v1/nodes/{node}/proxy/runningpods/")["items"] or ()
        metas = (pod["metadata"] for pod in pods)
        return [meta["uid"] for meta in metas if meta["namespace"] not in SYSTEM_NAMESPACES]

    return {node: uids for node in WORKERS if (uids := on(node))}


def end_deleted_pods(admin: Admin, containers: Containers) -> None:
    """Kills the processes of deleted pods, and waits until the kubelets are idle.

    A kubelet that has begun a grace period sits it out, even after a forced deletion. Its list of
    running pods is a cache that can miss a new one for seconds, so the node's processes are looked
    at too.
    """

    def idle() -> bool:
        kept = "|".join(pod["metadata"]["uid"] for pod in admin.list("Pod"))
        return not any(containers.on_workers(_KILL_ALL_BUT, kept)) and not running_pods(admin)

    if not eventually(idle, within=60, every=0.2):
        raise HarnessError("the kubelets did not stop the last scenario's pods")


def have_spoken(admin: Admin) -> bool:
    """Whether each pod on a worker has been taken on, or has been complained of."""
    pods = (pod for pod in admin.list("Pod") if pod["spec"].get("nodeName") in WORKERS)
    unheard = {pod["metadata"]["uid"] for pod in pods if not _is_past_objection(pod)}
    if not unheard:
        return True
    warnings = admin.api.call("GET", "/api/v1/events?fieldSelector=type=Warning,source=kubelet")
    return unheard <= {event["involvedObject"].get("uid") for event in warnings["items"] or ()}


def _is_past_objection(pod: Obj) -> bool:
    """Whether a kubelet can no longer refuse the pod or its volumes.

    It admits a pod, then mounts its volumes, and only then makes its sandbox.
    """
    status = pod["status"]
    if "deletionTimestamp" in pod["metadata"] or status["phase"] in ("Running", "Succeeded"):
        return True
    claims = any("persistentVolumeClaim" in volume for volume in pod["spec"].get("volumes", ()))
    return status["phase"] == "Pending" and ("podIP" if claims else "startTime") in status


def _complaint(pod: Obj) -> tuple[str, str] | None:
    """The reason and the message with which a container failed to start, if one did."""
    for container in pod["status"].get("containerStatuses", ()):
        for state in container["state"].values():
            if state.get("reason") in _HOPELESS | _PULL_FAILED:
                return state["reason"], state.get("message") or state["reason"]
    return None
