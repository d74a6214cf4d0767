import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from schedcheck.processes.waiting import eventually
from tests.harness.cli.commands import ONE_POD, all_end, results, schedcheck, started

LOCAL = ("--backend", "local", "--k8s", "1.34")

ONLY_THE_SCHEDULER_ROLE = """
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: my-scheduler}
subjects: [{kind: ServiceAccount, name: my-scheduler, namespace: kube-system}]
roleRef: {kind: ClusterRole, name: "system:kube-scheduler", apiGroup: rbac.authorization.k8s.io}
"""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["good.yaml", "--k8s", "1.99", "--backend", "local"], "Kubernetes 1.99 is not to be had"),
        (["good.yaml", "--k8s", "newest"], "'newest' is not a Kubernetes version"),
        (["good.yaml", "--scheduler", "no-such-program -x"], "no command 'no-such-program'"),
        (["good.yaml", "--scheduler", ""], "--scheduler is empty"),
        (["good.yaml", "--rbac", "absent.yaml"], "absent.yaml: there is no such file"),
        (["good.yaml", "bad.yaml"], "bad.yaml:6: unknown key 'sate'; did you mean 'state'?"),
        (["absent.yaml"], "absent.yaml: there is no such file"),
        (["good.yaml", "-k", "nothing"], "no scenario is selected"),
    ],
)
def test_bad_input_exits_2_with_the_cause_and_runs_nothing(tmp_path, arguments, message):
    (tmp_path / "good.yaml").write_text(ONE_POD)
    (tmp_path / "bad.yaml").write_text(ONE_POD.replace("state", "sate"))
    done = schedcheck(tmp_path, "run", *arguments)
    assert done.returncode == 2
    assert message in done.stderr
    assert not list(tmp_path.glob("out/*.jsonl"))


def test_every_verdict_reaches_the_terminal_results_junit_and_check(tmp_path):
    folder = tmp_path / "chosen é"
    (folder / "other").mkdir(parents=True)
    (folder / "good.yaml").write_text(ONE_POD)
    (folder / "other" / "good.yml").write_text(ONE_POD + 'until: "1.20"\n')
    (folder / "wrong.yaml").symlink_to(tmp_path / "linked.yaml")
    (folder / "wrong.yaml").write_text(ONE_POD.replace("bound}", "bound, nodes: '<b>'}"))
    (folder / "unsure.yaml").write_text(ONE_POD + "  - hold: evict\n")
    (folder / "manifest.yaml").write_text("kind: Pod\n")
    (folder / "left-out.yaml").write_text(ONE_POD + "tags: [chosen]\n")

    done = schedcheck(tmp_path, "run", folder, "-k", "not chosen", "--junitxml", "j.xml", *LOCAL)

    found = results(tmp_path)
    assert done.returncode == 1
    assert {name: result["verdict"] for name, result in found.items()} == {
        "good": "pass",
        "other/good": "skipped",
        "wrong": "fail",
        "unsure": "inconclusive",
    }
    assert found["good"]["backend"] == "local"
    assert [violation["check"] for violation in found["wrong"]["violations"]] == ["expectation"]
    assert "FAIL expectation:" in done.stdout
    assert "schedcheck run 'chosen é/wrong.yaml'" in done.stdout
    failure = ElementTree.parse(tmp_path / "j.xml").find(".//testcase[@name='wrong']/failure")
    assert "<b>" in failure.text

    again = {
        n: schedcheck(tmp_path, "check", r["history"]) for n, r in found.items() if r["history"]
    }
    assert {n: d.returncode for n, d in again.items()} == {"good": 0, "wrong": 1, "unsure": 3}
    whole = Path(found["good"]["history"]).read_bytes()
    (tmp_path / "cut.jsonl").write_bytes(whole[: len(whole) * 9 // 10])
    assert schedcheck(tmp_path, "check", "cut.jsonl").returncode == 3


def test_a_missing_role_is_named_once_with_the_rule_to_add(tmp_path):
    (tmp_path / "rbac.yaml").write_text(ONLY_THE_SCHEDULER_ROLE)
    for name in ("first", "second"):
        (tmp_path / f"{name}.yaml").write_text(ONE_POD)

    done = schedcheck(
        tmp_path, "run", ".", "--scheduler", "kube-scheduler", "--rbac", "rbac.yaml", *LOCAL
    )

    found = results(tmp_path)
    first = found.pop("first-pod")
    assert done.returncode == 1
    assert [violation["check"] for violation in first["violations"]] == ["rbac"]
    assert "list and watch on storageclasses" in first["violations"][0]["message"]
    assert "storage.k8s.io" in first["violations"][0]["advice"]
    assert "verbs:" in done.stdout
    assert [result["verdict"] for result in found.values()] == ["skipped", "skipped"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_process(tmp_path, number):
    (tmp_path / "long.yaml").write_text(ONE_POD + "  - pause: leader\n  - wait: 10m\n")
    history = tmp_path / "out" / "long.jsonl"
    run = started(tmp_path, "run", "long.yaml", *LOCAL, stdout=subprocess.DEVNULL)
    try:
        assert eventually(
            lambda: history.exists() and "wait: 10m" in history.read_text(), within=300
        )
        family = run.children(recursive=True)
        assert {"etcd", "kube-apiserver"} <= {process.name() for process in family}
    finally:
        run.send_signal(number)
    assert run.wait(120) == (-number if number == signal.SIGKILL else 3)
    assert all_end(family)
