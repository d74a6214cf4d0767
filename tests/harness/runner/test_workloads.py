"""A scenario that ends with a workload lasts until its controller has answered."""

import pytest

from schedcheck.history.records import Request
from tests.harness.runner.playing import Played

STEPS = """
  - nodes: node-1
  - apply:
      kind: Deployment
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: c}], %s}
"""


def test_the_pods_of_a_last_step_are_placed(cluster, tmp_path):
    played = Played(cluster, tmp_path, STEPS % "")
    assert played.judgement.verdict == "pass"
    assert any(request.resource == "pods/binding" for request in played.of(Request))


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ("schedulerName: default-scheduler", "has `schedulerName: default-scheduler`"),
        ("priorityClassName: gold", "no PriorityClass with name gold"),
    ],
)
def test_pods_that_never_reach_the_subject_prove_nothing(cluster, tmp_path, field, cause):
    (reason,) = Played(cluster, tmp_path, STEPS % field).judgement.inconclusive
    assert cause in reason


def test_an_expect_of_pods_that_could_not_be_created_is_no_mistake_in_the_file(cluster, tmp_path):
    expect = "  - expect: {pods: web-*, state: bound}"
    judgement = Played(cluster, tmp_path, STEPS % "priorityClassName: gold" + expect).judgement
    assert (judgement.verdict, judgement.bad_input) == ("inconclusive", False)
    assert "no PriorityClass with name gold" in judgement.inconclusive[0]
