"""The runner's `settle` and the checks' windows rest on the same impairments."""

from typing import get_args

import pytest

from schedcheck.history.faults import FAULTS, FaultKind
from schedcheck.model.history import History
from schedcheck.model.staleness import Windows
from schedcheck.scenario.model import WORDS
from tests.harness.checks.histories import Run

CHANGED, GRACE, MARGIN = 1.0, 1.5, 0.5


def settled_at(run):
    history = History(run.records())
    moments = (n / 100 for n in range(int(100 * history.end), 3000))
    ended = next(t for t in moments if history.replay.has_seen(CHANGED, t, margin=MARGIN))
    return ended, Windows(history).decided("a1", ended)


@pytest.mark.parametrize(
    ("verb", "spans", "ends"),
    [
        ("list", [(1.1, 1.3), (1.4, 1.6)], 3),
        ("watch", [(1.1, 2.1)], 3),
        ("list", [(1.6, 2.6)], 4),
        ("list", [(0.5, 1.9)], 3.4),
        ("list", [(1.6, 1.9), (1.7, 2.1), (1.5, 2.2), (2.4, 2.8)], 4.1),
    ],
    ids=["quick", "a watch", "slow", "slow since before", "overlapping"],
)
def test_a_change_is_seen_later_by_the_time_that_requests_were_slow(verb, spans, ends):
    run = Run()
    for sent, answered in spans:
        run.at(answered).call(verb, "csinodes", sent=sent)
    ended, oldest_decision = settled_at(run)
    assert ended == pytest.approx(ends, abs=0.02)
    assert oldest_decision > CHANGED


def test_a_faulted_request_suspends_the_grace_however_quick_it_is():
    run = Run().fault(1, "reject").at(2.2).call("create", "events", sent=2, status=None, fault=1)
    assert settled_at(run)[0] == pytest.approx(CHANGED + GRACE + MARGIN + 0.2, abs=0.02)


def test_a_paused_leader_is_not_waited_for():
    assert settled_at(Run().at(0.5).process("a1", "paused"))[0] == pytest.approx(3, abs=0.02)


def test_every_kind_of_fault_has_a_behaviour_and_a_step():
    assert set(get_args(FaultKind)) == set(FAULTS) <= set(WORDS)


@pytest.mark.parametrize(("spent", "settled"), [(False, True), (True, False)])
def test_a_settle_does_not_wait_for_the_end_of_a_fault_that_fails_every_retry(spent, settled):
    run = Run().node("n1").pod("p")
    for t in (1, 2, 3, 4):
        run.at(t).fault(1, "reject", resource="pods/binding")
        run.bind("p", "n1", status=None, told=500, fault=1)
    replay = History((run.heal(1) if spent else run).records()).replay
    assert replay.has_seen(CHANGED, 4.1, margin=MARGIN) is settled
