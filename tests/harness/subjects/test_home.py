"""A subject never gets the user's kubeconfig, and keeps the rest of the user's home."""

import json
import os
import pwd
import shlex
import shutil
import site
import socket
import sys
import sysconfig
from pathlib import Path

import pytest

from schedcheck.clusters.endpoint import write_kubeconfig
from schedcheck.processes import private_folder
from schedcheck.subjects import mounts
from schedcheck.subjects.described import from_command, from_file
from schedcheck.subjects.launch import Launch, why_not_as_in_a_pod
from tests.harness.runner.playing import Played

PYTHON = shlex.quote(sys.executable)
USERS = "the user's cluster"
needs_mounts = pytest.mark.skipif(bool(why_not_as_in_a_pod()), reason="needs a user namespace")

BY_PATH = """
import os, time
from kubernetes import client, config
config.load_kube_config(os.path.expanduser("~/.kube/config"))
api = client.CoreV1Api()
while True:
    for pod in api.list_namespaced_pod("default", _request_timeout=5).items:
        if not pod.spec.node_name:
            body = {"metadata": {"name": pod.metadata.name}, "target": {"name": "node-1"}}
            api.create_namespaced_binding("default", body, _preload_content=False)
    time.sleep(0.3)
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "the user's home"
    (home / ".kube" / "cache").mkdir(parents=True)
    (home / ".kube" / "config").write_text(USERS)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.chdir(tmp_path)
    return home


@pytest.fixture
def no_mounts(monkeypatch):
    """As on macOS, on Ubuntu 24.04 and in most containers."""
    monkeypatch.setattr(mounts, "as_the_same_user", lambda _: [])


def output(subject, replica="a"):
    """What one replica prints. Its link's address is https://link-of-REPLICA."""
    subject = from_command(subject, None) if isinstance(subject, str) else subject
    with private_folder() as folder:
        (folder / "ca").touch()
        access = {"url": f"https://link-of-{replica}", "ca_file": folder / "ca", "token": "a-token"}
        own = folder / "with space" / replica
        launch = Launch(
            subject.programs[0], own, name="x", replica=replica, replicas=2, port=2, **access
        )
        with launch.start(log=folder / "log", log_limit=2**20) as child:
            status = child.wait(120)
        printed = (folder / "log").read_text()
    assert status == 0, printed
    return printed


def described(**keys):
    Path("subject.yaml").write_text(json.dumps(keys))
    return from_file(Path("subject.yaml"), None)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_scheduler_that_loads_it_by_path_binds_in_the_test_cluster(
    cluster, tmp_path, home, no_mounts
):
    with socket.create_server(("127.0.0.1", 0)) as users_cluster:
        url = f"http://127.0.0.1:{users_cluster.getsockname()[1]}"
        write_kubeconfig(
            home / ".kube/config", url=url, ca_file=cluster.endpoint.ca_file, token="t"
        )
        before = contents(home)
        Path("mine.py").write_text(BY_PATH)
        steps = "- nodes: node-1\n- pods: web\n- expect: {pods: web, state: bound}"
        played = Played(cluster, tmp_path, steps, subject=from_command(f"{PYTHON} mine.py", None))
        users_cluster.setblocking(False)
        with pytest.raises(BlockingIOError):
            users_cluster.accept()
    assert played.judgement.verdict == "pass"
    assert contents(home) == before


@pytest.mark.parametrize(
    "command",
    [
        "sh -c 'cat \"$HOME\"/.kube/config'",
        "sh -c 'cd; cd .kube; cat config'",
        "cat ~/.kube/config",
        "cat $HOME/.kube/config",
        'cat "{home}/.kube/config"',
        "sh -c 'cat \"${1#*=}\"' - --kubeconfig=~/.kube/config",
        "sh -c 'cat \"$2\"' - --kubeconfig prod.kubeconfig",
        "cat {folder}/inherited",
        "sh -c 'cat \"$DEPLOY_TARGET\"'",
    ],
)
def test_each_replica_finds_its_own_link_there(home, no_mounts, monkeypatch, tmp_path, command):
    for name in ("prod.kubeconfig", "inherited"):
        Path(name).write_text(USERS)
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path}/missing{os.pathsep}{tmp_path}/inherited")
    monkeypatch.setenv("DEPLOY_TARGET", str(home / ".kube/config"))
    command = command.replace("{home}", str(home)).replace("{folder}", str(tmp_path))
    for replica in "ab":
        assert f"https://link-of-{replica}" in output(command, replica)


