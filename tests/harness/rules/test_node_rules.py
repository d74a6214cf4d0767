"""Cordon, taints, node selection, gates, host ports and inline disks."""

import pytest

from tests.harness.rules.objects import (
    REQUIRED,
    container,
    expression,
    feasible,
    node,
    pod,
    refusals,
)


def test_a_cordoned_node_takes_only_a_pod_that_tolerates_it():
    cordoned = node(unschedulable=True)
    assert refusals(pod(), cordoned) == {"cordon": "n1 is cordoned (spec.unschedulable)"}
    toleration = {"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}
    assert refusals(pod(tolerations=[toleration]), cordoned) == {}
    assert "cordon" in refusals(pod(tolerations=[toleration | {"effect": "NoExecute"}]), cordoned)


@pytest.mark.parametrize(
    ("effect", "nodes"), [("NoSchedule", []), ("NoExecute", []), ("PreferNoSchedule", ["n1"])]
)
def test_only_hard_taints_keep_pods_off(effect, nodes):
    assert feasible(pod(), node(taints=[{"key": "k", "effect": effect}])) == nodes


@pytest.mark.parametrize(
    ("toleration", "tolerated"),
    [
        ({"operator": "Exists"}, True),
        ({"key": "k", "operator": "Exists"}, True),
        ({"key": "k", "value": "v"}, True),
        ({"key": "k", "operator": "Equal", "value": "v", "effect": "NoSchedule"}, True),
        ({"key": "k"}, False),
        ({"key": "k", "value": "w"}, False),
        ({"key": "other", "operator": "Exists"}, False),
        ({"operator": "Exists", "effect": "NoExecute"}, False),
    ],
)
def test_a_toleration_matches_by_key_value_and_effect(toleration, tolerated):
    tainted = node(taints=[{"key": "k", "value": "v", "effect": "NoSchedule"}])
    refused = {"taints": "n1 has the taint k=v:NoSchedule, which the pod does not tolerate"}
    assert refusals(pod(tolerations=[toleration]), tainted) == ({} if tolerated else refused)


def test_each_taint_needs_a_toleration():
    tainted = node(taints=[{"key": key, "effect": "NoSchedule"} for key in "ab"])
    assert feasible(pod(tolerations=[{"key": "a"}]), tainted) == []


def test_a_gated_pod_goes_nowhere():
    gated = pod(schedulingGates=[{"name": "quota"}])
    assert refusals(gated, node()) == {"gates": "the pod is gated by quota"}
    assert refusals(pod(schedulingGates=[]), node()) == {}


NODES = (
    node("n1", labels={"size": "9"}),
    node("n2", labels={"size": "10"}),
    node("n3", labels={"size": ""}),
    node("n4"),
)


def wanting(*terms, **spec):
    return pod(affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": list(terms)}}}, **spec)


def by_label(*words):
    return {"matchExpressions": [expression("size", *words)]}


def by_name(*words):
    return {"matchFields": [expression("metadata.name", *words)]}


def test_a_node_selector_tells_an_empty_label_from_a_missing_one():
    assert feasible(pod(nodeSelector={"size": ""}), *NODES) == ["n3"]
    assert refusals(pod(nodeSelector={"size": "10"}), *NODES) == {
        "node-selection": "the pod's nodeSelector needs size=10, but n1 has size=9"
    }


@pytest.mark.parametrize(
    ("terms", "nodes"),
    [
        ([by_label("In", "9", "10")], "n1 n2"),
        ([by_label("NotIn", "9")], "n2 n3 n4"),
        ([by_label("Exists")], "n1 n2 n3"),
        ([by_label("DoesNotExist")], "n4"),
        ([by_label("Gt", "9")], "n2"),
        ([by_label("Lt", "10")], "n1"),
        ([by_label("Gt", "many")], ""),
        ([by_name("In", "n2")], "n2"),
        ([by_name("NotIn", "n2") | by_label("Exists")], "n1 n3"),
        ([by_name("In", "n4"), by_label("In", "9")], "n1 n4"),
        ([{}], ""),
        ([], ""),
    ],
)
def test_node_affinity_needs_all_of_any_one_term(terms, nodes):
    assert feasible(wanting(*terms), *NODES) == nodes.split()


def test_selector_and_affinity_must_both_hold():
    assert feasible(wanting(by_label("Exists"), nodeSelector={"size": "9"}), *NODES) == ["n1"]


def test_preferred_node_affinity_binds_nobody():
    preferred = [{"weight": 1, "preference": by_label("In", "10")}]
    affinity = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}}
    assert refusals(pod(affinity=affinity), *NODES) == {}


def listening(name="p", on=None, **port):
    return pod(name, on=on, containers=[container(ports=[{"containerPort": 80} | port])])


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [
        ({}, {}, True),
        ({"protocol": "TCP"}, {}, True),
        ({"hostIP": "10.0.0.1"}, {}, True),
        ({"hostIP": "0.0.0.0"}, {"hostIP": "10.0.0.1"}, True),
        ({"hostIP": "10.0.0.1"}, {"hostIP": "10.0.0.1"}, True),
        ({"hostIP": "10.0.0.1"}, {"hostIP": "10.0.0.2"}, False),
        ({"protocol": "UDP"}, {}, False),
        ({"hostPort": 81}, {}, False),
        ({"hostPort": 0}, {"hostPort": 0}, False),
    ],
)
def test_host_ports_clash_by_number_protocol_and_address(first, second, clash):
    placed = listening("a", "n1", **{"hostPort": 80} | first)
    found = refusals(listening(**{"hostPort": 80} | second), node(), placed)
    refused = {"host-ports": "host port 80/TCP on n1 is taken by pod default/a"}
    assert found == (refused if clash else {})


@pytest.mark.parametrize(("sidecar", "nodes"), [(True, []), (False, ["n1"])])
def test_a_sidecar_holds_its_host_port_and_an_init_container_does_not(sidecar, nodes):
    inits = [container("i", sidecar=sidecar, ports=[{"hostPort": 9000}])]
    placed = pod("a", on="n1", initContainers=inits)
    assert feasible(pod(initContainers=inits), node(), placed) == nodes


ISCSI, RBD = {"iqn": "iqn.a"}, {"image": "i", "monitors": ["m1", "m2"]}


@pytest.mark.parametrize(
    ("kind", "first", "second", "clash"),
    [
        ("iscsi", ISCSI, ISCSI | {"readOnly": True}, True),
        ("iscsi", ISCSI | {"readOnly": True}, ISCSI | {"readOnly": True}, False),
        ("iscsi", ISCSI, {"iqn": "iqn.b"}, False),
        ("rbd", RBD | {"readOnly": True}, RBD | {"monitors": ["m2"]}, True),
        ("rbd", RBD, RBD | {"monitors": ["m3"]}, False),
        ("rbd", RBD, RBD | {"pool": "other"}, False),
    ],
)
def test_an_inline_disk_is_shared_only_by_readers(kind, first, second, clash):
    placed = pod("a", on="n1", volumes=[{"name": "d", kind: first}])
    found = refusals(pod(volumes=[{"name": "d", kind: second}]), node(), placed)
    assert list(found) == (["inline-disks"] if clash else [])
