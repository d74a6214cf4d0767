import pytest

from schedcheck.history.records import Gangs
from tests.harness.checks.histories import HOSTNAME, Run
from tests.harness.checks.test_no_harm import Meddler

MARKS = Gangs(name="gang", size="size")
GROUPS = Gangs(name="gang", group={"apiVersion": "x/v1", "kind": "G", "spec": {"min": "{size}"}})


def gang(run, name, count, size, cpu="5", **spec):
    for number in range(1, count + 1):
        run.pod(f"{name}{number}", cpu, {"gang": name, "size": str(size)}, **spec)
    return run


def nodes(count, gangs=MARKS):
    run = Run(gangs=gangs)
    for number in range(1, count + 1):
        run.node(f"n{number}")
    return run.at(5)


def rules(findings):
    return [each.rule for each in findings if each.check == "all-or-nothing"]


def test_a_gang_that_fits_is_bound_one_by_one():
    run = gang(nodes(3), "a", 3, 3).bind("a1", "n1").bind("a2", "n2").bind("a3", "n3")
    assert (run.broken(), run.noted()) == ([], [])


@pytest.mark.parametrize(("count", "room", "rule"), [(2, 3, "too-few"), (3, 2, "no-room")])
def test_no_member_is_bound_while_the_gang_is_short_or_too_big(count, room, rule):
    run = gang(nodes(room), "a", count, 3).bind("a1", "n1").bind("a2", "n2")
    assert run.broken() == ["all-or-nothing"]
    assert rules(run.judge().violations) == [rule]


def test_a_subject_that_declares_no_gangs_is_not_held_to_them():
    assert gang(nodes(3, gangs=None), "a", 1, 3).bind("a1", "n1").broken() == []


def test_members_that_come_later_do_not_excuse_an_early_bind():
    run = gang(nodes(2), "a", 1, 2).bind("a1", "n1")
    run.at(6).pod("a2", "5", {"gang": "a", "size": "2"}).bind("a2", "n2")
    assert run.broken() == ["all-or-nothing"]


@pytest.mark.parametrize(
    ("lifter", "room", "broken"),
    [("subject", 2, []), ("subject", 1, ["no-room"]), ("user", 2, ["no-room"])],
)
def test_a_gate_that_the_subject_is_about_to_lift_holds_no_member_back(lifter, room, broken):
    run = Meddler(gangs=MARKS, harmless=("gates",))
    for number in range(room):
        run.node(f"n{number}")
    gang(run.at(5), "a", 2, 2, schedulingGates=[{"name": "quota"}]).at(10)
    run.writes("Pod", "a1", spec={"schedulingGates": []}).bind("a1", "n0")
    lift = run.writes if lifter == "subject" else run.patch
    lift("Pod", "a2", spec={"schedulingGates": []})
    assert rules(run.judge().violations) == broken


def test_only_the_minimum_has_to_fit():
    assert gang(nodes(2), "a", 3, 2).bind("a1", "n1").bind("a2", "n2").at(30).broken() == []


def test_any_arrangement_will_do_though_the_first_that_is_tried_fails():
    run = nodes(0).node("n1", "6").node("n2", "4").at(10)
    for name, cpu in (("small", "3"), ("large", "6")):
        run.pod(name, cpu, {"gang": "a", "size": "2"})
    assert run.bind("small", "n2").bind("large", "n1").broken() == []


def test_members_that_each_fit_alone_may_not_fit_together():
    run = nodes(1)
    for name, cpu in (("small", "3"), ("large", "6")):
        run.pod(name, cpu, {"gang": "a", "size": "2"})
    assert run.bind("small", "n1").broken() == ["all-or-nothing"]


def test_members_that_repel_each_other_need_a_node_each():
    term = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"gang": "a"}}}
    apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    run = gang(nodes(2), "a", 3, 3, "1", affinity=apart)
    assert run.bind("a1", "n1").broken() == ["all-or-nothing"]


