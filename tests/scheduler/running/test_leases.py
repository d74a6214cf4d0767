"""Which replicas exclude each other, and when a successor may trust the list on a Lease."""

import pytest

from tests.scheduler.running.earlier import ONE_LEASE
from tests.scheduler.running.rig import ALONE, NEVER_EXPIRING

SLOW = pytest.mark.slow
SCHEDULING = "scheduling the pods"


def await_renewals(rig, name, count):
    """Waits for that many retry periods, in each of which a standby looks at the Lease."""
    versions = set()

    def has_been_renewed():
        versions.add(rig.lease(name)["metadata"]["resourceVersion"])
        return len(versions) > count

    rig.until(has_been_renewed)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("main", "batch main"),
        ("batch main", "main"),
        pytest.param("main batch", "batch main", marks=SLOW),
        pytest.param("batch main", "web main", marks=SLOW),
        pytest.param("main (released)", "batch main", marks=SLOW),
        pytest.param("main batch (released)", "batch main", marks=SLOW),
        pytest.param("batch main", "main (released)", marks=SLOW),
        pytest.param("batch main", "main batch (released)", marks=SLOW),
    ],
)
def test_of_two_that_share_a_name_one_places_and_the_other_then_fences_it(
    rig, webhook, source_of, before, after
):
    def start(profiles):
        names, released, _ = profiles.partition("(released)")
        source = source_of(ONE_LEASE) if released else None
        return rig.start(rig.serving(*names.split()), *NEVER_EXPIRING, "--listen=0", source=source)

    rig.allow_leases("batch", "main", "web")
    rig.node("n1")
    first = start(before)
    assert first.says(SCHEDULING)
    second = start(after)
    rig.until(lambda: second.get("/readyz")[0] == 200)
    await_renewals(rig, before.split()[0], 3)
    assert "took the lease" not in second.tail(100)

    hold_a_bind(rig, webhook, schedulerName="main")
    webhook.on_update["early"] = touches_only
    rig.urgent_pod(schedulerName="main")
    first.stop()
    assert rig.bound("urgent") == "n1"
    assert not webhook.deliver("early")


def test_two_with_different_names_both_place(rig):
    rig.allow_leases("batch", "main", "web")
    rig.node("n1")
    rig.start(rig.serving("batch", "web"))
    rig.start("--scheduler-name=main")
    for name in ("batch", "main", "web"):
        rig.pod(name, schedulerName=name)
    assert [rig.bound(name) for name in ("batch", "main", "web")] == ["n1"] * 3
    assert rig.holder("batch") == rig.holder("web") != rig.holder("main")


def test_a_leader_that_loses_one_lease_places_nothing_and_frees_the_others(rig):
    rig.allow_leases("batch", "main")
    rig.node("n1")
    replica = rig.start(rig.serving("batch", "main"), *NEVER_EXPIRING)
    assert replica.says(SCHEDULING)
    taken = {"spec": {"holderIdentity": "someone-else"}}
    rig.admin.patch("Lease", "main", taken, namespace="kube-system")
    rig.pod("job", schedulerName="batch")
    rig.until(lambda: rig.holder("batch") == "")
    assert rig.node_of("job") is None


def test_a_role_that_lacks_a_profiles_lease_is_told_the_rule_and_takes_no_lease(rig):
    rig.node("n1")
    rig.pod("web")
    replica = rig.start(rig.serving("refsched", "batch"), *NEVER_EXPIRING, "--listen=0")
    assert replica.says('"verbs": ["get", "update"], "resourceNames": ["batch"]}')
    assert (replica.get("/readyz")[0], rig.lease()) == (503, None)
    rig.allow_leases("refsched", "batch")
    assert rig.bound("web") == "n1"


def lead_and_leave(rig):
    elected = rig.start(*NEVER_EXPIRING)
    rig.until(rig.has_whole_list)
    elected.stop()


def hold_a_bind(rig, webhook, **spec):
    webhook.hold_bind("early")
    rig.pod("early", cpu="2", **spec)
    webhook.held("early")


