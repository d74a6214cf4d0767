import socket
import subprocess
import sys

import pytest

from refsched.api import credentials
from refsched.cli import parse
from refsched.settings import CannotStart, LeaseSettings


def test_the_defaults_elect_a_leader_and_open_no_port():
    settings = parse([])
    assert (settings.scheduler_name, settings.listen, settings.elects) == ("refsched", None, True)
    assert settings.lease == LeaseSettings(
        namespace="kube-system", names=("refsched",), duration=15, renew_deadline=10, retry_period=2
    )


def test_flags_are_spelled_as_for_kube_scheduler():
    times = ["--leader-elect-lease-duration=1m30s", "--leader-elect-retry-period", "500ms"]
    lease = parse(["--scheduler-name=mine", "--leader-elect", *times]).lease
    assert (lease.names, lease.duration, lease.retry_period) == (("mine",), 90, 0.5)
    assert not parse(["--leader-elect=false"]).elects


@pytest.mark.parametrize(("text", "host"), [("80", "127.0.0.1"), ("[::1]:80", "::1")])
def test_a_port_alone_means_loopback(text, host):
    assert parse(["--listen", text]).listen == (host, 80)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--leader-elect=maybe", "neither true nor false"),
        ("--leader-elect-lease-duration=15", "not a time"),
        ("--leader-elect-retry-period=0s", "not a time"),
        ("--leader-elect-lease-duration=5s", "must exceed the renew deadline"),
        ("--scheduler-name=a/b", "not a lower-case DNS name"),
        ("--listen=http", "port number"),
    ],
)
def test_a_bad_flag_exits_2_with_its_cause(flag, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse([flag])
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("- a list", ""),
        ("users:\n- user: {token: s3cret\n", "line 3"),
        ("kind: Config", "current-context"),
    ],
)
def test_a_bad_kubeconfig_is_named_in_one_line_without_its_token(tmp_path, text, cause):
    (path := tmp_path / "config").write_text(text)
    with pytest.raises(CannotStart) as raised:
        credentials.load(str(path))
    message = str(raised.value)
    assert message.startswith(f"{path}: ")
    assert cause in message
    assert "\n" not in message
    assert "s3cret" not in message


def test_the_home_kubeconfig_is_never_a_default(monkeypatch):
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    with pytest.raises(CannotStart, match="give --kubeconfig"):
        credentials.load(None)


def test_a_port_in_use_exits_2_in_one_line(rig):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        flags = [f"--kubeconfig={rig.kubeconfig}", f"--listen={port}"]
        command = [sys.executable, "-m", "refsched", *flags]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 2
    [line] = ended.stderr.splitlines()
    assert line.startswith(f"refsched: cannot listen on 127.0.0.1:{port}")
