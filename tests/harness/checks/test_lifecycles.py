"""SIGTERM, a released lease and a pod that ends excuse what they explain, and no more."""

import pytest

from schedcheck.history.records import Earlier, Write
from tests.harness.checks.histories import Run

SPLIT = ["single-leader"]


def terminating(grace=30, **options):
    run = Run(**options).node("n1").at(5).fault(1, "terminate", replica="a")
    return run.process("a1", "terminating", grace=grace)


@pytest.mark.parametrize("code", [0, 1, -15])
def test_an_exit_after_sigterm_is_no_crash(code):
    run = terminating().at(6).process("a1", "terminated", code=code).start("a2")
    assert (run.broken(), run.noted()) == ([], [])


def test_the_exit_of_the_next_process_is_a_crash():
    run = terminating().at(6).process("a1", "terminated", code=0).start("a2")
    assert run.at(6.5).process("a2", "exited", code=2).broken() == ["stays-alive"]


def test_ignoring_sigterm_is_a_note():
    judgement = terminating().at(35.1).process("a1", "killed", code=-9).start("a2").judge()
    assert [note.message for note in judgement.notes] == [
        "replica a was still running 30s after SIGTERM, and was killed"
    ]
    assert judgement.violations == []


def test_a_kill_within_the_grace_period_is_no_note():
    assert terminating().at(8).process("a1", "killed", code=-9).start("a2").noted() == []


@pytest.mark.parametrize(("bound_at", "broken"), [(36, []), (38, ["progress"])])
def test_a_pod_may_wait_while_the_scheduler_drains(bound_at, broken):
    run = terminating().pod("p").at(25).process("a1", "terminated", code=0).start("a2")
    assert run.at(bound_at).bind("p", "n1", by="a2").broken() == broken


def test_a_draining_follower_excuses_no_wait():
    run = Run(replicas=2).node("n1").at(5).fault(1, "terminate", replica="b")
    run.process("b1", "terminating", grace=30).pod("p")
    assert run.at(20).bind("p", "n1").broken() == ["progress"]


def test_a_draining_process_excuses_no_wait_of_its_successor():
    run = terminating(replicas=2).lead("a1", release=True).at(6).lead("b1").pod("p")
    assert run.at(20).bind("p", "n1", by="b1").broken() == ["progress"]


def test_a_draining_process_is_held_to_the_rules():
    run = terminating().cordon("n1").at(9).pod("p").bind("p", "n1")
    assert run.broken() == ["legal-placement"]


def test_a_draining_leader_may_place_pods_while_it_holds_the_lease():
    run = terminating(replicas=2).at(7).lead("a1").at(8).pod("p").bind("p", "n1")
    assert run.lead("a1", release=True).at(9).lead("b1").broken() == []


@pytest.mark.parametrize(("bound_at", "broken"), [(6.1, []), (7.8, SPLIT)])
def test_a_bind_may_be_in_flight_at_a_release_but_not_decided_after_it(bound_at, broken):
    run = terminating(replicas=2).pod("p").at(5.9).lead("a1").at(6).lead("a1", release=True)
    assert run.at(bound_at).bind("p", "n1").broken() == broken


def test_a_bind_in_flight_at_a_release_must_not_land_after_the_successors_first():
    run = terminating(replicas=2).pod("p").pod("q").lead("a1", release=True)
    run.at(5.1).lead("b1").bind("q", "n1", by="b1")
    assert run.at(5.2).bind("p", "n1", sent=4.9).broken() == SPLIT


def full():
    return Run().node("n1", cpu="1").pod("old", "1", nodeName="n1").pod("new", "1").at(5)


@pytest.mark.parametrize(("bound_at", "broken"), [(5.1, []), (18, ["progress"])])
def test_the_room_of_a_finished_pod_is_free_and_owed(bound_at, broken):
    run = full().patch("Pod", "old", status={"phase": "Succeeded"})
    assert run.at(bound_at).bind("new", "n1").broken() == broken


def test_the_room_of_a_stopping_pod_is_neither():
    assert full().terminate("old").at(30).delete("Pod", "old").bind("new", "n1").broken() == []
    assert full().terminate("old").at(6).bind("new", "n1").broken() == ["no-overcommit"]


def upgrading(lease):
    """a1 is of the old subject, and leads under `lease`. b2 is of the new one."""
    earlier = Earlier(subject="old", lease=f"kube-system/{lease}")
    run = Run(replicas=0, elect=True, leader=None, upgrade_from=earlier).node("n1")
    run.process("a1", "started", earlier=True).watch("pods")
    where = {"namespace": "kube-system", "write": Write(holder="a1")}
    run.call("update", "leases", lease, **where).at(5).fault(1, "upgrade").start("b2")
    return run.pod("p").pod("q")


def test_an_old_leader_must_not_write_once_the_new_one_has_under_another_lease():
    run = upgrading("other").lead("b2").at(6).bind("p", "n1", by="b2").at(7).bind("q", "n1")
    (violation,) = run.judge().violations
    assert violation.message == (
        "replica a (a1, old) bound q to n1 under kube-system/other,"
        " when replica b (b2, subject) had begun to place pods under kube-system/subject"
    )


def test_a_changed_lease_is_only_a_note_if_the_old_leader_wrote_first():
    run = upgrading("other").lead("b2").at(6).bind("q", "n1").at(7).bind("p", "n1", by="b2")
    assert (run.broken(), run.noted()) == ([], SPLIT)


def test_both_subjects_contend_for_a_lease_of_one_name():
    run = upgrading("subject").at(6).bind("q", "n1")
    assert (run.broken(), run.noted()) == ([], [])
    assert run.at(7).bind("p", "n1", by="b2").at(10).broken() == SPLIT


@pytest.mark.parametrize(("bound_at", "broken"), [(17, []), (19, ["progress"])])
def test_after_the_rollout_the_new_leader_owes_progress(bound_at, broken):
    run = upgrading("other").bind("q", "n1").lead("b2").process("a1", "terminating", grace=30)
    run.at(6).process("a1", "terminated", code=0).heal(1)
    assert run.at(bound_at).bind("p", "n1", by="b2").broken() == broken
