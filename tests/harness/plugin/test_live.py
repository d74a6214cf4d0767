"""Tests that react, in one pytest project of a user's on one cluster."""

import re
import shlex
from pathlib import Path

import pytest

from schedcheck.history.file import read
from schedcheck.history.records import End, Step
from tests.harness.cli.commands import results, schedcheck
from tests.harness.plugin.test_plugin import pytest_in

DOCS = (Path(__file__).parents[3] / "docs/python.md").read_text()
DOCUMENTED = re.search(r"## Tests that react.*?```python\n(.*?)```", DOCS, re.S)[1]

OTHERS = """
import pytest
from kubernetes.client import CoreV1Api, SchedulingV1Api
from schedcheck.steps import *

def check_always_fails(history):
    return "judged"

def test_writes(schedcheck):
    with schedcheck.scenario(Pods(name="web", cpu=None)) as live:
        core = CoreV1Api(live.client)
        core.create_namespaced_config_map("default", {"metadata": {"generateName": "mine-"}})
        core.patch_namespace("default", {"metadata": {"labels": {"mine": "yes"}}})
        core.create_node({"metadata": {"name": "mine"}})
        with pytest.raises(RuntimeError, match="under way"):
            schedcheck.run(Settle())
    assert live.history
    with pytest.raises(RuntimeError, match="is over"):
        core.list_node()

def test_finds_them_undone_and_asserts(schedcheck):
    with schedcheck.scenario(checks=[check_always_fails]) as live:
        core = CoreV1Api(live.client)
        maps = core.list_namespaced_config_map("default").items
        left = [each for each in maps if each.metadata.generate_name] + core.list_node().items
        assert left or "mine" in core.read_namespace("default").metadata.labels, "all undone"

def test_raises(schedcheck):
    with schedcheck.scenario():
        {}["oops"]

def test_is_known(schedcheck):
    with schedcheck.scenario():
        assert False

def test_expects_in_vain(schedcheck):
    with schedcheck.scenario(Nodes(count=1)) as live:
        live.take(Pods(name="web"), Expect(pods="web", state="bound", nodes="x"))
        print("went" + " on")

def test_needs_more_later(schedcheck):
    with schedcheck.scenario() as live:
        live.take(Partition(extender="absent"))
        print("went" + " on")

def test_is_mistyped_later(schedcheck):
    with schedcheck.scenario() as live:
        live.take(Expect(pods="web", state="bonud"))

def test_does_nothing(schedcheck):
    with schedcheck.scenario():
        pass
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    (folder / "test_a.py").write_text(DOCUMENTED)
    (folder / "test_b.py").write_text(OTHERS)
    known = "known: [{scenario: test_b.test_is_known, check: expectation, reason: r}]"
    (folder / "known.yaml").write_text(known)
    flags = ["--schedcheck-backend=local", "--schedcheck-k8s=1.34", "--schedcheck-known=known.yaml"]
    done = pytest_in(folder, "-n", "1", "-rA", *flags)
    print(done.stdout, done.stderr)
    found = {name.partition(".test_")[2]: result for name, result in results(folder).items()}
    return done.stdout, found


def steps_of(result):
    return [record.text for record in read(result["history"]) if isinstance(record, Step)]


def test_each_way_out_of_the_block_gives_its_verdict(project):
    said, found = project
    assert "5 failed, 2 passed, 1 skipped, 1 xfailed" in said
    assert {name: result["verdict"] for name, result in found.items()} == {
        "the_next_pod_avoids_the_cordoned_node": "pass",
        "writes": "pass",
        "finds_them_undone_and_asserts": "fail",
        "raises": "inconclusive",
        "is_known": "fail",
        "expects_in_vain": "fail",
        "needs_more_later": "skipped",
        "is_mistyped_later": "inconclusive",
        "does_nothing": "inconclusive",
    }
    assert "went on" not in said
    assert "test_b.py:48: unknown state 'bonud'" in said
    assert "the subject has no extender absent" in said


def test_check_gives_each_history_the_verdict_of_the_run(project, tmp_path):
    found = project[1].values()
    done = schedcheck(tmp_path, "check", *(result["history"] for result in found))
    for result in found:
        assert f"{result['id']}: {result['verdict']}\n" in done.stdout
    assert done.returncode == 2


def test_the_documented_test_is_one_history(project):
    result = project[1]["the_next_pod_avoids_the_cordoned_node"]
    words = [text.partition(":")[0] for text in steps_of(result)]
    assert words == ["nodes", "pods", "expect", "cordon", "settle", "pods", "expect"]
    assert (result["steps"], result["needs"]) == (7, ["cordon"])


def test_writes_through_the_client_are_steps_and_are_undone(project):
    said, found = project
    assert steps_of(found["writes"])[2:] == [
        "client: patch namespaces default",
        "client: create nodes mine",
    ]
    assert "AssertionError: all undone" in said


def test_the_tests_own_error_stands_and_the_history_is_judged(project):
    said, found = project
    result = found["finds_them_undone_and_asserts"]
    assert {each["check"] for each in result["violations"]} == {"expectation", "always-fails"}
    assert isinstance(read(result["history"])[-1], End)
    assert "FAIL always-fails: judged" in said
    assert "KeyError: 'oops'" in said
    assert found["raises"]["reasons"] == ["the test raised KeyError at test_b.py:30: 'oops'"]


REPEATED = """
import pytest
from schedcheck.steps import *

ONE_POD = Nodes(count=1), Pods(name="web"), Expect(pods="web", state="bound")

@pytest.mark.parametrize("size", [7])
def test_block(schedcheck, size):
    with schedcheck.scenario() as live:
        live.take(*ONE_POD)

def test_run(schedcheck):
    schedcheck.run(*ONE_POD)
"""


def test_a_block_is_repeated_as_a_run_is(tmp_path):
    (tmp_path / "test_a.py").write_text(REPEATED)
    flags = ["--schedcheck-backend=local", "--schedcheck-k8s=1.34", "--schedcheck-repeat=2"]
    done = pytest_in(tmp_path, *flags)
    assert "4 passed" in done.stdout
    assert {name: shlex.split(r["again"])[1] for name, r in results(tmp_path).items()} == {
        "test_a.test_block[7]#1": "test_a.py::test_block[7]",
        "test_a.test_block[7]#2": "test_a.py::test_block[7]",
        "test_a.test_run#1": "test_a.py::test_run",
        "test_a.test_run#2": "test_a.py::test_run",
    }
