import pytest

from schedcheck.objects.pods import waiting
from schedcheck.objects.volumes import SELECTED_NODE
from schedcheck.rules import feasible_nodes, nodes_to_clear, unmodelled
from tests.harness.rules.objects import (
    HOST,
    REQUIRED,
    claim,
    demanded,
    expression,
    feasible,
    node,
    pod,
    state,
    terminating,
    user,
    volume,
)

LOW = pod("low", on="n1", cpu="2", priority=1)
SMALL = pod("small", cpu="2", priority=10)


def nominee(priority=100, cpu="3", **options):
    return pod("mid", cpu=cpu, priority=priority, status={"nominatedNodeName": "n1"}, **options)


@pytest.mark.parametrize(("priority", "nodes"), [(11, []), (10, []), (9, ["n1"])])
def test_room_is_left_for_nominees_of_equal_or_higher_priority(priority, nodes):
    cluster = node(), terminating(LOW), nominee(priority)
    assert (feasible(SMALL, *cluster), demanded(SMALL, *cluster)) == (["n1"], nodes)


def test_a_nomination_holds_before_its_victims_are_evicted():
    assert demanded(SMALL, node(), LOW, nominee()) == []


def test_a_gated_nominee_keeps_its_room():
    assert demanded(SMALL, node(), nominee(schedulingGates=[{"name": "g"}])) == []


def test_a_nominee_does_not_block_itself():
    assert demanded(nominee(), node(), nominee()) == ["n1"]


@pytest.mark.parametrize(
    "objects",
    [
        [nominee(), pod("direct", on="n1", cpu="2", priority=1000)],
        [nominee(nodeSelector={"no": "such"})],
        [terminating(nominee())],
    ],
    ids=["outranked", "excluded", "deleted"],
)
def test_a_nomination_that_cannot_come_true_holds_no_room(objects):
    assert demanded(SMALL, node(), *objects) == ["n1"]


def affinity(kind, key=HOST):
    term = {"labelSelector": {"matchLabels": {"app": "db"}}, "topologyKey": key}
    return {kind: {REQUIRED: [term]}}


def test_a_nominee_can_repel_a_pod_but_not_satisfy_its_affinity():
    nodes = node("n1", labels={"zone": "a"}), node("n2", labels={"zone": "a"})
    cluster = *nodes, nominee(labels={"app": "db"})
    assert demanded(pod(affinity=affinity("podAffinity")), *cluster) == []
    assert demanded(pod(affinity=affinity("podAntiAffinity")), *cluster) == ["n2"]
    assert demanded(pod(affinity=affinity("podAntiAffinity", "zone")), *cluster) == []


def test_room_is_left_for_a_pod_whose_volume_is_being_provisioned():
    cluster = node(), user("c", name="db", cpu="3")
    assert demanded(SMALL, *cluster, claim(annotations={SELECTED_NODE: "n1"})) == []
    assert demanded(SMALL, *cluster, claim()) == ["n1"]


def test_a_pod_could_preempt_only_where_lower_pods_are_all_that_is_in_its_way():
    big = {"cpu": "4", "priority": 2}
    assert any(nodes_to_clear(pod(**big), state(node(), LOW)))
    assert not any(nodes_to_clear(pod(cpu="4", priority=1), state(node(), LOW)))
    assert not any(nodes_to_clear(pod(**big, preemptionPolicy="Never"), state(node(), LOW)))
    assert not any(nodes_to_clear(pod(**big), state(node(unschedulable=True), LOW)))
    assert not any(nodes_to_clear(pod(**big), state(node(), LOW, nominee())))
    assert not any(nodes_to_clear(pod(**big), state(node())))


def test_answers_follow_the_state_and_supposing_leaves_it_alone():
    subject = pod(cpu="3", affinity=affinity("podAntiAffinity"))
    db = pod("db", on="n2", labels={"app": "db"})
    cluster = state(node("n1"), node("n2"), LOW, db)
    assert feasible_nodes(subject, cluster) == []
    assert feasible_nodes(subject, cluster.suppose(gone=[LOW, db])) == ["n1", "n2"]
    assert feasible_nodes(subject, cluster.suppose(put=[pod("low", on="n2")])) == ["n1"]
    assert feasible_nodes(subject, cluster) == []
    cluster.remove("Pod", db)
    assert feasible_nodes(subject, cluster) == ["n2"]
    cluster.put("Pod", LOW | {"status": {"phase": "Failed"}})
    assert feasible_nodes(subject, cluster) == ["n1", "n2"]


def test_a_pod_is_waiting_only_while_it_is_this_schedulers_to_place():
    assert waiting(pod(schedulerName="mine"), "mine")
    assert waiting(pod(), "default-scheduler")
    assert not waiting(pod(), "mine")
    for other in (
        pod(on="n1"),
        pod(schedulingGates=[{"name": "g"}]),
        pod(status={"phase": "Failed"}),
        terminating(pod()),
    ):
        assert not waiting(other, "default-scheduler")


SPACES = {
    "labelSelector": {"matchExpressions": [expression("a", "In", "b c")]},
    "topologyKey": HOST,
}


@pytest.mark.parametrize(
    ("subject", "feature"),
    [
        (pod(resourceClaims=[{"name": "gpu"}]), "resource claims"),
        (pod(workloadRef={"name": "job"}), "gang scheduling"),
        (pod(tolerations=[{"key": "k", "operator": "Gt", "value": "1"}]), "operator Gt"),
        (pod(affinity={"podAntiAffinity": {REQUIRED: [SPACES]}}), "cannot be parsed (a In (b c))"),
        (pod(volumes=[{"name": "d", "cinder": {}}]), "in-tree cinder"),
        (user("c"), "in-tree gcePersistentDisk"),
    ],
)
def test_nothing_is_demanded_for_a_pod_that_is_not_modelled(subject, feature):
    cluster = node(), claim(bound="v"), volume(gcePersistentDisk={"pdName": "d"})
    assert feature in unmodelled(subject, state(*cluster))
    assert demanded(subject, *cluster) == []


def test_ordinary_features_are_modelled():
    subject = user("c", affinity=affinity("podAffinity"))
    assert unmodelled(subject, state(claim(bound="v"), volume(local={"path": "/d"}))) is None
