"""Finds a container engine that kind can use."""

import os
import shutil
import subprocess
from urllib.parse import urlsplit

PROVIDER = "KIND_EXPERIMENTAL_PROVIDER"
_CLIENTS = ("docker", "podman", "nerdctl")
_DOCKER = "Docker version"
_PATIENCE = 10


class NoEngine(Exception):
    """No engine can be used. The message is a clause: "docker has no engine that answers"."""


def find() -> str:
    """The name of the client, which is also kind's name for the provider."""
    named = os.environ.get(PROVIDER)
    clients = (named,) if named else _CLIENTS
    faults = []
    for client in filter(shutil.which, clients):
        try:
            _check(client, as_named=bool(named))
        except NoEngine as fault:
            faults.append(str(fault))
        else:
            return client
    raise NoEngine(" and ".join(faults) or f"there is no {' or '.join(clients)} on PATH")


def ask(client: str, *words: str, within: float = _PATIENCE) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run(
            [client, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=within,
        )
    except subprocess.TimeoutExpired:
        raise NoEngine(f"`{client} {words[0]}` did not answer in {within:g}s") from None
    except OSError as error:
        raise NoEngine(f"{client} cannot be run ({error.strerror})") from None


def _check(client: str, *, as_named: bool) -> None:
    """Raises NoEngine unless kind can use this client.

    Podman and nerdctl are often installed as `docker`, but kind drives each in its own way.
    """
    if client == "docker" and not as_named and not ask(client, "-v").stdout.startswith(_DOCKER):
        raise NoEngine("the docker on PATH is not Docker")
    if setting := _remote_setting(client):
        raise NoEngine(f"{setting} names another machine, where kind would be out of reach")
    asked = ask(client, "ps", "--quiet")
    if asked.returncode and "permission denied" in asked.stderr.lower():
        raise NoEngine(f"this user may not use {client}'s engine")
    if asked.returncode:
        raise NoEngine(f"{client} has no engine that answers")


def _remote_setting(client: str) -> str | None:
    variable = {"docker": "DOCKER_HOST", "podman": "CONTAINER_HOST"}.get(client)
    if variable and is_remote(os.environ.get(variable, "")):
        return variable
    if client == "docker":
        context = ask(client, "context", "inspect", "--format={{.Endpoints.docker.Host}}")
        if is_remote(context.stdout.strip()):
            return "docker's current context (`docker context use default` changes it)"
    return None


def is_remote(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False  # the client will refuse it
    local = (None, "localhost", "127.0.0.1", "::1")
    return parts.scheme in ("tcp", "ssh") and parts.hostname not in local
