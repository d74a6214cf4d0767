"""The control-plane node: access to its apiserver, and its static pods."""

import base64
import functools
import secrets
from collections.abc import Callable
from pathlib import Path

import yaml

from schedcheck.clusters import pki
from schedcheck.clusters.admin import Admin
from schedcheck.clusters.api import ApiError
from schedcheck.clusters.endpoint import Endpoint
from schedcheck.clusters.kind.containers import Containers
from schedcheck.clusters.settings import (
    ClusterSettings,
    Probe,
    Switches,
    flag,
    gates_by_program,
    raise_for_groups,
    require_served,
)
from schedcheck.processes.waiting import require

_APISERVER = "kube-apiserver"
_CONTROLLERS = "kube-controller-manager"

_GRANT = """
export KUBECONFIG=/etc/kubernetes/admin.conf
kubectl -n kube-system create serviceaccount schedcheck-admin >&2
kubectl create clusterrolebinding schedcheck-admin --clusterrole=cluster-admin \
  --serviceaccount=kube-system:schedcheck-admin >&2
kubectl -n kube-system create token schedcheck-admin --duration=720h
"""

_PIDS = 'grep -lsx "$(printf %.15s "$1")" /proc/[0-9]*/comm | cut -d/ -f3'

# The manifest goes first, or the kubelet would start the program again.
_STOP = f"""
mv "/etc/kubernetes/manifests/$1.yaml" /etc/kubernetes/
for process in $({_PIDS}); do kill -KILL "$process" || :; done
"""

# A changed manifest is a new pod to the kubelet, and so is spared the crash back-off.
_START = """
sed -i -e '/^  generateName:/d' -e "s/^metadata:$/&\\n  generateName: run-$2/" \
  "/etc/kubernetes/$1.yaml"
mv "/etc/kubernetes/$1.yaml" /etc/kubernetes/manifests/
"""

# The running program, since its image is out of reach. Each checks its gates before its files.
_PROBE = f"""
"/proc/$({_PIDS} | head -1)/exe" "$2" "$3" 2>&1 || :
"""

# Puts flags, one a line, in the place of those that were put there before.
_SET_FLAGS = """
program=$1 && shift && file="/etc/kubernetes/$program.yaml"
sed -i '/ # schedcheck$/d' "$file"
for flag; do sed -i "s|^    - $program\\$|&\\n    - $flag # schedcheck|" "$file"; done
rm -rf /var/log/pods/kube-system_"$program"-*/*/*.log
"""

_SET_KUBELET_FLAGS = """
sed -i -e 's/--feature-gates=[^ ]* //' -e "s/ARGS=\\"/&${1:+$1 }/" \
  /var/lib/kubelet/kubeadm-flags.env
systemctl restart kubelet
"""

_APISERVER_LOG = "tail -qn5 /var/log/pods/kube-system_kube-apiserver-*/*/*.log 2>&1 || :"


def admin_endpoint(containers: Containers, folder: Path) -> Endpoint:
    """The apiserver with an admin's token, where kind hands out only a client certificate."""
    cluster = yaml.safe_load(containers.kubeconfig.read_bytes())["clusters"][0]["cluster"]
    ca_file = folder / "apiserver-ca.crt"
    ca_file.write_bytes(base64.b64decode(cluster["certificate-authority-data"]))
    token = containers.shell(containers.control_plane, _GRANT).strip()
    return Endpoint(url=cluster["server"], ca_file=ca_file, token=token, serving=pki.issue(folder))


def protect_daemons(admin: Admin) -> None:
    """Gives the cluster's DaemonSets a priority, which kindnet lacks in images before kind 0.30.

    Its pods could otherwise be preempted, and nothing would schedule their replacements.
    """
    change = {
        "template": {"spec": {"priorityClassName": "system-node-critical"}},
        "updateStrategy": {"rollingUpdate": {"maxUnavailable": "100%"}},
    }
    for daemons in admin.list("DaemonSet", "kube-system"):
        if not daemons["spec"]["template"]["spec"].get("priorityClassName"):
            ref = admin.ref("DaemonSet", daemons["metadata"]["name"], "kube-system")
            admin.patch(ref.kind, ref.name, {"spec": change}, namespace=ref.namespace)
            del admin.journal[ref]  # or the next reset would undo it
    require(lambda: _daemons_have_priority(admin), "the cluster's DaemonSets", within=180)


