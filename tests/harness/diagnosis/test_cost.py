"""What a large dump costs. Run it with -s for the figures."""

import json
import os
import subprocess
import textwrap

import pytest
import yaml

from tests.harness.cli.commands import COMMAND
from tests.harness.diagnosis.states import (
    HOSTNAME,
    ago,
    claim,
    lease,
    node,
    pod,
    storage_class,
    volume,
)

pytestmark = pytest.mark.measure

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
CONDITIONS = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady")


def as_kubectl_prints_it(number, on, **keys):
    """One pod in five has anti-affinity, and one in five a spread constraint."""
    app = {"app": f"app-{number // 20}"}
    selector = {"labelSelector": {"matchLabels": app}}
    if number // 20 % 5 == 0:
        keys["affinity"] = {"podAntiAffinity": {REQUIRED: [selector | {"topologyKey": HOSTNAME}]}}
    if number // 20 % 5 == 1:
        spread = {"topologyKey": "zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
        keys["topologySpreadConstraints"] = [selector | spread]
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "app", "uid": app["app"]}
    meta = {"labels": app | {"index": str(number)}, "ownerReferences": [owner]}
    found = pod(f"pod-{number}", on, meta=meta, **keys)
    token = f"kube-api-access-{number}"
    sources = [{"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}}]
    found["spec"]["volumes"].append({"name": token, "projected": {"sources": sources}})
    found["spec"]["tolerations"] = [
        {"key": f"node.kubernetes.io/{each}", "operator": "Exists", "effect": "NoExecute"}
        for each in ("not-ready", "unreachable")
    ]
    found["spec"]["containers"][0] |= {
        "env": [{"name": f"SETTING_{n}", "value": f"value-{n}"} for n in range(5)],
        "volumeMounts": [{"name": token, "mountPath": "/var/run/secrets", "readOnly": True}],
    }
    if on:
        met = {"status": "True", "lastProbeTime": None, "lastTransitionTime": ago(500)}
        found["status"]["conditions"] += [{"type": each} | met for each in CONDITIONS]
        state = {"running": {"startedAt": ago(500)}}
        status = {"name": "main", "containerID": f"containerd://{number:064}", "state": state}
        found["status"]["containerStatuses"] = [status]
    return found


def objects(nodes):
    """Ten pods a node. One in ten has a local volume, and one in twenty waits and fits nowhere."""
    yield from (lease(1), storage_class())
    yield from (node(f"node-{n}", "4", labels={"zone": f"zone-{n % 3}"}) for n in range(nodes))
    placed = nodes * 19 // 2
    for number in range(placed):
        home, claims = f"node-{number % nodes}", [f"data-{number}"] * (number % 10 == 0)
        for each in claims:
            yield from (volume(f"pv-{number}", home, each), claim(each, f"pv-{number}"))
        yield as_kubectl_prints_it(number, home, cpu="300m", claims=claims)
    for number in range(placed, nodes * 10):
        yield as_kubectl_prints_it(number, None, cpu=f"{1400 + number // 20}m", said="no room")
    yield pod("too-much", "node-0", "2")


def write(path, nodes):
    with path.open("w") as file:
        if path.suffix == ".json":
            file.write('{\n    "apiVersion": "v1",\n    "items": [\n')
            for number, each in enumerate(objects(nodes)):
                file.write(
                    ",\n" * bool(number) + textwrap.indent(json.dumps(each, indent=4), " " * 8)
                )
            file.write('\n    ],\n    "kind": "List"\n}\n')
        else:
            file.write("apiVersion: v1\nitems:\n")
            for each in objects(nodes):
                file.write(yaml.dump([json.loads(json.dumps(each))], Dumper=yaml.CSafeDumper))
            file.write("kind: List\n")


def cost(path, nodes):
    """CPU seconds and MiB."""
    write(path, nodes)
    with subprocess.Popen([*COMMAND, "diagnose", path, "--json"], stdout=subprocess.PIPE) as child:
        found = json.load(child.stdout)
        usage = os.wait4(child.pid, 0)[2]
    assert [each["check"] for each in found["findings"]] == ["no-overcommit"]
    assert [each["state"] for each in found["pending"]] == ["refused"] * (nodes // 2)
    seconds, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    size = path.stat().st_size / 2**20
    print(f"\n{path.name}, {nodes} nodes, {size:.0f} MiB: {seconds:.1f} CPU s, {memory:.0f} MiB")
    path.unlink()
    return seconds, memory


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_cost_grows_with_the_dump(tmp_path, form):
    (tenth, _), (whole, memory) = (cost(tmp_path / f"dump.{form}", n) for n in (500, 5000))
    assert whole < 13 * tenth
    assert memory < 2048
    assert whole < 30 or form == "yaml"
