"""Real kube-scheduler, and things for it to schedule."""

import json
import uuid

from schedcheck.clusters.endpoint import write_kubeconfig
from schedcheck.privacy.redaction import Redactor
from schedcheck.processes import Child
from tests.harness.link.rig import pod


def kube_scheduler(cluster, folder, *, url, ca_file):
    token = cluster.endpoint.token
    kubeconfig = write_kubeconfig(folder / "kubeconfig", url=url, ca_file=ca_file, token=token)
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(kubeconfig), "qps": 5000, "burst": 5000},
        "leaderElection": {"resourceNamespace": "default", "resourceName": uuid.uuid4().hex},
    }
    (folder / "config.json").write_text(json.dumps(config))
    program = cluster.binaries.path("kube-scheduler")
    command = [program, f"--config={folder / 'config.json'}", "--secure-port=0"]
    return Child(command, log=folder / "log", env={}, redactor=Redactor([token]))


def node(name, cpu="1"):
    room = {"cpu": cpu, "memory": "64Gi", "pods": "110"}
    return {
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
        "status": {"capacity": room, "allocatable": room},
    }


def sized_pod(name, cpu, **spec):
    manifest = pod(name, **spec)
    manifest["spec"]["containers"][0]["resources"] = {"requests": {"cpu": cpu}}
    return manifest
