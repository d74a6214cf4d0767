"""Waits that cannot end well are ended, and no others."""

import json

from schedcheck.history.records import Expectation, Trouble
from schedcheck.runner import narrator
from schedcheck.subjects.described import from_file
from tests.flawed.subject import subject_file
from tests.harness.runner.playing import Played


def toy(folder, **keys):
    (folder / "toy.yaml").write_text(json.dumps(json.loads(subject_file()) | keys))
    return from_file(folder / "toy.yaml", None)


def test_a_refused_write_that_a_pod_needs_ends_the_steps(cluster, tmp_path):
    groups = ["", "storage.k8s.io", "policy", "resource.k8s.io"]
    rules = [
        {"apiGroups": groups, "resources": ["*"], "verbs": ["get", "list", "watch", "create"]},
        {"apiGroups": [""], "resources": ["pods/status"], "verbs": ["*"]},
    ]
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "rules": rules}
    (tmp_path / "rbac.yaml").write_text(json.dumps(role | {"metadata": {"name": "toy"}}))
    steps = """
- nodes: node-1
- local-volumes: {node: node-1, size: 1Gi}
- pods: {name: db, claim: 1Gi}
- expect: {pods: db, state: bound}
"""
    played = Played(cluster, tmp_path, steps, subject=toy(tmp_path, rbac="rbac.yaml"))
    assert played.failed == {"rbac"}
    assert [trouble.reason for trouble in played.of(Trouble) if trouble.hopeless] == [
        "the steps were cut short, as persistentvolumes is being refused"
    ]


def test_only_a_pod_that_no_scheduler_could_bind_is_given_up(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(narrator, "FIRST_AFTER", 0.5)
    steps = """
- nodes: node-1
- reject: {verb: bind, name: barred, times: all}
- pods: barred
- await: fault
- latency: {verb: bind, name: slow, delay: 2}
- pods: slow
- expect: {pods: "*", state: bound, count: 1}
- expect: {pods: barred, state: bound}
"""
    played = Played(cluster, tmp_path, steps)
    assert [record.held for record in played.of(Expectation)] == [True]
    assert played.judgement.verdict == "inconclusive"
    assert played.judgement.inconclusive[0].endswith(
        "no scheduler can bind barred until this is healed:"
        " reject: {verb: bind, name: barred, times: all}"
    )
    line = next(line for line in played.said if "(line 9)" in line)
    assert "at expect: {pods: *, state: bound, count: 1} (line 9); the count is 0: barred" in line
    assert "; not yet healed: reject: {verb: bind, name: barred, times: all}, latency" in line


def test_a_bind_that_was_sent_before_the_fault_is_still_waited_for(cluster, tmp_path):
    steps = """
- nodes: node-1
- latency: {verb: bind, delay: 3}
- pods: web
- await: fault
- pause: leader
- expect: {pods: web, state: bound}
"""
    assert Played(cluster, tmp_path, steps).judgement.verdict == "pass"


def test_a_deleted_pod_is_not_waited_for(cluster, tmp_path):
    steps = """
- pods: web
- delete: {kind: Pod, name: web}
- expect: {pods: web, state: bound}
- expect: {pods: web, state: gone}
"""
    played = Played(cluster, tmp_path, steps)  # a wait that runs out would end the steps
    assert [record.held for record in played.of(Expectation)] == [False, True]
