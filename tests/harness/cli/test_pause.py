import json
import re
import signal
import subprocess
from pathlib import Path

from schedcheck.clusters.admin import Admin
from schedcheck.clusters.endpoint import Endpoint
from schedcheck.processes.waiting import require
from tests.harness.cli.commands import ONE_POD, all_end, results, schedcheck, started
from tests.harness.link.rig import pod

FAILS = ONE_POD.replace("bound", "bound, nodes: node-2")


def admin_of(kubeconfig):
    config = json.loads(kubeconfig.read_text())
    cluster, token = config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]
    ca_file = Path(cluster["certificate-authority"])
    return Admin(Endpoint(url=cluster["server"], ca_file=ca_file, token=token, serving=None))


def test_a_failure_is_left_running_until_ctrl_c_which_leaves_nothing(tmp_path):
    (tmp_path / "a.yaml").write_text(FAILS)
    (tmp_path / "b.yaml").write_text(ONE_POD)
    flags = ["--pause-on-failure", "--backend=local", "--k8s=1.34"]
    run = started(tmp_path, "run", ".", *flags, stderr=subprocess.PIPE, text=True)
    try:
        said = ""
        while "Ctrl-C" not in said and (line := run.stderr.readline()):
            said += line
        assert "FAIL expectation" in said
        kubeconfig = Path(re.search(r"kubectl --kubeconfig (\S+)", said)[1])
        assert not kubeconfig.is_relative_to(tmp_path)
        admin = admin_of(kubeconfig)
        admin.apply(pod("mine", schedulerName="schedcheck"))
        require(lambda: admin.get("Pod", "mine")["spec"].get("nodeName"), "the subject to bind it")
        admin.api.close()
        children = run.children(recursive=True)
    finally:
        run.send_signal(signal.SIGINT)
        run.communicate()
    assert run.returncode == 1
    assert all_end(children)
    assert not kubeconfig.parent.exists()
    saved = results(tmp_path)
    assert (saved["a"]["verdict"], saved["a"]["reasons"]) == ("fail", [])
    assert saved["b"]["unfinished"]
    assert '"mine"' not in Path(saved["a"]["history"]).read_text()


def test_several_workers_cannot_pause(tmp_path):
    done = schedcheck(tmp_path, "run", "--pause-on-failure", "-n2")
    assert (done.returncode, "leave out -n" in done.stderr) == (2, True)
