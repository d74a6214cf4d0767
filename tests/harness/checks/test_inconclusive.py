"""Histories with no violation that are still no pass."""

import msgspec
import pytest

from schedcheck.checks import judge
from schedcheck.history.records import Expectation, Step, Trouble
from tests.harness.checks.histories import Run

NO_CLASS = 'Error creating: pods "web-" is forbidden: no PriorityClass with name gold was found'


class Scenario(Run):
    """Its steps begin at 1s, with a node."""

    def begin(self):
        return self.at(1).record(Step, text="nodes: n1").node("n1")

    def own(self):
        return self.pod("own").bind("own", "n1")

    def replica(self, name, scheduler, namespace="default", owner="web"):
        meta = {"name": name, "namespace": namespace, "uid": name}
        meta["ownerReferences"] = [{"kind": "ReplicaSet", "name": owner, "uid": owner}]
        spec = {"schedulerName": scheduler, "containers": [{"name": "c"}]}
        return self._change("Pod", "added", {"metadata": meta, "spec": spec})

    def failed_create(self):
        about = {"kind": "ReplicaSet", "namespace": "default", "name": "web", "uid": "web"}
        parts = {"reason": "FailedCreate", "message": NO_CLASS, "involvedObject": about}
        return self.put("Event", "web.1", "default", **parts)

    def expected(self, *waiting):
        keys = tuple(f"default/{name}" for name in waiting)
        return self.record(Expectation, text="expect", held=True, left_waiting=keys)


def begun():
    return Scenario().begin()


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        (begun(), "nothing to place: the scenario made no pod"),
        (begun().pod("p", nodeName="n1").expected(), "every pod was made on a node (p)"),
        (begun().replica("web-1", "default-scheduler"), "`schedulerName: default-scheduler`"),
        (begun().replica("web-1", "default-scheduler").expected("web-1"), "nothing to place"),
        (begun().replica("web-1", "volcano"), "--scheduler-name volcano"),
        (begun().pod("p", schedulerName="volcano"), "--scheduler-name volcano"),
        (begun().failed_create(), f"ReplicaSet web could not create its pods: {NO_CLASS}"),
        (begun().own().failed_create(), "no PriorityClass with name gold"),
        (begun().own().replica("web-1", "default-scheduler").expected(), "every pod: pod web-1"),
        (begun().own().replica("web-1", "volcano"), "every pod: pod web-1"),
        (begun().own().pod("p", schedulerName="default-scheduler"), "the schedulerName subject"),
        (Scenario().replica("dns", "default-scheduler", "kube-system").begin(), "made no pod"),
    ],
)
def test_pods_that_never_reach_the_subject_are_inconclusive_with_the_cause(run, cause):
    judgement = run.judge()
    (reason,) = judgement.inconclusive
    assert (judgement.verdict, judgement.fault_missed) == ("inconclusive", False)
    assert cause in reason


@pytest.mark.parametrize(
    "run",
    [
        begun().pod("fits-nowhere", cpu="100"),
        begun().pod("gated", schedulingGates=[{"name": "g"}]),
        begun().pod("theirs", schedulerName="volcano").expected("theirs"),
        begun().pod("theirs", schedulerName="default-scheduler").expected("theirs"),
        begun().own().pod("theirs", schedulerName="volcano"),
        begun().own().replica("web-1", "default-scheduler").expected("web-1"),
        begun().own().replica("web-1", "volcano").record(Expectation, text="older", held=True),
        begun().failed_create().replica("web-1", "subject").bind("web-1", "n1"),
        Scenario().failed_create().begin().own(),
        begun().own().replica("dns", "default-scheduler", "kube-system"),
        Scenario()
        .replica("old", "default-scheduler", "storage")
        .begin()
        .own()
        .replica("new", "default-scheduler", "storage"),
    ],
)
def test_a_subject_that_rightly_leaves_a_pod_alone_passes(run):
    judgement = run.judge()
    assert (judgement.verdict, judgement.inconclusive) == ("pass", [])


def test_steps_that_ended_before_the_first_pod_are_only_a_missed_fault():
    run = begun().fault(1, "hold", "armed").record(Trouble, reason="ended early", early=True)
    assert run.judge().fault_missed


@pytest.mark.parametrize("flag", ["ruled_out", "skipped"])
def test_a_scenario_that_does_not_suit_the_subject_is_skipped_unless_more_went_wrong(flag):
    def ended():
        return begun().fault(1, "hold", "armed").record(Trouble, reason="why", **{flag: True})

    assert (ended().judge().verdict, ended().judge().skips) == ("skipped", ["why"])
    assert ended().record(Trouble, reason="the link broke").judge().verdict == "inconclusive"
    assert ended().judge(end=False).verdict == "inconclusive"
    assert ended().cordon("n1").at(9).own().judge().verdict == "fail"


def test_the_first_pod_is_never_skipped():
    start, *rest = begun().record(Trouble, reason="why", ruled_out=True).records()
    start = msgspec.structs.replace(start, scenario="first-pod")
    assert judge([start, *rest]).verdict == "inconclusive"


def test_bad_input_is_its_own_reason():
    judgement = begun().record(Trouble, reason="a.yaml:3: no", bad_input=True).judge(end=False)
    assert (judgement.inconclusive, judgement.bad_input) == (["a.yaml:3: no"], True)
