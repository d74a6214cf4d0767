from schedcheck.model.replay import Replay
from schedcheck.runner.activity import Activity
from tests.harness.checks.device_histories import DeviceRun
from tests.harness.checks.histories import Run
from tests.harness.rules.device_objects import consumer, resource_claim, resource_slice


def followed(run):
    start, *records = run.records(end=False)
    replay = Replay(start)
    activity = Activity(replay)
    for record in records:
        activity.feed(record)
        replay.feed(record)
    return activity


def changed_at(run):
    return followed(run).changed_at


def allocated():
    run = DeviceRun(resource_claim("p"), resource_slice("n1", "d")).user("p")
    return run.at(1).allocate("p", "n1/d")


def test_reserving_a_claim_at_each_try_does_not_put_the_end_of_a_wait_off():
    run = allocated().at(2).status("p", reservedFor=None)
    assert changed_at(run.at(9).status("p", reservedFor=[consumer("p", run.uid("Pod", "p"))])) == 1


def test_freeing_a_claim_does_and_so_does_the_end_of_a_departed_pods_reservation():
    assert changed_at(allocated().at(2).status("p", allocation=None, reservedFor=None)) == 2
    gone = allocated().at(2).delete("Pod", "p")
    assert changed_at(gone.at(3).status("p", by=None, reservedFor=None)) == 3


def test_nominating_at_each_try_puts_it_off_only_until_it_repeats_itself():
    run = Run().node("n1").node("n2").pod("p")
    for t, node in enumerate(["n1", "", "n1", "", "n1"], 1):
        run.at(t).patch("Pod", "p", status={"nominatedNodeName": node})
    assert changed_at(run) == 2
    assert changed_at(run.at(6).patch("Pod", "p", status={"nominatedNodeName": "n2"})) == 6


def test_a_leader_that_exits_has_crashed_only_if_its_lease_was_safe():
    def crashed(run):
        return bool(followed(run.process("a1", "exited", code=2)).exited_as_leader)

    assert crashed(Run(elect=True).at(1))
    assert not crashed(Run(elect=True).at(2))
    assert not crashed(Run(elect=True).at(1).lead("a1", status=500))


def test_a_bind_that_admission_denies_is_no_missing_permission():
    def refusals(message):
        return followed(Run().pod("p").bind("p", "n1", status=403, message=message)).refusals

    assert refusals('User "u" cannot create resource "pods/binding"')
    assert not refusals("ValidatingAdmissionPolicy denied request")


def test_allocating_and_freeing_a_claim_at_each_try_does_not_put_it_off_for_ever():
    run = allocated()
    for t in (2, 4, 6):
        run.at(t).status("p", allocation=None, reservedFor=None).at(t + 1).allocate("p", "n1/d")
    assert changed_at(run) == 2
