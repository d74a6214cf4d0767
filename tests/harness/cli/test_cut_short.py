"""Runs that end before their scenarios do. An etcd that never starts holds them at one point."""

import os
import signal
import subprocess
import sys
from xml.etree import ElementTree

import psutil
import pytest

from schedcheck.cli import main
from schedcheck.clusters import binaries
from schedcheck.processes.waiting import require
from schedcheck.report import results as stored
from tests.harness.cli.commands import COMMAND, ONE_POD, all_end, heed_signals, results, schedcheck
from tests.harness.report.outcomes import passed

RUN = [*COMMAND, "run", "mine", "--binaries=bin", "--backend=local", "--junitxml=junit.xml"]
PYTEST = [sys.executable, "-m", "pytest", "--schedcheck-binaries=bin", "--junitxml=junit.xml"]
SKIPPED = ONE_POD + 'until: "1.20"\n'
IN_PYTHON = """
from schedcheck.steps import Pods
def test_d(schedcheck): schedcheck.run(Pods(name="web"))
"""


@pytest.fixture
def project(tmp_path):
    """Scenarios a, b and c, and the green files of an earlier run."""
    for folder in ("mine", "bin", "out"):
        (tmp_path / folder).mkdir()
    for name, text in {"a": SKIPPED, "b": ONE_POD, "c": ONE_POD}.items():
        (tmp_path / "mine" / f"{name}.yaml").write_text(text)
    (tmp_path / "pytest.ini").write_text("[pytest]\nschedcheck_paths = mine\n")
    (tmp_path / "test_mine.py").write_text(IN_PYTHON)
    for program in ("kube-apiserver", "kube-controller-manager"):
        (tmp_path / "bin" / program).symlink_to(binaries.fetch("1.34").path(program))
    etcd_runs(tmp_path, f"echo $PPID >> {tmp_path}/reached; exec sleep 600")
    for file in ("whole.json", "out/results.json"):
        stored.write([passed(name) for name in "abc"], tmp_path / file)
    for file in ("junit.xml", "out/report.html", "out/c.jsonl"):
        (tmp_path / file).write_text("earlier")
    return tmp_path


def etcd_runs(project, script):
    (project / "bin" / "etcd").write_text(f"#!/bin/sh\n{script}\n")
    (project / "bin" / "etcd").chmod(0o755)


def held(project, command, output=subprocess.DEVNULL):
    """The command, once a scenario is waiting for its cluster."""
    run = psutil.Popen(command, cwd=project, stdout=output, stderr=output, preexec_fn=heed_signals)
    try:
        require(lambda: (project / "reached").exists() and starter(project), "etcd", within=200)
    except BaseException:
        run.kill()
        raise
    return run


def starter(project):
    """The process that started etcd first."""
    return int((project / "reached").read_text().partition("\n")[0] or 0)


def unfinished(project):
    return {name for name, result in results(project).items() if result["unfinished"]}


def in_junit(project):
    cases = ElementTree.parse(project / "junit.xml").iter("testcase")
    return sorted((case.get("name"), *(part.tag for part in case)) for case in cases)


def assert_compares_badly(project):
    runs = [str(project / "whole.json"), str(project / "out")]
    assert (main(["compare", *runs]), main(["compare", *reversed(runs)])) == (3, 3)


@pytest.mark.parametrize(("number", "workers"), [(signal.SIGINT, 1), (signal.SIGTERM, 2)])
def test_after_a_signal_every_scenario_has_a_result_in_every_file(project, number, workers):
    run = held(project, [*RUN, f"-n{workers}"])
    family = run.children(recursive=True)
    run.send_signal(number)

    assert run.wait(120) == 3
    assert set(results(project)) == {"a", "b", "c"}
    assert unfinished(project) >= {"b", "c"}
    assert in_junit(project)[1:] == [("b", "failure"), ("c", "failure")]
    assert "not finished: the run was interrupted" in (project / "out/report.html").read_text()
    assert_compares_badly(project)
    assert all_end(family)


@pytest.mark.parametrize("flags", [[], ["-n1"]], ids=["alone", "with a worker"])
def test_so_has_every_scenario_of_plain_pytest(project, flags):
    run = held(project, [*PYTEST, *flags])
    run.terminate()

    assert run.wait(120) == pytest.ExitCode.INTERRUPTED
    assert unfinished(project) >= {"b", "c", "test_mine.test_d"}
    assert in_junit(project)[1:] == [("b", "failure"), ("c", "failure"), ("test_d", "failure")]


def test_a_closed_terminal_is_no_failure_of_the_subject(project):
    terminal, output = os.openpty()
    run = held(project, [*RUN, "-n1"], output)
    os.close(output)
    os.close(terminal)
    run.send_signal(signal.SIGHUP)

    assert (run.wait(120), unfinished(project)) == (3, {"b", "c"})
    assert in_junit(project)[1:] == [("b", "failure"), ("c", "failure")]


def test_a_run_that_is_killed_leaves_nothing_green(project):
    run = held(project, [*RUN, "-n1"])
    run.kill()
    run.wait()

    assert unfinished(project) == {"b", "c"}
    for file in ("junit.xml", "out/report.html", "out/c.jsonl"):
        assert not (project / file).exists()
    assert_compares_badly(project)


def test_a_killed_worker_leaves_its_scenario_inconclusive(project):
    (project / "mine" / "c.yaml").write_text(SKIPPED)
    run = held(project, [*RUN, "-n2"])
    assert starter(project) in {child.pid for child in run.children()}
    os.kill(starter(project), signal.SIGKILL)

    assert run.wait(120) == 3
    assert results(project)["b"]["reasons"] == ["not finished: its worker was killed, or crashed"]
    assert in_junit(project) == [("a", "skipped"), ("b", "error"), ("c", "skipped")]
    assert_compares_badly(project)


def test_the_scenarios_that_x_leaves_out_are_not_finished(project):
    etcd_runs(project, "exit 1")
    done = schedcheck(project, *RUN[len(COMMAND) :], "-x")

    assert (done.returncode, unfinished(project)) == (3, {"c"})
    assert "inconclusive c: not finished: the run stopped at an earlier scenario" in done.stdout
    assert in_junit(project) == [("a", "skipped"), ("b", "failure"), ("c", "failure")]


def test_bad_input_leaves_the_earlier_results_be(project):
    done = schedcheck(project, "run", "mine", "--k8s=1.99", "--backend=local", "-n2")
    assert done.returncode == 2
    assert (project / "out/results.json").read_text() == (project / "whole.json").read_text()


@pytest.mark.parametrize("folder", ["learn", pytest.param("proof", marks=pytest.mark.slow)])
def test_rbac_writes_no_roles_once_it_is_interrupted(tmp_path, folder):
    (tmp_path / "a.yaml").write_text(ONE_POD)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "rbac.yaml").write_text("earlier")
    history = tmp_path / "out" / folder / "a.jsonl"
    command = [*COMMAND, "rbac", "a.yaml", "--backend=local", "--k8s=1.34"]
    run = psutil.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
    try:
        require(history.exists, "the scenario to begin", within=300)
    finally:
        run.terminate()
    said, _ = run.communicate(timeout=120)

    assert (run.returncode, "Missing" in said) == (3, False)
    assert "did not all run, so no roles were written" in said
    assert not (tmp_path / "out" / "rbac.yaml").exists()
