"""A subject may watch a kind only once it needs it, so its first plain pod proves nothing."""

import pytest

from schedcheck.documents import Where
from schedcheck.scenario.load import from_document
from schedcheck.session.skips import unwatched
from tests.harness.checks.histories import Run

CLAIMS = "resourceclaims"


def placed():
    return Run().node("n1").pod("web").bind("web", "n1").at(5)


def armed(run, resource=CLAIMS, kind="stall-watch", number=1):
    return run.fault(number, kind, "armed", resource=resource)


@pytest.mark.parametrize(("resource", "is_skipped"), [(CLAIMS, False), ("nodes", True)])
def test_only_pods_and_nodes_are_known_from_the_first_pod(resource, is_skipped, tmp_path):
    document = {"about": "A gap.", "steps": [{"stall-watch": resource}]}
    (scenario,) = from_document(document, Where(tmp_path), name="gap")
    assert bool(unwatched(scenario, {"pods"})) is is_skipped


def test_a_fault_that_found_no_watch_of_its_kind_skips_the_scenario():
    judgement = armed(placed()).judge()
    assert (judgement.verdict, judgement.skips) == (
        "skipped",
        [f"the subject does not watch {CLAIMS}"],
    )


def test_a_fault_that_missed_a_watch_is_inconclusive():
    run = placed()
    run.watch(CLAIMS)
    assert armed(run.at(6)).judge().verdict == "inconclusive"


def test_another_fault_that_never_fired_is_still_inconclusive():
    assert armed(armed(placed()), kind="reject", number=2).judge().verdict == "inconclusive"


def test_a_violation_is_not_skipped():
    run = Run().node("n1").cordon("n1").at(5).pod("web").bind("web", "n1")
    assert armed(run).judge().verdict == "fail"
