import pytest

from schedcheck.history.records import Outcome, Write
from schedcheck.model.replay import Replay
from tests.harness.checks.histories import Run


def replayed(run):
    start, *records = run.records(end=False)
    replay = Replay(start)
    for record in records:
        replay.feed(record)
    return replay


def clear_since(run, now):
    replay = replayed(run)
    return None if replay.behind(now) else replay.clear_since


def test_the_cluster_follows_the_changes():
    cluster = replayed(Run().node("n1").pod("p").bind("p", "n1").delete("Node", "n1")).cluster
    assert (len(cluster.all("Node")), len(cluster.pods_on("n1"))) == (0, 1)


def test_the_leader_is_whoever_last_wrote_the_lease_successfully():
    run = Run(replicas=2).at(1).lead("b1", status=409)
    assert replayed(run).leader == "a1"
    assert replayed(run.at(2).lead("b1", told=None)).leader == "b1"
    assert replayed(run.at(3).lead("b1", release=True)).leader is None


def test_a_renewal_whose_reply_was_delayed_does_not_take_the_lease_back():
    run = Run(replicas=2).at(1)
    run.ask("update", "leases", "subject", namespace="kube-system", write=Write(holder="a1"))
    renewal = run.last
    run.at(5).lead("b1").at(6).record(Outcome, request=renewal, answered=1, status=200, told=200)
    assert replayed(run).leader == "b1"


def test_a_subject_is_behind_until_it_has_read_the_pods_or_its_time_is_up():
    run = Run(watches=["nodes"])
    assert (clear_since(run, 59), clear_since(run, 61)) == (None, 60)
    assert clear_since(run.at(3).call("list", "pods"), 3) == 3


@pytest.mark.parametrize("kind", ["partition", "latency", "hold", "restart-apiserver"])
def test_a_fault_in_force_excuses_until_it_is_healed(kind):
    run = Run().at(2).fault(1, kind)
    assert (replayed(run).faulted, clear_since(run, 1000)) == (True, None)
    assert (replayed(run.at(9).heal(1)).faulted, clear_since(run, 9)) == (False, 9)


def test_a_latency_aims_where_it_was_armed_and_not_at_the_first_request_it_caught():
    run = Run().fault(1, "latency", "armed").fault(1, "latency", resource="events")
    assert replayed(run).faulted


def test_only_the_leaders_pause_is_an_excuse():
    assert clear_since(Run(replicas=2).at(2).process("b1", "paused"), 5) == 0
    assert clear_since(Run(replicas=2).at(2).process("a1", "paused"), 5) is None


def test_a_revocation_excuses_only_once_it_bites_and_until_the_kind_is_back():
    run = Run().at(2).fault(1, "revoke", resource="csinodes")
    assert clear_since(run, 3) == 0
    run.at(3).call("list", "csinodes", status=403)
    assert clear_since(run, 1000) is None
    assert clear_since(run.at(9).heal(1), 20) is None
    assert clear_since(run.at(21).call("list", "csinodes"), 21) == 21


def test_a_revoked_write_excuses_until_the_grant_however_long_the_subject_backs_off():
    run = Run().fault(1, "revoke", resource="pods/binding").call("create", "bindings", status=403)
    assert (clear_since(run, 50), clear_since(run.at(50).heal(1), 50)) == (None, 50)


def test_a_list_that_found_the_apiserver_down_is_a_lost_kind():
    run = Run(watches=["pods"]).fault(1, "restart-apiserver").call("list", "nodes", status=None)
    assert clear_since(run.at(5).heal(1), 20) is None


def test_a_refusal_with_no_fault_is_no_excuse():
    assert clear_since(Run().at(3).call("list", "csinodes", status=403), 4) == 0


def test_every_watch_that_a_restart_closed_must_come_back():
    run = Run().at(2).fault(1, "restart-apiserver")
    run.stream("pods", "closed").stream("nodes", "closed").at(6).heal(1).at(7).watch("pods")
    assert clear_since(run, 8) is None
    assert clear_since(run.at(9).watch("nodes"), 9) == 9


def test_a_watch_that_ends_by_itself_is_no_excuse():
    assert clear_since(Run().at(5).stream("pods", "closed"), 6) == 0


def test_a_vacant_lease_is_an_excuse_only_until_the_recovery_deadline():
    run = Run(replicas=2).at(5).process("a1", "killed").at(6).start("a2")
    assert (clear_since(run, 64), clear_since(run, 66)) == (None, 65)


def test_a_crash_loop_does_not_excuse_for_ever():
    run = Run()
    for n in range(1, 6):
        run.at(n).process(f"a{n}", "exited").start(f"a{n + 1}", ())
    assert clear_since(run, 6) == 3
