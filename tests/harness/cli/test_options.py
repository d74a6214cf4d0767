"""Selection, repeated options, `--strict`, and users' text on the terminal."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from schedcheck.checks import Finding
from schedcheck.cli import main
from schedcheck.clusters import binaries
from schedcheck.report.results import Result, exit_status
from tests.harness.cli.commands import ONE_POD, results, schedcheck
from tests.harness.plugin.test_plugin import pytest_in

LOCAL = ("--backend=local", "--k8s=1.34")
SKIPPED = ONE_POD + 'until: "1.20"\n'
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@pytest.mark.parametrize(
    "line",
    [
        "run --scheduler A --scheduler=B",
        "run -k A -k B",
        "rbac --rbac A --rbac B",
        "explore --out A --out B",
        "bench --out A --out B",
        "check x --checks A --checks B",
        "init --scheduler A --scheduler B",
    ],
)
def test_two_values_for_one_option_are_refused(line, capsys):
    assert main(line.split()) == 2
    assert "takes one value, but is given 'A' and 'B'" in capsys.readouterr().err


def test_pytest_refuses_two_values_but_lets_the_command_line_override(tmp_path, monkeypatch):
    (tmp_path / "one.yaml").write_text(SKIPPED)
    (tmp_path / "pytest.ini").write_text(
        "[pytest]\nschedcheck_paths = one.yaml\naddopts = --schedcheck-out=a\n"
    )
    monkeypatch.setenv("SCHEDCHECK_OUT", "b")
    monkeypatch.setenv("SCHEDCHECK_BACKEND", "local")
    refused = pytest_in(tmp_path, "--schedcheck-out=c", "--schedcheck-out", "d")
    assert "--schedcheck-out takes one value" in refused.stderr
    assert refused.returncode == pytest.ExitCode.USAGE_ERROR
    strict = pytest_in(tmp_path, *["--schedcheck-out=out"] * 2, "--schedcheck-strict")
    assert list(results(tmp_path)) == ["one"]
    assert strict.returncode == 3


def test_a_run_that_skips_everything_is_inconclusive(tmp_path):
    (tmp_path / "one.yaml").write_text(SKIPPED)
    done = schedcheck(tmp_path, "run", "one.yaml", *LOCAL)
    assert (done.returncode, "nothing was judged" in done.stdout) == (3, True)
    assert schedcheck(tmp_path, "known", "known.yaml").returncode == 3
    assert not (tmp_path / "known.yaml").exists()


@pytest.mark.parametrize(
    ("selection", "status"),
    [("one or unit", 3), ("unit", 0), ("by_hand", 3), ("by_hand or unit", 0)],
)
def test_pytest_is_inconclusive_if_it_skips_all_scenarios(tmp_path, selection, status):
    (tmp_path / "one.yaml").write_text(SKIPPED)
    (tmp_path / "pytest.ini").write_text("[pytest]\nschedcheck_paths = one.yaml\n")
    (tmp_path / "test_mine.py").write_text(
        "import pytest\ndef test_unit(): pass\n@pytest.mark.skip\n"
        "def test_by_hand(schedcheck): pass"
    )
    done = pytest_in(tmp_path, "-k", selection, "--schedcheck-backend=local")
    assert (done.returncode, "nothing was judged" in done.stdout) == (status, status == 3)


@pytest.mark.parametrize(("note", "status"), [("not-judged", 3), ("untidy", 0)])
def test_strict_minds_only_the_notes_of_pods_not_judged(note, status):
    passed = Result(id="a", backend="local", verdict="pass", notes=[Finding(note, "")])
    run = [passed, Result(id="b", backend="local", verdict="skipped")]
    assert (exit_status(run), exit_status(run, strict=True)) == (0, status)


@pytest.mark.parametrize("name", ["-it's [a] #1", "red\x1b[31m"])
def test_an_again_line_runs_as_printed_and_selects_one_scenario(tmp_path, name):
    (tmp_path / f"{name}.yaml").write_text(
        ONE_POD
        + 'parameters: {p: ["a and b\'s \\e#2", "A AND B\'S \\e#2", "a and b\'s \\e#2 too"]}\n'
    )
    (own := tmp_path / "-a broken etcd").mkdir()  # the quickest way not to pass
    (own / "etcd").symlink_to(shutil.which("false"))
    for program in ("kube-apiserver", "kube-controller-manager"):
        (own / program).symlink_to(binaries.fetch("1.34").path(program))
    flags = [f"--binaries={own.name}", "--backend=local", "-x", "--repeat=2"]
    first = schedcheck(tmp_path, "run", ".", *flags)
    assert not CONTROL.search(first.output)
    line = re.search(r"again: +(.*)", first.stdout)[1]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(["bash", "-c", line], cwd=tmp_path, env={**os.environ, "PATH": path})
    assert list(results(tmp_path)) == [f"{name}[a and b's \x1b#2]"]


@pytest.mark.parametrize("command", ["list", "validate"])
def test_control_characters_are_spelled_out(tmp_path, capsys, command):
    (tmp_path / "a\x1b[2J.yaml").write_text(ONE_POD.replace("One pod.", '"\\e[31mred\\a\\x9b"'))
    (tmp_path / "b\x1b[2J.yaml").write_text("steps: 1\n")
    assert main([command, str(tmp_path)]) == 2
    printed = "".join(capsys.readouterr())
    assert r"\x1b[2J" in printed
    assert not CONTROL.search(printed)


def test_a_clone_selects_scenarios_without_loading_the_projects_own_tests():
    done = pytest_in(Path(__file__).parents[3], "-k", "cordon", "--collect-only", "-q")
    assert {line.partition("/")[0] for line in done.stdout.splitlines() if "::" in line} == {
        "suites"
    }
    assert done.returncode == 0
