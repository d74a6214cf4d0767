"""What the summary says of subjects that really ran."""

import json
import sys

from schedcheck.report import terminal
from schedcheck.report.explanations import explained
from schedcheck.subjects.described import from_file
from tests.harness.processes.test_crashes import GOROUTINE, sample
from tests.harness.report.outcomes import passed
from tests.harness.runner.playing import Played

STEPS = """
  - nodes: node-1
  - pods: web
  - expect: {pods: web, state: bound}
"""
UNTIL_THE_POD_COMES = """
import os, sys, time
from kubernetes import client, config
config.load_kube_config()
api = client.CoreV1Api()
while not api.list_namespaced_pod("default").items:
    time.sleep(0.1)
"""
CRASHES_ONCE = """
if os.path.exists("dump"):
    print(open("dump").read())
    os.remove("dump")
    sys.exit(2)
"""
BINDS = """
binding = {"metadata": {"name": "web"}, "target": {"name": "node-1"}}
api.create_namespaced_binding("default", binding, _preload_content=False)
time.sleep(600)
"""


def summary(cluster, folder, program, **deadlines):
    (folder / "mine.py").write_text(UNTIL_THE_POD_COMES + program)
    subject = {"command": [sys.executable, "mine.py"], "deadlines": deadlines}
    (folder / "subject.yaml").write_text(json.dumps(subject))
    played = Played(cluster, folder, STEPS, subject=from_file(folder / "subject.yaml", None))
    result = explained(passed("a").with_judgement(played.judgement), played.records)
    return "\n".join(terminal.summary_of_causes([result]))


def test_a_run_lasts_long_enough_to_see_that_an_overdue_pod_was_only_late(cluster, tmp_path):
    text = summary(cluster, tmp_path, "time.sleep(4.5)" + BINDS, progress=3)
    assert "`deadlines: {progress: " in text


def test_a_panic_is_found_before_a_long_dump_of_goroutines(cluster, tmp_path):
    (tmp_path / "dump").write_text(sample("go-nil") + GOROUTINE * 5000)
    text = summary(cluster, tmp_path, CRASHES_ONCE + BINDS)
    assert "panic: runtime error: invalid memory address" in text
    assert "main.pick at example.com/sched/main.go:7" in text
