import pytest

from schedcheck.clusters.run_time import RUNS_FOR, ending


def pod(*commands, policy="Never", **annotations):
    containers = [{"name": "c", "command": command} for command in commands]
    spec = {"restartPolicy": policy, "containers": containers}
    return {"metadata": {"annotations": annotations}, "spec": spec}


def sh(script):
    return ["/bin/sh", "-c", script]


@pytest.mark.parametrize(
    ("command", "seconds", "code"),
    [
        (["sleep", "3"], 3, 0),
        (["/bin/sleep", "1.5m"], 90, 0),
        (["echo", "hello"], 0, 0),
        (["false"], 0, 1),
        (sh("echo 'a; b' && sleep 2; sleep 1s\ndate\n"), 3, 0),
        (sh("sleep 1; exit 3"), 1, 3),
        (sh("exit 0; sleep 100"), 0, 0),
    ],
)
def test_a_script_that_sleeps_prints_and_exits_is_read(command, seconds, code):
    assert ending(pod(command)) == (seconds, code)


@pytest.mark.parametrize(
    "command",
    [
        [],
        ["python", "train.py"],
        ["sleep", "infinity"],
        sh("while true; do sleep 1; done"),
        sh("sleep 1 & wait"),
        sh("echo $(sleep 9)"),
        sh("echo hi | nc -l 80"),
        sh("false || sleep 5"),
        sh("echo 'unclosed"),
        sh("sleep 1; ./serve"),
    ],
)
def test_any_other_program_runs_on(command):
    assert ending(pod(command)) is None


def test_a_pod_ends_with_its_last_container():
    assert ending(pod(["sleep", "1"], ["sleep", "4"])) == (4, 0)
    assert ending(pod(["sleep", "1"], ["serve"])) is None


def test_a_container_that_is_restarted_does_not_end_its_pod():
    assert ending(pod(["true"], policy="Always")) is None
    assert ending(pod(["false"], policy="OnFailure")) is None
    assert ending(pod(["true"], policy="OnFailure")) == (0, 0)


def test_the_annotation_goes_before_the_command():
    assert ending(pod(["python", "train.py"], **{RUNS_FOR: "2"})) == (2, 0)
    assert ending(pod(["sleep", "1"], **{RUNS_FOR: "ever"})) is None
