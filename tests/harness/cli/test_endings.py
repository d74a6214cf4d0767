"""How a run of a flawed scheduler ends."""

import json
import shlex
import shutil
from xml.etree import ElementTree

import pytest
import yaml

from schedcheck.documents import shipped
from tests.flawed.subject import subject_file
from tests.harness.cli.commands import ONE_POD, results, schedcheck
from tests.harness.test_errors import commands

FLAGS = ("--backend=local", "--k8s=1.34", "--scheduler=toy.yaml")


def test_the_line_that_ends_a_run_skips_what_it_says_and_hides_no_crash(tmp_path):
    flaws = ("--flaw=ignores-cordon", "--flaw=exits-when-a-watch-ends")
    subject = json.loads(subject_file(*flaws))
    (tmp_path / "toy.yaml").write_text(json.dumps(subject))
    done = schedcheck(tmp_path, "run", "-k", "cordon-gets-no or plain-watch-ends", *FLAGS)

    ending = done.stdout.partition("2 scenarios failed, from 2 causes")[2].splitlines()
    assert [line for line in ending if line[1:3] in ("1.", "2.")] == [
        " 1. It does not handle cordon: 1 scenario",
        " 2. It exits (stays-alive), only under faults: cut-watch: 1 scenario",
    ], done.stdout
    (line,) = [line for line in ending if line.startswith("features:")]
    (tmp_path / "toy.yaml").write_text(json.dumps(subject | yaml.safe_load(line)))
    again = shlex.split(results(tmp_path)["cordon-gets-no-new-pod"]["again"])[1:]
    assert "skipped 1: the subject does not claim cordon" in schedcheck(tmp_path, *again).stdout


FORGING_CHECK = """
import warnings
FORGED = "a\\n::error::b\\r  ::error::c\\n##[error]d"
def check_mine(history):
    print(FORGED)
    warnings.warn(FORGED)
    return FORGED
"""


def test_a_users_own_files_neither_get_a_feature_dropped_nor_command_a_ci_runner(tmp_path):
    (tmp_path / "toy.yaml").write_text(subject_file("--flaw=ignores-cordon"))
    (tmp_path / "mine.py").write_text(FORGING_CHECK)
    namesake = shutil.copy(shipped.folder("suites") / "nodes/cordon-gets-no-new-pod.yaml", tmp_path)
    run = schedcheck(tmp_path, "run", namesake, "--checks=mine.py", *FLAGS)
    assert "1. It binds a pod where it may not go" in run.stdout
    assert "features:" not in run.stdout

    check = schedcheck(tmp_path, "check", "out/cordon-gets-no-new-pod.jsonl", "--checks=mine.py")
    for done in (run, check):
        assert "FAIL mine: a" in done.stdout
        assert not commands(done.output)


@pytest.mark.slow
@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "two workers"])
def test_the_first_pod_fails_once_and_under_its_own_name(tmp_path, workers):
    (tmp_path / "toy.yaml").write_text(subject_file("--name=another", progress=2))
    for name in "abcd":
        (tmp_path / f"{name}.yaml").write_text(ONE_POD)
    done = schedcheck(tmp_path, "run", ".", "--junitxml=j.xml", *workers, *FLAGS)

    verdicts = {name: result["verdict"] for name, result in results(tmp_path).items()}
    assert verdicts == {"first-pod": "fail"} | dict.fromkeys("abcd", "skipped")
    assert (done.returncode, "1 failed, 4 skipped" in done.stdout) == (1, True)
    assert " 1. It does not place one plain pod" in done.stdout
    failures = ElementTree.parse(tmp_path / "j.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in failures] == ["first-pod"]
