import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schedcheck.rules import feasible_nodes, requests
from tests.harness.rules.objects import (
    container,
    feasible,
    node,
    pod,
    refusals,
    state,
    terminating,
    with_meta,
)


def cpu_of(subject, version=(1, 34)):
    return requests(subject, version)["cpu"]


def test_an_exact_fit_is_legal_and_one_millicore_more_is_not():
    cluster = node(), pod("a", on="n1", cpu="3")
    assert refusals(pod(cpu="1"), *cluster) == {}
    assert refusals(pod(cpu="1001m"), *cluster) == {
        "resources": "the pod asks for 1001m cpu, but other pods hold 3 of the 4 that n1 has"
    }


@pytest.mark.parametrize("resource", ["memory", "ephemeral-storage", "hugepages-2Mi", "x.io/gpu"])
def test_every_resource_is_counted(resource):
    asks = [container(**{resource: "2"})]
    nodes = node("n1", has={resource: "3"}), node("n2", has={resource: "2"})
    assert feasible(pod(containers=asks), *nodes, pod("a", on="n1", containers=asks)) == ["n2"]


def test_a_node_has_none_of_a_resource_it_does_not_list():
    assert feasible(pod(containers=[container(**{"x.io/gpu": "1"})]), node()) == []


def test_a_pod_that_asks_for_nothing_still_takes_a_slot():
    found = refusals(pod(), node(has={"pods": "1"}), pod("a", on="n1"))
    assert found == {"resources": "n1 allows 1 pods and already has 1"}


@pytest.mark.parametrize("asks", [{"memory": "1Mi"}, {"memory": "1Mi", "cpu": "0"}])
def test_a_node_short_of_cpu_takes_a_pod_that_asks_for_none(asks):
    cluster = node(has={"cpu": "1"}), pod("a", on="n1", cpu="2")
    assert feasible(pod(containers=[container(**asks)]), *cluster) == ["n1"]


@pytest.mark.parametrize("phase", ["Succeeded", "Failed"])
def test_finished_pods_hold_nothing(phase):
    done = pod("a", on="n1", cpu="4", status={"phase": phase})
    assert feasible(pod(cpu="4"), node(has={"pods": "1"}), done) == ["n1"]


def test_terminating_pods_hold_their_room():
    assert feasible(pod(cpu="1"), node(), terminating(pod("a", on="n1", cpu="4"))) == []


def test_a_pod_is_not_counted_against_itself_but_its_namesake_is():
    placed = pod(on="n1", cpu="4")
    assert feasible(pod(cpu="4"), node(has={"pods": "1"}), placed) == ["n1"]
    assert feasible(pod(cpu="4"), node(), with_meta(placed, uid="older")) == []


def test_pods_still_count_on_a_node_that_was_deleted_and_made_again():
    cluster = state(node(), pod("a", on="n1", cpu="4"))
    cluster.remove("Node", node())
    cluster.put("Node", with_meta(node(), uid="new"))
    assert feasible_nodes(pod(cpu="1"), cluster) == []


def test_init_containers_run_one_at_a_time_before_the_rest():
    inits = [container("i", cpu="3"), container("j", cpu="2", memory="1")]
    mains = [container("a", cpu="1", memory="2"), container("b", cpu="1", memory="2")]
    found = requests(pod(initContainers=inits, containers=mains), (1, 34))
    assert found == {"cpu": 3000, "memory": 4}


def test_a_sidecar_runs_beside_everything_that_starts_after_it():
    sidecar, init = container("s", cpu="1", sidecar=True), container("i", cpu="3")
    assert cpu_of(pod(cpu="1", initContainers=[sidecar])) == 2000
    assert cpu_of(pod(cpu="1", initContainers=[sidecar, init])) == 4000
    assert cpu_of(pod(cpu="1", initContainers=[init, sidecar])) == 3000


def test_pod_level_requests_replace_the_containers_and_overhead_comes_on_top():
    subject = pod(
        containers=[container(cpu="1", memory="5")],
        resources={"requests": {"cpu": "2"}},
        overhead={"cpu": "250m", "memory": "1"},
    )
    assert requests(subject, (1, 34)) == {"cpu": 2250, "memory": 6}


def test_fractions_are_summed_before_they_are_rounded_up():
    thirds = [container(name, memory="400m") for name in "abc"]
    assert requests(pod(containers=thirds), (1, 34)) == {"memory": 2}


def resizing(wanted, *, allocated, actual, reason="Deferred"):
    held = container(cpu=actual) | {"allocatedResources": {"cpu": allocated}}
    conditions = [{"type": "PodResizePending", "status": "True", "reason": reason}]
    return pod(cpu=wanted, status={"containerStatuses": [held], "conditions": conditions})


def test_a_resizing_pod_holds_its_largest_size():
    assert cpu_of(resizing("1", allocated="1", actual="3")) == 3000
    assert cpu_of(resizing("1", allocated="3", actual="2")) == 3000
    assert cpu_of(resizing("3", allocated="1", actual="1")) == 3000


def test_an_infeasible_resize_holds_only_the_old_size():
    assert cpu_of(resizing("99", allocated="1", actual="1", reason="Infeasible")) == 1000


def test_status_is_not_read_before_in_place_resize_is_on():
    subject = resizing("1", allocated="3", actual="3")
    assert (cpu_of(subject, (1, 32)), cpu_of(subject, (1, 33))) == (1000, 3000)


steps = st.tuples(st.sampled_from("abc"), st.sampled_from([None, "n1", "n2"]), st.integers(0, 4))


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(["put", "remove", "suppose"]), steps), max_size=12))
def test_a_state_that_was_kept_up_to_date_answers_like_a_fresh_one(changes):
    nodes, probe = (node("n1"), node("n2")), pod(cpu="2")
    cluster = state(*nodes)
    for change, (name, on, cpu) in changes:
        changed = pod(name, on=on, cpu=str(cpu))
        seen = [cluster]
        if change == "suppose":
            seen.insert(0, cluster.suppose(put=[changed]))
        else:
            getattr(cluster, change)("Pod", changed)
        for each in seen:
            fresh = state(*nodes, *each.all("Pod"))
            assert feasible_nodes(probe, each) == feasible_nodes(probe, fresh)
