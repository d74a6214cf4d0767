import pytest

from schedcheck.scenario.load import load
from schedcheck.scenario.realism import uses_block_volumes, why_simulated

REAL = ("node-1", "node-2", "node-3")
TIMED = "name: p, annotations: {schedcheck/runs-for: '2'}"


def written_pod(spec="", container="", rest=""):
    containers = f"containers: [{{name: c, image: i, {container}}}]"
    meta = "apiVersion: v1, kind: Pod, metadata: {name: p}"
    return f"apply: {{{meta}, spec: {{{containers}, {spec}}}, {rest}}}"


def written(kind, rest, name="x"):
    return f"apply: {{apiVersion: v1, kind: {kind}, metadata: {{name: {name}}}, {rest}}}"


def taint(fields):
    return f"patch: {{kind: Node, name: node-1, merge: {{spec: {{taints: [{{{fields}}}]}}}}}}"


@pytest.fixture
def scenario(tmp_path):
    def make(steps):
        path = tmp_path / "scenario.yaml"
        lines = "".join(f"  - {step}\n" for step in ["nodes: node-1", "pods: first", *steps])
        path.write_text(f"about: x\nsteps:\n{lines}")
        (loaded,) = load(path)
        return loaded

    return make


@pytest.mark.parametrize(
    "steps",
    [
        ["nodes: {count: 3, labels: {zone: a}, taints: [{key: a, effect: NoExecute}]}"],
        ["pods: {name: p, count: 5, cpu: 80%, memory: 60%}"],
        ["pods: {name: p, count: 2, runs-for: 3}", "delete: {kind: Pod, name: p-2, grace: 5}"],
        ["pods: {name: p, count: 30, claim: 1Gi}", "expect: {pods: p-*, state: running}"],
        ["pods: {name: p, stay: terminating, node: node-1}", "drain: node-1"],
        ["pods: {name: p, spec: {tolerations: [{key: a, operator: Exists}]}}"],
        ["settle: true", "nodes: {names: node-1, labels: {zone: b}}"],
        [taint("key: a, effect: NoSchedule")],
        [written("Node", "spec: {unschedulable: true}", name="node-2")],
        [written("StorageClass", "provisioner: kubernetes.io/no-provisioner")],
        [written_pod(container="resources: {requests: {cpu: 100m}}")],
        [written_pod(container="resources: {requests: {cpu: [1]}}", spec="tolerations: 7")],
    ],
)
def test_what_real_nodes_can_give_needs_no_simulation(scenario, steps):
    assert why_simulated(scenario(steps), REAL) is None


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        (["nodes: {count: 4}"], "a node named node-4"),
        (["nodes: {names: node-2, cpu: 1}"], "size of a node"),
        (["settle: true", "nodes: node-2"], "adds a node midway"),
        (["delete: {kind: Node, name: node-1}"], "deletes a node"),
        ([written("Node", "status: {allocatable: {cpu: 1}}", name="node-1")], "status of a node"),
        ([written_pod(rest="status: {phase: Failed}")], "status of a pod"),
        (["pods: {name: p, node: node-2}"], "places a pod on node-2"),
        (["pods: {name: p, count: 4, cpu: 500m}"], "more than 1500m cpu"),
        ([written_pod(container="resources: {limits: {memory: 3Gi}}")], "more than 2Gi memory"),
        (["pods: {name: p, count: 100}"], "more than 100 pods"),
        (["pods: {name: p, spec: {tolerations: [{operator: Exists}]}}"], "tolerates every taint"),
        ([taint("key: a, effect: NoExecute")], "would evict"),
        ([taint("key: node.kubernetes.io/not-ready, effect: NoSchedule")], "node controller"),
        ([written("CSINode", "spec: {drivers: []}")], "driver"),
        ([written("StorageClass", "provisioner: example.com")], "provisioner"),
        ([written_pod(spec="terminationGracePeriodSeconds: 600")], "whole grace period"),
        ([written_pod(), "delete: {kind: Pod, name: p, grace: 5}"], "whole grace period"),
        ([written_pod().replace("name: p", TIMED)], "how long a written pod's own program runs"),
        ([written_pod(), "expect: {pods: p, state: running}"], "writes its own pods"),
    ],
)
def test_what_they_cannot_give_is_named(scenario, steps, reason):
    assert reason in why_simulated(scenario(steps), REAL)


@pytest.mark.parametrize(("mode", "block"), [("Block", True), ("Filesystem", False)])
def test_block_volumes_are_known_beforehand(scenario, mode, block):
    steps = [f"local-volumes: {{node: node-1, size: 1Gi, volume-mode: {mode}}}"]
    assert uses_block_volumes(scenario(steps)) is block