def retire_defaults(containers: Containers, admin: Admin) -> None:
    """Takes away the default StorageClass and, its work done, the cluster's own scheduler.

    That one would do the work of a subject named `default-scheduler`, and earn it a pass.
    """
    require(lambda: _system_pods_are_placed(admin), "the cluster's own pods to be placed")
    containers.shell(containers.control_plane, _STOP, "kube-scheduler")
    for storage_class in admin.list("StorageClass"):
        admin.begin_deleting(admin.ref("StorageClass", storage_class["metadata"]["name"]))


def gates_for(containers: Containers, gates: Switches, version: str) -> dict[str, Switches]:
    """The gates of each program. Refused for one that is unknown or locked."""

    def probe(program: str, then_exit: str = "--version") -> Probe:
        node = containers.control_plane
        return lambda given: containers.shell(node, _PROBE, program, given, then_exit)

    probes = {program: probe(program) for program in (_APISERVER, _CONTROLLERS)}
    probes["kubelet"] = probe("kubelet", "--config=/nonexistent")
    return gates_by_program(gates, probes, version)


def configure(
    containers: Containers,
    admin: Admin,
    settings: ClusterSettings,
    gates: dict[str, Switches],
    version: str,
) -> None:
    """Restarts the control plane and the kubelets with these settings."""
    shell = functools.partial(containers.shell, containers.control_plane)
    groups = flag("runtime-config", settings.runtime_config)
    for program, others in ((_APISERVER, groups), (_CONTROLLERS, [])):
        shell(_STOP, program)
        shell(_SET_FLAGS, program, *flag("feature-gates", gates[program]), *others)
    _start(containers, admin, lambda: raise_for_groups(shell(_APISERVER_LOG), version))
    require_served(settings.runtime_config, admin.api.api_versions(), version)
    containers.on_workers(_SET_KUBELET_FLAGS, *flag("feature-gates", gates["kubelet"]))


def restart(containers: Containers, admin: Admin) -> None:
    """Restarts the apiserver with the controllers, whose back-off would last a minute."""
    for program in (_APISERVER, _CONTROLLERS):
        containers.shell(containers.control_plane, _STOP, program)
    _start(containers, admin, lambda: None)


def _start(containers: Containers, admin: Admin, check: Callable[[], None]) -> None:
    """Starts the apiserver and the controllers again.

    A restart of this node's kubelet would save ten seconds, but would undo its parking.
    """
    shell = functools.partial(containers.shell, containers.control_plane)
    shell(_START, _APISERVER, secrets.token_hex(4))

    def ready() -> bool:
        check()
        return _is_ready(admin)

    try:
        require(ready, "the apiserver to be ready", within=180)
    finally:
        shell(_START, _CONTROLLERS, secrets.token_hex(4))
    require(lambda: shell(_PIDS, _CONTROLLERS), "the controllers to start")


def _daemons_have_priority(admin: Admin) -> bool:
    owners = admin.list("DaemonSet", "kube-system")
    wanted = sum(owner["status"]["desiredNumberScheduled"] for owner in owners)
    pods = admin.list("Pod", "kube-system")
    theirs = [pod for pod in pods if "pod-template-generation" in pod["metadata"].get("labels", ())]
    return len(theirs) >= wanted and all(pod["spec"].get("priorityClassName") for pod in theirs)


def _system_pods_are_placed(admin: Admin) -> bool:
    statuses = [owner["status"] for owner in (*admin.list("Deployment"), *admin.list("DaemonSet"))]
    made = all(s.get("replicas") or s.get("currentNumberScheduled") for s in statuses)
    return made and all("nodeName" in pod["spec"] for pod in admin.list("Pod"))


def _is_ready(admin: Admin) -> bool:
    try:
        admin.api.send("GET", "/readyz")
        admin.api.send("GET", "/api/v1/namespaces/default")
    except ApiError:
        return False
    return True