@pytest.mark.parametrize(("bound", "broken"), [(5.5, []), (9, ["all-or-nothing"])])
def test_room_that_went_within_the_grace_may_have_been_counted_on(bound, broken):
    run = gang(nodes(2), "a", 2, 2).at(5.2).cordon("n2").at(bound).bind("a1", "n1")
    assert run.at(30).broken() == broken


def test_a_size_is_read_from_the_gangs_group_and_none_is_owed_without_that():
    def run(size):
        made = nodes(2, GROUPS)
        made = made.put("G", "a", "default", spec={"min": size}) if size else made
        return made.pod("a1", "5", {"gang": "a"}).pod("a2", "5", {"gang": "a"})

    assert run(3).bind("a1", "n1").broken() == ["all-or-nothing"]
    assert run(2).bind("a1", "n1").bind("a2", "n2").broken() == []
    assert [run(size).at(30).broken() for size in (None, 3, 2)] == [[], [], ["progress"]]


def contended():
    return gang(gang(nodes(3), "a", 2, 2), "b", 2, 2)


def test_of_two_gangs_with_room_for_one_the_other_waits():
    assert contended().bind("a1", "n1").bind("a2", "n2").at(30).broken() == []
    assert contended().at(30).broken() == ["progress"]


def test_room_that_a_gang_has_begun_to_take_is_not_given_away():
    run = contended().bind("a1", "n1").bind("b1", "n2").bind("b2", "n3")
    assert rules(run.at(30).judge().violations) == ["room-given-away"]


def test_a_gang_that_a_fault_left_partly_bound_with_no_room_is_a_note():
    run = contended().bind("a1", "n1").fault(1, "reject", resource="pods/binding").heal(1)
    run.bind("b1", "n2").bind("b2", "n3").at(30)
    assert (run.broken(), rules(run.judge().notes)) == ([], ["partly-bound"])


def test_a_gang_that_a_fault_left_partly_bound_is_completed_if_it_fits():
    def run():
        begun = gang(nodes(2), "a", 2, 2).bind("a1", "n1")
        return begun.fault(1, "reject", resource="pods/binding").heal(1)

    assert rules(run().at(30).judge().violations) == ["not-completed"]
    assert run().at(9).bind("a2", "n2").at(30).broken() == []


def test_a_complete_gang_may_lose_members():
    run = gang(nodes(2), "a", 3, 2).bind("a1", "n1").bind("a2", "n2")
    run.at(6).cordon("n2").delete("Pod", "a2").at(30)
    assert (run.broken(), rules(run.judge().notes)) == ([], [])


def test_a_pod_in_a_gang_of_its_own_is_owed_its_preemption():
    run = nodes(1).pod("low", "5", nodeName="n1")
    assert gang(run, "a", 1, 1, priority=9).at(30).broken() == ["progress"]


def test_evictions_for_a_whole_gang_are_not_blamed():
    run = nodes(2).pod("low1", "5", nodeName="n1").pod("low2", "5", nodeName="n2")
    gang(run, "a", 2, 2, priority=9).at(8).evict("low1").delete("Pod", "low1")
    assert run.at(11).evict("low2").broken() == []


def test_members_that_need_the_same_last_volume_are_not_owed_their_binds():
    run = nodes(1).storage_class().volume("pv", "n1")
    for name in ("a1", "a2"):
        run.claim(name).pod(name, "1", {"gang": "a", "size": "2"}, claim=name)
    assert run.at(30).broken() == []


def test_a_large_gang_whose_members_all_differ_is_still_judged():
    run = nodes(29)
    for number in range(30):
        run.pod(f"a{number}", "5", {"gang": "a", "size": "30", "index": str(number)})
    assert run.bind("a0", "n1").broken() == ["all-or-nothing"]


def test_a_gang_of_unequal_members_is_owed_its_binds_if_the_largest_goes_first():
    run = nodes(0).node("n1", "6").node("n2", "4")
    for name, cpu in (("small", "3"), ("large", "6")):
        run.pod(name, cpu, {"gang": "a", "size": "2"})
    assert run.at(30).broken() == ["progress"]