def test_the_path_is_replaced_in_env_in_files_and_in_a_configuration_on_disk(home, no_mounts):
    config = json.dumps({"clientConnection": {"kubeconfig": str(home / ".kube/config")}})
    Path("config.yaml").write_text(config)
    script = """
import json, os, sys
paths = [json.load(open(each))["clientConnection"]["kubeconfig"] for each in sys.argv[1:]]
print([open(path).read() for path in (*paths, os.environ["KUBECONFIG"])])
"""
    subject = described(
        command=[sys.executable, "-c", script, "config.yaml", "{files}/config.yaml"],
        env={"KUBECONFIG": str(home / ".kube/config")},
        files={"config.yaml": config},
    )
    assert output(subject).count("link-of-a") == 3
    assert Path("config.yaml").read_text() == config


def test_what_only_looks_like_the_path_is_left_alone(home):
    Path("rules.yaml").write_text("kubeconfig: none")
    words = "--use-kubeconfig rules.yaml ~/.kube/config.d /etc/x/.kube/config --kubeconfig=gone"
    assert output(f"echo {words}").strip() == words


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_java_which_ignores_the_variable_finds_it_too(home, no_mounts):
    Path("Mine.java").write_text("""
import java.nio.file.*;
class Mine { public static void main(String[] a) throws Exception {
    Path home = Path.of(System.getProperty("user.home"));
    if (home.toString().endsWith(".home")) // so that a failure opens no real kubeconfig
        System.out.println(Files.readString(home.resolve(".kube/config")));
} }""")
    assert "link-of-a" in output("java Mine.java")


@needs_mounts
@pytest.mark.parametrize("in_cluster", [False, True])
def test_a_path_from_the_passwd_entry_or_its_own_code_is_covered(
    home, tmp_path, monkeypatch, in_cluster
):
    monkeypatch.setenv("HOME", str(tmp_path / "another"))
    entry = pwd.struct_passwd(("me", "x", os.getuid(), os.getgid(), "", str(home), "/bin/sh"))
    monkeypatch.setattr(pwd, "getpwuid", lambda _: entry)
    Path("mine.py").write_text(f"""
import os
with open({str(home / ".kube/config")!r}, "r+") as file:
    print(file.read(), os.environ["log.level"], f"uid={{os.getuid()}}")
    file.write("changed")
""")
    keys = {"command": f"{PYTHON} mine.py", "env": {"log.level": "debug"}, "in-cluster": in_cluster}
    printed = output(described(**keys))
    assert "link-of-a" in printed
    assert f"debug uid={0 if in_cluster else os.getuid()}" in printed
    assert (home / ".kube/config").read_text() == USERS


def test_the_rest_of_the_home_is_there_and_is_left_as_it_was(home, monkeypatch):
    monkeypatch.delenv("GOPATH", raising=False)
    monkeypatch.delenv("PYTHONUSERBASE", raising=False)
    monkeypatch.delenv("PYTHONNOUSERSITE", raising=False)
    scheme = sysconfig.get_preferred_scheme("user")
    base = home / Path(site.getuserbase()).name
    packages = Path(sysconfig.get_path("purelib", scheme, {"userbase": base}))
    for path, text in {
        packages / "mine.py": "print('imported')",
        home / ".minerc": "settings",
        home / ".kube" / "mine.txt": "beside",
        home / "go" / "pkg": "",
        home / "bin" / "shim": f"#!/bin/sh\nexec {shlex.quote(sys._base_executable)} -B -m mine",
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o700)
    before = contents(home)
    script = (
        "cat ~/.minerc ~/.kube/mine.txt; ~/bin/shim; echo $GOPATH; touch ~/new;"
        "mkdir -p ~/.kube/cache/discovery ~/.new; cd ~/.kube; echo lost > config; rm config"
    )
    assert output(shlex.join(["sh", "-ec", script])) == f"settingsbesideimported\n{home}/go\n"
    assert contents(home) == before


@pytest.mark.parametrize("value", [None, "", "/no/such/folder"])
def test_a_user_with_no_home_has_a_kubeconfig_there_all_the_same(home, monkeypatch, value):
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    monkeypatch.delenv("HOME")
    if value is not None:
        monkeypatch.setenv("HOME", value)
    assert "link-of-a" in output("sh -c 'cd; cd .kube; cat config'")
