"""Pods that end, SIGTERM and upgrades, on a real cluster."""

import json

import pytest

from schedcheck.history.records import Change, Process, Request
from schedcheck.report.timeline import Timeline
from schedcheck.subjects.described import from_file
from schedcheck.subjects.upgrade import upgraded_from
from tests.flawed.subject import subject_file
from tests.harness.runner.playing import Played
from tests.harness.subjects.deployed.test_playing import (
    BINDER,
    CONTROLLER,
    DECIDER,
    GATE,
    SCHEDULER,
    of_parts,
)


def toy(folder, name="toy", *options, **keys):
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps(json.loads(subject_file(*options)) | keys))
    return from_file(path, None)


def versions(played, pod):
    changes = (change for change in played.of(Change) if change.kind == "Pod")
    return [change for change in changes if change.object["metadata"]["name"].startswith(pod)]


def events(played):
    return [(record.process, record.event) for record in played.of(Process)]


def test_a_wait_outlasts_the_deadline_for_a_pod_that_is_about_to_end(cluster, tmp_path):
    steps = """
- nodes: node-1
- pods: {name: first, cpu: 60%, runs-for: 4, node: node-1}
- pods: {name: second, cpu: 60%}
- expect: {pods: second, state: running}
- pods: {name: third, cpu: 60%}
- delete: {kind: Pod, name: second, grace: 4}
- expect: {pods: second, state: terminating}
"""
    played = Played(cluster, tmp_path, steps, subject=toy(tmp_path, deadlines={"progress": 2}))
    assert played.judgement.verdict == "pass", played.judgement
    first = versions(played, "first")
    assert [change.object["status"]["phase"] for change in first[-2:]] == ["Running", "Succeeded"]
    assert first[-1].object["spec"]["restartPolicy"] == "Never"
    assert versions(played, "third")[-1].object["spec"]["nodeName"] == "node-1"


def test_a_job_replaces_a_pod_that_fails_and_an_unread_program_blames_nobody(cluster, tmp_path):
    steps = """
- nodes: node-1
- apply:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: flaky}
    spec:
      completions: 2
      completionMode: Indexed
      template:
        spec:
          restartPolicy: Never
          containers: [{name: c, image: busybox, command: [sh, -c, "echo no; exit 3"]}]
      podFailurePolicy:
        rules: [{action: Ignore, onExitCodes: {operator: In, values: [3]}}]
- apply:
    apiVersion: v1
    kind: Pod
    metadata: {name: train}
    spec: {restartPolicy: Never, containers: [{name: c, image: mine, command: [./train]}]}
- expect: {pods: train, state: running}
- expect: {pods: flaky-*, state: bound}
- expect: {pods: train, state: succeeded, within: 1}
"""
    played = Played(cluster, tmp_path, steps, subject=toy(tmp_path))
    assert played.judgement.violations == []
    assert "train has its node, and the rest is up to its" in played.judgement.inconclusive[0]
    assert "Failed" in {change.object["status"]["phase"] for change in versions(played, "flaky")}


def test_a_subject_that_ignores_sigterm_is_killed_after_the_grace_period(cluster, tmp_path):
    command = json.loads(subject_file())["command"]
    deaf = toy(tmp_path, command=["sh", "-c", 'trap "" TERM; exec "$@"', "sh", *command])
    steps = "- nodes: node-1\n- terminate: {grace: 500ms}\n- pods: web"
    played = Played(cluster, tmp_path, steps, subject=deaf)
    assert played.judgement.verdict == "pass", played.judgement
    assert events(played)[1:4] == [("a1", "terminating"), ("a1", "killed"), ("a2", "started")]
    assert "ignores-sigterm" in [note.rule for note in played.judgement.notes]


@pytest.mark.slow
def test_an_upgrade_goes_from_one_lease_to_another_and_the_leader_goes_last(cluster, tmp_path):
    command = json.loads(subject_file())["command"]
    old = toy(tmp_path, "old", command=[*command, "--lease=old"], lease="kube-system/old")
    steps = """
- nodes: node-1
- pods: before
- expect: {pods: before, state: bound}
- upgrade: true
- pods: after
- expect: {pods: after, state: bound}
"""
    subject = upgraded_from(old, toy(tmp_path, "new"))
    played = Played(cluster, tmp_path, steps, subject=subject, head="replicas: 2")
    assert played.judgement.verdict == "pass", played.judgement
    assert "changed-lease" in [note.rule for note in played.judgement.notes]
    binders = [request.process for request in played.of(Request) if request.is_bind]
    ended = [process for process, event in events(played) if event == "terminated"]
    assert len(ended) == 2
    assert binders[0] == ended[-1]
    assert binders[-1] not in ended


def test_an_upgrade_retires_replaces_and_adds_processes(cluster, tmp_path):
    old = of_parts(cluster, tmp_path, scheduler=SCHEDULER, controller=CONTROLLER, gate=GATE)
    new = of_parts(cluster, tmp_path, decider=DECIDER, binder=BINDER, gate=GATE)
    steps = """
- nodes: node-1
- upgrade: true
- pods: {name: web, labels: {go: "yes"}}
- expect: {pods: web, state: bound}
"""
    played = Played(cluster, tmp_path, steps, subject=upgraded_from(old, new))
    assert played.judgement.verdict == "pass", played.judgement
    started = {p.process: p.earlier for p in played.of(Process) if p.event == "started"}
    assert started == {
        **dict.fromkeys(["scheduler.a1", "controller.1", "gate.a1"], True),
        **dict.fromkeys(["decider.a1", "binder.a1", "gate.a2"], False),
    }
    assert {r.process for r in played.of(Request) if r.is_bind} == {"binder.a1"}
    assert versions(played, "web")[0].object["spec"]["schedulingGates"]
    assert {"scheduler.a", "binder.a"} <= Timeline(played.records, []).lanes.keys()


def test_the_old_roles_do_not_hide_what_the_new_ones_lack(cluster, tmp_path):
    old = of_parts(cluster, tmp_path, decider=DECIDER, binder=BINDER)
    mistaken = BINDER | {"account": "parts/controller"}
    new = of_parts(cluster, tmp_path, binder=mistaken, decider=DECIDER)
    steps = """
- nodes: node-1
- pods: before
- expect: {pods: before, state: bound}
- upgrade: true
- pods: after
"""
    played = Played(cluster, tmp_path, steps, subject=upgraded_from(old, new))
    (violation,) = played.judgement.violations
    assert violation.message == "create on pods/binding is missing for the account parts/controller"
    assert violation.evidence[0].actor.startswith("binder.a (binder.a2, ")
