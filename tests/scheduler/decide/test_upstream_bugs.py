"""Inputs on which some release of kube-scheduler went wrong."""

import pytest

from tests.scheduler.world import (
    HOSTNAME,
    REQUIRED,
    TAINT,
    World,
    budget,
    claim,
    container,
    going,
    make,
    node,
    pod,
    spread,
    volume,
)

ZONE_A, ZONE_B = {"zone": "a"}, {"zone": "b"}


def test_a_sidecars_host_port_is_taken():
    spec = {"initContainers": [container(restartPolicy="Always", ports=[{"hostPort": 9000}])]}
    world = World(node("n"), pod("a", on="n", **spec))
    assert world.decide(pod("b", **spec)).refused_by == {"NodePorts"}


def test_an_attachment_counts_against_the_limit_after_its_pod_has_gone():
    limit = make("CSINode", "n", spec={"drivers": [{"name": "d", "allocatable": {"count": 1}}]})
    world = World(node("n"), limit)
    for name in "ab":
        world.observe(volume(name, claim=name, csi={"driver": "d", "volumeHandle": name}))
        world.observe(claim(name, bound_to=name))
    spec = {"attacher": "d", "nodeName": "n", "source": {"persistentVolumeName": "a"}}
    world.observe(attachment := make("VolumeAttachment", "a", spec=spec))
    refusal = world.decide(b := pod("b", claims=["b"]))
    assert refusal.refused_by == {"NodeVolumeLimits"}
    assert world.forget(attachment) & refusal.wakes_on
    assert world.where(b) == "n"


def test_spread_does_not_count_pods_on_a_node_that_the_selector_excludes():
    world = World(
        node("a1", "1", labels={**ZONE_A, "pool": "x"}),
        node("a2", labels={**ZONE_A, "pool": "y"}),
        node("b1", "64", labels={**ZONE_B, "pool": "x"}),
        *(pod(f"w{i}", on=on, labels={"app": "w"}) for i, on in enumerate(["a2", "a2", "b1"])),
    )
    assert world.where(pod("new", nodeSelector={"pool": "x"}, **spread())) == "a1"


def test_a_node_created_again_still_carries_its_pods():
    world = World(old := node("n", "2"), pod("a", "2", on="n"))
    world.forget(old)
    world.observe(node("other", "1"))
    world.observe(node("n", "2", meta={"uid": "second"}))
    assert world.where(pod("b", "2")) is None


def test_hard_spread_refuses_a_node_without_the_label():
    assert "missing required label" in World(node("n")).decide(pod("a", **spread())).message


def test_deleting_a_nominee_wakes_the_pod_that_it_kept_out():
    world = World(node("n", "4"), pod("low", "2", on="n", priority=1))
    world.preempt(high := pod("high", "4", priority=100))
    world.observe(going("low", "2", on="n", priority=1))
    refusal = world.decide(small := pod("small", "1", priority=1))
    assert world.forget(high) & refusal.wakes_on
    assert world.where(small) == "n"


def test_deleting_a_node_wakes_a_pod_refused_for_spread():
    world = World(node("a1", labels=ZONE_A), b1 := node("b1", labels=ZONE_B, taints=[TAINT]))
    world.place(pod("first", **spread()))
    refusal = world.decide(second := pod("second", **spread()))
    assert world.forget(b1) & refusal.wakes_on
    assert world.where(second) == "a1"


@pytest.mark.parametrize("ending", ["release", "forget"])
def test_a_bind_that_comes_to_nothing_wakes_the_pod_that_it_kept_out(ending):
    world = World(node("n", "2"))
    world.place(a := pod("a", "2"))
    refusal = world.decide(b := pod("b", "2"))
    assert getattr(world, ending)(a) & refusal.wakes_on
    assert world.where(b) == "n"


def test_a_volume_may_name_a_node_that_does_not_exist():
    world = World(node("n1"), volume("v", on=["gone", "n1"], claim="c"), claim("c", bound_to="v"))
    assert world.where(pod("a", claims=["c"])) == "n1"


def test_a_pod_is_not_refused_for_a_resource_that_it_does_not_ask_for():
    world = World(node("n", "2"), pod("a", "2", on="n"), node("n", "1"))
    assert world.where(pod("b", None)) == "n"


def test_a_nomination_that_can_no_longer_come_true_is_cleared():
    world = World(node("n", "4"), low := pod("low", "4", on="n", priority=1))
    world.preempt(mid := pod("mid", "3", priority=100))
    waiting = world.decide(mid)
    assert world.observe(pod("direct", "2", on="n", priority=1000)) & waiting.wakes_on
    world.forget(low)
    refusal = world.decide(small := pod("small", "2", priority=10))
    assert world.decide(mid).clear_nomination
    assert world.clear_nomination(mid) & refusal.wakes_on
    assert world.where(small) == "n"


def test_a_pod_replaced_by_its_namesake_between_two_lists_is_not_counted_twice():
    world = World(node("n", "2"), pod("a", "2", on="n"))
    world.observe(second := pod("a", "2", on="n", meta={"uid": "second"}))
    assert world.where(pod("b", "2")) is None
    world.forget(second)
    assert world.where(pod("b", "2")) == "n"


def test_when_each_node_breaks_one_budget_the_lower_top_victim_decides():
    guarded = {"guarded": "yes"}
    world = World(
        node("n1", "2"),
        node("n2", "2"),
        budget(0, **guarded),
        pod("high", "1", on="n1", priority=300),
        pod("low", "1", on="n1", priority=100, labels=guarded),
        pod("mid", "2", on="n2", priority=200, labels=guarded),
    )
    assert world.victims(pod("top", "2", priority=1000)) == ("n2", ["mid"])


def test_a_malformed_selector_harms_only_its_own_pod():
    odd = [{"key": "app", "operator": "In", "values": ["a b c"]}, {"key": "x", "operator": "?"}]
    terms = {REQUIRED: [{"topologyKey": HOSTNAME, "labelSelector": {"matchExpressions": odd}}]}
    world = World(node("n"), pod("placed", on="n", affinity={"podAntiAffinity": terms}))
    assert world.where(pod("odd", affinity={"podAffinity": terms})) is None
    assert world.where(pod("plain")) == "n"


def test_no_second_preemption_while_the_first_delete_is_in_flight():
    world = World(node("n1", "2"), pod("v1", "2", on="n1", priority=10))
    world.preempt(high := pod("high", "2", priority=100))
    world.observe(pod("v2", "2", on="n2", priority=1))
    world.observe(node("n2", "2"))
    outcome = world.decide(high)
    assert (outcome.preemption, outcome.clear_nomination) == (None, False)


def test_an_empty_spread_selector_counts_every_pod():
    world = World(node("a1", labels=ZONE_A), node("b1", labels=ZONE_B, taints=[TAINT]))
    world.place(pod("first", **spread(selector={})))
    assert world.where(pod("second", **spread(selector={}))) is None
