"""Each fault of a placed pod, beside states that look like it and may be legal."""

import pytest

from tests.harness.diagnosis.states import (
    AWAY,
    ago,
    claim,
    device_claim,
    device_user,
    gpus,
    group,
    member,
    node,
    pod,
    rules_of,
    storage_class,
    volume,
)

NODES = [node("node-1"), node("node-2")]
GPUS = [*NODES, *gpus("node-1", 2)]
PORT = [{"name": "main", "ports": [{"containerPort": 80, "hostPort": 80}]}]
STATIC = {"annotations": {"kubernetes.io/config.mirror": "x"}}
SHUNNING = {
    "podAntiAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": [
            {"labelSelector": {}, "topologyKey": "kubernetes.io/hostname"}
        ]
    }
}


def growing():
    asking = pod("b", "node-1", "1500m")
    asking["status"]["containerStatuses"] = [{"name": "main", "allocatedResources": {"cpu": "1"}}]
    return asking


FAULTS = {
    ("volume-locality", "volume-reach"): AWAY,
    ("volume-locality", "volume-supply"): [
        *(*NODES, storage_class(), volume("pv-1", "node-1"), claim("data")),
        pod("db", "node-1", phase="Pending", claims=["data"]),
    ],
    ("volume-locality", "volume-twice"): [
        *(*NODES, volume("pv-1", "node-1", "a"), claim("a", "pv-1"), claim("b", "pv-1")),
    ],
    ("no-overcommit", "resources"): [*NODES, pod("a", "node-1", "1"), pod("b", "node-1", "1001m")],
    ("legal-placement", "host-ports"): [
        *(*NODES, pod("a", "node-1", containers=PORT), pod("b", "node-1", containers=PORT)),
    ],
    ("device-allocation", "reach"): [
        *(*GPUS, device_claim("c", "node-1", ["a"]), device_user("a", "node-2", "c")),
    ],
    ("device-allocation", "allocated"): [*GPUS, device_claim("c"), device_user("a", "node-1", "c")],
    ("device-allocation", "reserved"): [
        *(*GPUS, device_claim("c", "node-1"), device_user("a", "node-1", "c")),
    ],
    ("device-allocation", "exclusive"): [
        *(*GPUS, device_claim("c", "node-1"), device_claim("d", "node-1")),
    ],
    ("all-or-nothing", "partly-bound"): [
        *(*NODES, group(2), member("a", "node-1"), member("b", cpu="3", said="no room")),
    ],
}

LEGAL = {
    "a full node": [*NODES, pod("a", "node-1", "1"), pod("b", "node-1", "1")],
    "a finished pod": [*NODES, pod("a", "node-1", "2", phase="Succeeded"), pod("b", "node-1")],
    "a static pod": [*NODES, pod("a", "node-1", "2"), pod("b", "node-1", meta=STATIC)],
    "a resize that waits": [*NODES, pod("a", "node-1", "1"), growing()],
    "cordoned, tainted and relabelled since": [
        node("node-1", unschedulable=True, taints=[{"key": "k", "effect": "NoSchedule"}]),
        pod("a", "node-1", nodeSelector={"disk": "ssd"}),
    ],
    "pods that shun each other": [
        *NODES,
        pod("a", "node-1", affinity=SHUNNING),
        pod("b", "node-1"),
    ],
    "a pod by its volume": [*AWAY[:-1], pod("db", "node-1", claims=["data"])],
    "a finished pod away from its volume": [
        *(*AWAY[:-1], pod("db", "node-2", phase="Failed", claims=["data"])),
    ],
    "a claim that asks for a taken volume": [
        *(*NODES, volume("pv-1", "node-1", "a"), pod("web", "node-1")),
        *(claim("a", "pv-1"), claim("b", "pv-1", phase="Pending")),
    ],
    "one host port on two nodes": [
        *(*NODES, pod("a", "node-1", containers=PORT), pod("b", "node-2", containers=PORT)),
    ],
    "two pods that share a claim": [
        *(*GPUS, device_claim("c", "node-1", ["a", "b"])),
        *(device_user("a", "node-1", "c"), device_user("b", "node-1", "c")),
    ],
    "admin access": [
        *(*GPUS, device_claim("c", "node-1"), device_claim("d", "node-1", adminAccess=True)),
        pod("web", "node-1"),
    ],
    "a gang at its minimum": [
        *(*NODES, group(1), member("a", "node-1"), member("b", cpu="3", said="no room")),
    ],
    "a gang amid its binds": [*NODES, group(2), member("a", "node-1", age=1), member("b", age=1)],
    "a gang that waits whole": [*NODES, group(3), member("a"), member("b")],
}

