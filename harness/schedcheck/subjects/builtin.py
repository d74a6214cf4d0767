"""The two subjects that need no description: refsched and kube-scheduler."""

import json
import sys
from pathlib import Path

from schedcheck.features import EVERYTHING
from schedcheck.subjects.subject import Subject

_LEASE = "kube-system/{name}"
_DURATION, _RENEW, _RETRY = "3s", "2s", "500ms"


def reference(name: str, cluster_minor: int) -> Subject:
    return Subject(
        title="reference",
        scheduler_name=name,
        command=(
            sys.executable,
            *("-P", "-m", "refsched"),
            "--kubeconfig={kubeconfig}",
            "--scheduler-name={name}",
            "--leader-elect={elect}",
            f"--leader-elect-lease-duration={_DURATION}",
            f"--leader-elect-renew-deadline={_RENEW}",
            f"--leader-elect-retry-period={_RETRY}",
        ),
        lease=_LEASE,
        # Older apiservers ignore the precondition on a bind, on which its fencing rests.
        features=EVERYTHING - ({"leader-election"} if cluster_minor < 25 else set()),
    )


def kube_scheduler(name: str, program: Path, version: str) -> Subject:
    minor = int(version.split(".")[1])
    ports = ["--secure-port=0", *(["--port=0"] if minor < 23 else [])]
    return Subject(
        title=f"kube-scheduler@{version}",
        scheduler_name=name,
        command=(str(program), "--config={files}/config.yaml", "--v=2", *ports),
        files={"config.yaml": _configuration(minor)},
        lease=_LEASE,
        features=EVERYTHING - ({"gates"} if minor < 27 else set()),
    )


def _configuration(minor: int) -> str:
    versions = {"v1alpha2": 18, "v1beta1": 21, "v1beta2": 24, "v1": minor}
    version = next(version for version, last in versions.items() if minor <= last)
    config = {
        "apiVersion": f"kubescheduler.config.k8s.io/{version}",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": "{kubeconfig}"},
        "profiles": [{"schedulerName": "{name}"}],
        "leaderElection": {
            "leaderElect": "{elect}",
            "resourceLock": "leases",
            "resourceNamespace": "kube-system",
            "resourceName": "{name}",
            "leaseDuration": _DURATION,
            "renewDeadline": _RENEW,
            "retryPeriod": _RETRY,
        },
    }
    if minor < 23:  # these would otherwise listen on every interface
        config |= dict.fromkeys(("healthzBindAddress", "metricsBindAddress"), "127.0.0.1:{port}")
    return json.dumps(config, indent=2).replace('"{elect}"', "{elect}")
