import shutil

import pytest

from schedcheck.clusters.kind import engine


def test_with_no_client_the_reason_names_those_looked_for(monkeypatch, tmp_path):
    monkeypatch.delenv(engine.PROVIDER, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(engine.NoEngine, match="no docker or podman or nerdctl on PATH"):
        engine.find()


def test_only_the_provider_that_the_user_named_is_looked_for(monkeypatch, tmp_path):
    monkeypatch.setenv(engine.PROVIDER, "podman")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(engine.NoEngine, match="there is no podman on PATH"):
        engine.find()


@pytest.mark.parametrize(
    ("address", "remote"),
    [
        ("", False),
        ("unix:///run/docker.sock", False),
        ("tcp://127.0.0.1:2375", False),
        ("tcp://[", False),
        ("tcp://builder.invalid:2376", True),
        ("ssh://me@builder.invalid", True),
    ],
)
def test_an_engine_on_another_machine_is_known_by_its_address(address, remote):
    assert engine.is_remote(address) is remote


@pytest.mark.kind
def test_a_docker_client_alone_is_not_an_engine(monkeypatch, tmp_path):
    if not shutil.which("docker"):
        pytest.skip("the engine here is not Docker")
    monkeypatch.setenv(engine.PROVIDER, "docker")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no")
    with pytest.raises(engine.NoEngine, match="docker has no engine that answers"):
        engine.find()
