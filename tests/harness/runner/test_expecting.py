import pytest

from schedcheck.errors import InputError
from schedcheck.history.records import Expectation, Fault, Outcome, Request
from schedcheck.scenario.load import load
from tests.harness.runner.playing import Played


def test_fields_gates_and_another_s_bind(cluster, tmp_path):
    steps = """
- nodes: {names: node-1, cpu: 1, unschedulable: true}
- pods: {name: held, spec: {schedulingGates: [{name: example.com/quota}]}}
- pods: {name: web, count: 2, cpu: 1}
- expect: {pods: held, state: gated}
- expect: {pods: web-1, fields: {status.conditions: [{reason: Unschedulable}]}}
- expect: {pods: web-1, state: gated}
- bind: {pod: web-1, node: node-1}
- apply: {apiVersion: v1, kind: Binding, metadata: {name: web-2}, target: {name: node-1}}
- expect: {pods: web-*, state: bound, nodes: node-1}
- expect: {kind: Node, name: "*", fields: spec.unschedulable, count: 1}
- expect: {kind: ConfigMap, name: none, state: gone}
- expect: {kind: Node, name: node-1, fields: {status: {allocatable: {cpu: 2}}}, within: 0.1}
"""
    played = Played(cluster, tmp_path, steps)
    assert played.failed == {"expectation"}
    expectations = played.of(Expectation)
    assert len(expectations) == 7
    assert [(record.line, record.message) for record in expectations if not record.held] == [
        (8, "web-1 is pending"),
        (14, 'node-1 has status.allocatable.cpu: "1"'),
    ]


def test_a_bind_that_comes_after_the_subject_s_is_inconclusive(cluster, tmp_path):
    steps = """
- nodes: node-1
- hang-reply: {verb: bind, fields: {target.name: node-1}, duration: 1}
- pods: web
- expect: {pods: web, state: bound}
- settle: true
- bind: {pod: web, node: node-1}
"""
    played = Played(cluster, tmp_path, steps)
    assert played.judgement.verdict == "inconclusive"
    assert "web was on node-1 before the step could bind it" in played.judgement.inconclusive[0]
    (bind,) = (request for request in played.of(Request) if request.is_bind)
    (outcome,) = (outcome for outcome in played.of(Outcome) if outcome.request == bind.id)
    assert (outcome.status, outcome.told) == (201, None)
    assert outcome.t - outcome.answered >= 1
    assert [fault.phase for fault in played.of(Fault)] == ["armed", "fired", "healed"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("expect: {pods: web}", "the key 'state' is missing"),
        ("expect: {state: bound}", "either `pods`, or a `kind`"),
        ("expect: {kind: Job}", "the key 'name' is missing"),
        ("expect: {kind: Job, name: j, state: bound}", "go with `pods`"),
        ("expect: {pods: web, fields: {}}", "fields"),
        ("bind: {pod: wbe, node: n}", "no earlier step makes a pod 'wbe'"),
        ("hold: {verb: list, fields: spec}", "a create, an update or a patch"),
    ],
)
def test_mistakes_are_found_before_any_cluster_starts(tmp_path, step, message):
    (tmp_path / "s.yaml").write_text(f"about: A.\nsteps:\n- pods: web\n- {step}")
    with pytest.raises(InputError, match=rf"s\.yaml:4: .*{message}"):
        load(tmp_path / "s.yaml")
