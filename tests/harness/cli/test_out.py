"""An `--out` that is in use, full or unwritable."""

import shlex
import subprocess
import sys

import pytest

from schedcheck.subjects.launch import why_not_as_in_a_pod
from tests.harness.cli.commands import COMMAND, ONE_POD, results, schedcheck
from tests.harness.plugin.test_plugin import pytest_in

LOCAL = ("--backend=local", "--k8s=1.34")
SKIPPED = ONE_POD + 'until: "1.20"\n'
HOLDER = """
import pathlib, sys
from schedcheck.processes.output_lock import claim
claim(pathlib.Path("out"))
print(flush=True)
sys.stdin.read()
"""


def test_a_second_run_is_refused_until_the_first_is_killed(tmp_path):
    (tmp_path / "one.yaml").write_text(SKIPPED)
    (tmp_path / "pytest.ini").write_text("[pytest]\nschedcheck_paths = one.yaml\n")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER], cwd=tmp_path, **pipes) as first:
        first.stdout.readline()
        for name in ("results.json", "report.html"):
            (tmp_path / "out" / name).write_text("the first run's")
        before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
        seconds = [
            *(schedcheck(tmp_path, name) for name in ("run", "rbac", "explore", "bench", "doctor")),
            pytest_in(tmp_path),
            pytest_in(tmp_path, "-n", "1"),
        ]
        first.kill()
    for done in seconds:
        assert done.returncode == 2, done
        assert "another run is writing in" in done.stdout + done.stderr
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before
    assert schedcheck(tmp_path, "run", "one.yaml", "-n", "2", *LOCAL).returncode == 3


@pytest.mark.skipif(bool(why_not_as_in_a_pod()), reason="needs a user namespace, for a tmpfs")
def test_a_disk_that_fills_is_not_the_schedulers_failure_and_loses_no_result(tmp_path):
    (tmp_path / "a.yaml").write_text(ONE_POD)
    (tmp_path / "b.yaml").write_text(ONE_POD + "  - pods: {name: more, count: 90, cpu: 1m}\n")
    (tmp_path / "c.yaml").write_text(ONE_POD)
    (tmp_path / "small").mkdir()
    run = shlex.join([*COMMAND, "run", ".", "--out=small", *LOCAL])
    script = f"mount -t tmpfs -o size=160k small small; {run}; s=$?; cp -r small out; exit $s"
    done = subprocess.run(
        ["unshare", "-Urm", "sh", "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 3, done.stdout
    assert "Traceback" not in done.stdout + done.stderr
    found = results(tmp_path)
    assert [each["verdict"] for each in found.values()] == ["pass", "inconclusive", "skipped"]
    assert found["b"]["reasons"] == [
        f"cannot write {tmp_path}/small/b.jsonl: No space left on device"
    ]


@pytest.mark.parametrize("name", ["results.json", "report.html", "junit.xml"])
def test_a_file_that_cannot_be_written_is_one_line_and_spares_the_others(tmp_path, name):
    (tmp_path / "one.yaml").write_text(SKIPPED)
    (tmp_path / "out").mkdir()
    if name == "junit.xml":
        (tmp_path / "out" / name).symlink_to("/dev/full")
    else:
        (tmp_path / "out" / name).mkdir()
    done = schedcheck(tmp_path, "run", "one.yaml", "--junitxml=out/junit.xml", *LOCAL)
    assert done.returncode == 3
    (line,) = (line for line in done.output.splitlines() if "cannot write" in line)
    assert f"out/{name}: " in line
    written = {path.name for path in (tmp_path / "out").iterdir() if path.is_file()}
    assert written == {".lock", "results.json", "report.html", "junit.xml"} - {name}


def test_pytest_does_not_exit_1_for_harness_trouble(tmp_path):
    (tmp_path / "one.yaml").write_text(ONE_POD)
    (tmp_path / "pytest.ini").write_text("[pytest]\nschedcheck_paths = one.yaml\n")
    (tmp_path / "out" / "one.jsonl").mkdir(parents=True)
    done = pytest_in(tmp_path, "--schedcheck-backend=local", "--schedcheck-k8s=1.34")
    assert done.returncode == 3
    assert "one.jsonl: Is a directory" in done.stdout
