"""Someone other than the subject binds one of its pods."""

from schedcheck.history.records import Write
from tests.harness.checks.histories import Run


def bound_by_another():
    run = Run().node("n1", cpu="1").node("n2").at(1).pod("taken", "1")
    return run.at(2).patch("Pod", "taken", spec={"nodeName": "n1"})


def test_the_subject_is_not_blamed_though_it_had_asked_for_the_same_illegal_node():
    run = Run().node("n1").cordon("n1").at(5).pod("p").fault(1, "hold", verb="bind")
    run.ask("create", "pods/binding", "p", write=Write(node="n1"))
    held = run.last
    run.at(6).patch("Pod", "p", spec={"nodeName": "n1"})
    assert run.at(7).heal(1).answer(held, 409, fault=1).at(30).broken() == []


def test_it_may_miss_that_bind_for_a_grace_and_no_longer():
    assert bound_by_another().at(3).pod("p", "1").bind("p", "n1").broken() == []
    assert bound_by_another().at(5).pod("p", "1").bind("p", "n1").broken() == ["no-overcommit"]