def assert_is_fenced_by_the_next_leader(rig, webhook, source=None):
    rig.urgent_pod()
    webhook.on_update["early"] = touches_only
    rig.start(*NEVER_EXPIRING, source=source)
    assert rig.bound("urgent") == "n1"
    assert not webhook.deliver("early")


def touches_only(request):
    """Rejects the condition that says why a pod waits, which would fence it by chance."""
    written = request["object"]
    return None if written["status"].get("conditions") else written


@pytest.mark.parametrize("successor", ["current", pytest.param("released", marks=SLOW)])
def test_a_bind_of_an_unelected_run_between_two_elected_ones_is_fenced(
    rig, webhook, source_of, successor
):
    rig.node("n1")
    lead_and_leave(rig)
    unelected = rig.start(ALONE)
    hold_a_bind(rig, webhook)
    unelected.kill()
    source = source_of(ONE_LEASE) if successor == "released" else None
    assert_is_fenced_by_the_next_leader(rig, webhook, source)


@SLOW
def test_so_is_one_of_an_unelected_run_that_an_elected_one_overlapped(rig, webhook):
    rig.node("n1")
    unelected = rig.start(ALONE)
    assert unelected.says(SCHEDULING)
    lead_and_leave(rig)
    hold_a_bind(rig, webhook)
    unelected.kill()
    assert_is_fenced_by_the_next_leader(rig, webhook)


@SLOW
def test_so_is_one_for_a_profile_that_the_next_leader_lacks(rig, webhook):
    rig.node("n1")
    lead_and_leave(rig)
    unelected = rig.start(ALONE, rig.serving("batch", "refsched"))
    hold_a_bind(rig, webhook, schedulerName="batch")
    unelected.kill()
    assert_is_fenced_by_the_next_leader(rig, webhook)


def test_an_unelected_run_needs_no_access_to_a_lease_unless_an_elected_one_left_it(rig):
    rig.node("n1")
    rig.pod("web", schedulerName="mine")
    rig.admin.apply({"kind": "Lease", "metadata": {"name": "mine", "namespace": "kube-system"}})
    replica = rig.start(ALONE, "--scheduler-name=mine", "--listen=0")
    assert replica.says("an elected run left the lease kube-system/mine")
    assert (replica.get("/readyz")[0], rig.node_of("web")) == (503, None)
    rig.admin.delete("Lease", "mine", "kube-system")
    assert rig.bound("web") == "n1"
    assert rig.lease("mine") is None
    rig.until(lambda: replica.get("/readyz")[0] == 200)


def put_back(rig, copy):
    """Does what `kubectl replace` does with a saved Lease."""
    metadata = copy["metadata"] | {"resourceVersion": rig.lease()["metadata"]["resourceVersion"]}
    path = rig.admin.ref("Lease", "refsched", "kube-system").path()
    rig.admin.api.call("PUT", path, copy | {"metadata": metadata})


def test_a_lease_that_is_put_back_to_an_earlier_copy_is_not_trusted(rig, webhook):
    rig.node("n1")
    lead_and_leave(rig)
    copy = rig.lease()
    leader = rig.start(*NEVER_EXPIRING)
    hold_a_bind(rig, webhook)
    leader.kill()
    put_back(rig, copy)
    assert_is_fenced_by_the_next_leader(rig, webhook)


def test_a_paused_leader_whose_term_is_put_back_takes_over_anew(rig):
    rig.node("n1")
    first = rig.start(*NEVER_EXPIRING)
    rig.until(rig.has_whole_list)
    first.pause()
    copy = rig.lease()
    rig.admin.patch("Lease", "refsched", {"spec": {"holderIdentity": ""}}, namespace="kube-system")
    second = rig.start(*NEVER_EXPIRING)
    assert second.says(SCHEDULING)
    second.kill()
    put_back(rig, copy)
    first.resume()
    assert first.says("lost the lease")
    rig.pod("web")
    assert rig.bound("web") == "n1"
