"""The plugin, in pytest projects of a user's."""

import subprocess
import sys

from tests.harness.cli.commands import ONE_POD, results

UNRELATED = """
import sys

def test_nothing_heavy_is_loaded():
    ours = {name for name in sys.modules if name.startswith(("schedcheck.", "refsched"))}
    assert ours == {"schedcheck.plugin", "schedcheck.options", "schedcheck.errors"}
"""

IN_PYTHON = """
from schedcheck import Runner
from schedcheck.history.records import Request
from schedcheck.steps import Apply, Expect, LoseReply, Nodes, Pods

STEPS = [Nodes(names="node-1"), Pods(name="web", cpu=None), Expect(pods="web", state="bound")]

def check_never_binds(history):
    return ["it bound" for r in history if isinstance(r, Request) and r.resource == "pods/binding"]

def test_passes(schedcheck: Runner):
    space = Apply(manifests={"kind": "Namespace", "metadata": {"name": "shop"}})
    history = schedcheck.run(space, LoseReply(verb="bind"), *STEPS)
    assert check_never_binds(history)

def test_fails(schedcheck: Runner):
    schedcheck.run(*STEPS, checks=[check_never_binds])

def test_is_mistyped(schedcheck: Runner):
    schedcheck.run(Pods(name="web"), Expect(pods="web", state="bonud"))
"""


def pytest_in(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_an_unrelated_project_is_left_alone(tmp_path):
    (tmp_path / "test_mine.py").write_text(UNRELATED)
    (tmp_path / "scenario.yaml").write_text(ONE_POD)
    (tmp_path / "conftest.py").write_text(
        "def pytest_addoption(parser):\n    parser.addoption('--backend')\n"
    )
    done = pytest_in(tmp_path, "--backend=mine")
    assert "collected 1 item" in done.stdout
    assert done.returncode == 0
    assert not (tmp_path / "out").exists()


def test_files_and_the_fixture_are_selected_judged_and_reported_alike(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nschedcheck_paths = mine\n")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "wrong.yaml").write_text(ONE_POD.replace("bound}", "bound, nodes: x}"))
    (tmp_path / "mine" / "slow.yaml").write_text(ONE_POD + "tags: [slow]\n")
    (tmp_path / "known.yaml").write_text(
        "known: [{scenario: wrong, check: expectation, reason: r}]"
    )
    (tmp_path / "test_py.py").write_text(IN_PYTHON)

    flags = ["--schedcheck-backend=local", "--schedcheck-k8s=1.34", "--schedcheck-known=known.yaml"]
    done = pytest_in(tmp_path, "--strict-markers", "-m", "not slow", "-n", "1", *flags)

    assert "2 failed, 1 passed, 1 xfailed" in done.stdout
    assert "FAIL never-binds: it bound" in done.stdout
    assert "test_py.py:20: unknown state 'bonud'; did you mean 'bound'?" in done.stdout
    assert {name: result["verdict"] for name, result in results(tmp_path).items()} == {
        "wrong": "fail",
        "test_py.test_passes": "pass",
        "test_py.test_fails": "fail",
        "test_py.test_is_mistyped": "inconclusive",
    }
    assert (tmp_path / "out" / "report.html").exists()
