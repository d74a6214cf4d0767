import json
import shlex

import pytest

from schedcheck.clusters.kind import engine, preflight
from tests.harness.clusters.kind.clients import THIS_KERNEL, install

ROOTLESS = {"SecurityOptions": ["name=rootless", "name=cgroupns"]}


@pytest.fixture
def limits(tmp_path, monkeypatch):
    def put(instances, watches=524288):
        (tmp_path / "max_user_instances").write_text(f"{instances}\n")
        (tmp_path / "max_user_watches").write_text(f"{watches}\n")

    monkeypatch.setattr(preflight, "INOTIFY", tmp_path)
    return put


def test_stock_inotify_limits_are_refused_with_the_cure(tmp_path, monkeypatch, limits):
    install(tmp_path, monkeypatch, facts=THIS_KERNEL)
    limits(128, 8192)
    cure = "sudo sysctl fs.inotify.max_user_instances=512 fs.inotify.max_user_watches=524288"
    with pytest.raises(engine.NoEngine, match=f"instances is 128.*{cure}"):
        preflight.usable_engine()
    limits(512)
    assert preflight.usable_engine(clusters=2) == "docker"
    assert [preflight.room_for(wanted) for wanted in (1, 5)] == [1, 2]
    with pytest.raises(engine.NoEngine, match=r"12 nodes.*instances=768`"):
        preflight.usable_engine(clusters=3)


def test_this_kernels_limits_do_not_bind_an_engine_with_its_own(tmp_path, monkeypatch, limits):
    install(tmp_path, monkeypatch)
    limits(128)
    assert preflight.usable_engine() == "docker"
    limits(8192)
    assert preflight.room_for(5) == 1


@pytest.mark.parametrize(
    ("info", "release", "cure"),
    [
        (ROOTLESS, None, None),
        (ROOTLESS | {"CgroupVersion": "1"}, None, "needs cgroup v2"),
        (ROOTLESS | {"CPUShares": False}, None, "Delegate=yes"),
        (ROOTLESS | {"CgroupDriver": "none"}, None, "Delegate=yes"),
        ({"CgroupVersion": "1"}, "1.34.3", None),
        ({"CgroupVersion": "1"}, "1.35.8", "needs cgroup v2"),
    ],
)
def test_cgroups_must_suit_the_engine_and_the_release(tmp_path, monkeypatch, info, release, cure):
    install(tmp_path, monkeypatch, facts=info)
    if cure is None:
        assert preflight.usable_engine(release) == "docker"
    else:
        with pytest.raises(engine.NoEngine, match=cure):
            preflight.usable_engine(release)


def test_podman_under_the_name_of_docker_is_driven_and_checked_as_podman(tmp_path, monkeypatch):
    host = {"kernel": "", "cgroupVersion": "v2", "security": {"rootless": True}}
    info = json.dumps({"host": host | {"cgroupControllers": ["memory", "pids"]}})
    install(tmp_path, monkeypatch, "podman", info=f"echo {shlex.quote(info)}")
    install(tmp_path, monkeypatch, **{"-v": "echo podman version 5.4.2"})
    monkeypatch.delenv(engine.PROVIDER)
    with pytest.raises(engine.NoEngine, match=r"rootless podman .*Delegate=yes"):
        preflight.usable_engine()


def test_a_context_on_another_machine_is_refused_before_it_is_used(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, context="echo ssh://me@builder.invalid")
    with pytest.raises(engine.NoEngine, match=r"current context .* another machine"):
        preflight.usable_engine()
    assert (tmp_path / "calls").read_text() == "context\n"


def test_an_engine_that_cannot_describe_itself_is_not_used(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, info="echo 'no such storage driver' >&2")
    with pytest.raises(engine.NoEngine, match="`docker info` failed: no such storage driver"):
        preflight.usable_engine()
