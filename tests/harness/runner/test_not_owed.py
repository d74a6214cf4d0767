import pytest

from schedcheck.model.history import History
from schedcheck.runner.not_owed import why_not_owed
from schedcheck.scenario.steps import Expect
from tests.harness.checks.histories import Run
from tests.harness.runner.playing import Played

NODE_DELETED = """
- nodes: node-1
- pods: {name: web, node: node-1}
- delete: {kind: Node, name: node-1}
- expect: {pods: web, state: gone, within: 100ms}
"""
NO_AUTOSCALER = """
- nodes: node-1
- pods: {name: web, node: node-1}
- expect: {pods: web*, state: bound, count: 2, within: 100ms}
"""
NO_SUCH_SCHEDULER = """
- pods: {name: web, spec: {schedulerName: another}}
- expect: {pods: web, state: bound, within: 100ms}
"""


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        (NODE_DELETED, "pod collector"),
        (NO_AUTOSCALER, "only 1 such pods were made"),
        (NO_SUCH_SCHEDULER, "waits for another"),
    ],
    ids=["node-deleted", "no-autoscaler", "no-such-scheduler"],
)
def test_what_a_controller_owes_is_not_blamed_on_the_subject(cluster, tmp_path, steps, reason):
    played = Played(cluster, tmp_path, steps)
    assert played.failed == set()
    assert reason in played.judgement.inconclusive[0]


def test_a_pod_that_waits_behind_one_that_never_ends_is_not_blamed_on_the_subject():
    run = Run().node("n1").pod("waiting").pod("running", nodeName="n1")
    history = History(run.records())
    cluster = history.cursor().seek(len(history.timeline.edits))
    pods = [cluster.get("Pod", name, "default") for name in ("waiting", "running")]
    expect = Expect(pods="*", state="succeeded")
    assert why_not_owed(expect, pods, 2, cluster, "subject").startswith("running has its node")
    assert why_not_owed(expect, pods[:1], 2, cluster, "subject") is None