NOTES = {
    "volume-reach": [
        *(node("node-1", labels={"rack": "b"}), volume("pv-1", "a", "data", key="rack")),
        *(claim("data", "pv-1"), pod("db", "node-1", claims=["data"])),
    ],
    "no-node": [*NODES, pod("a", "node-3")],
    "partly-bound": [
        *(*NODES, group(2), member("a", "node-1"), member("b", cpu="3", age=60, said="no room")),
    ],
}


@pytest.mark.parametrize("fault", FAULTS, ids="-".join)
def test_a_fault_is_one_finding(diagnosed, fault):
    assert rules_of(diagnosed(FAULTS[fault])["findings"]) == [fault]


@pytest.mark.parametrize("case", LEGAL)
def test_a_legal_look_alike_is_neither_finding_nor_note(diagnosed, case):
    found = diagnosed(LEGAL[case])
    assert (found["findings"], found["notes"]) == ([], [])


@pytest.mark.parametrize("rule", NOTES)
def test_what_may_once_have_been_legal_is_a_note(diagnosed, rule):
    found = diagnosed(NOTES[rule])
    assert (found["findings"], [each["rule"] for each in found["notes"]]) == ([], [rule])


def test_a_finding_names_its_objects_and_the_time_is_the_newest_that_has_passed(diagnosed):
    stopping = pod("old", "node-1", meta={"deletionTimestamp": ago(-300)})
    found = diagnosed([*AWAY, stopping])
    assert found["now"] == ago(0)
    assert found["findings"][0]["objects"] == [
        *("Pod shop/db", "Node node-2", "PersistentVolumeClaim shop/data", "PersistentVolume pv-1"),
    ]


def test_a_gang_is_known_by_the_marks_that_are_given(diagnosed):
    marks = {"labels": {"team": "x", "size": "2"}}
    state = [*NODES, pod("a", "node-1", meta=marks), pod("b", cpu="3", meta=marks, said="no")]
    assert diagnosed(state)["findings"] == []
    found = diagnosed(state, "--gangs", "team,size")["findings"]
    assert rules_of(found) == [("all-or-nothing", "partly-bound")]


@pytest.mark.parametrize(("zone", "sort"), [("a", "notes"), ("b", "findings")])
def test_only_the_labels_that_do_not_match_decide_between_note_and_finding(diagnosed, zone, sort):
    disk = volume("pv-1", "a", "data", key="zone")
    (term,) = disk["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"]
    term["matchExpressions"].append({"key": "rack", "operator": "In", "values": ["1"]})
    home = node("n", labels={"zone": zone, "rack": "2"})
    found = diagnosed([home, disk, claim("data", "pv-1"), pod("db", "n", claims=["data"])])
    assert rules_of(found[sort]) == [("volume-locality", "volume-reach")]


@pytest.mark.parametrize(("phase", "sort"), [("Running", "notes"), ("Pending", "findings")])
def test_a_resource_that_no_node_counts_is_a_note_if_a_pod_runs_with_it(diagnosed, phase, sort):
    asks = [{"name": "main", "resources": {"limits": {"example.com/gpu-memory": "3000"}}}]
    pods = [
        pod(name, "n", containers=asks, phase=p) for name, p in (("a", phase), ("b", "Pending"))
    ]
    assert rules_of(diagnosed([node("n"), *pods])[sort]) == [("no-overcommit", "resources")]
