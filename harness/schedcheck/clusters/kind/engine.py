"""Finds a container engine that kind can use."""

import os
import shutil
import subprocess
from urllib.parse import urlsplit

PROVIDER = "KIND_EXPERIMENTAL_PROVIDER"
_CLIENTS = ("docker", "podman", "nerdctl")
_PATIENCE = 5


class NoEngine(Exception):
    """The message is a clause that says why: "docker has no engine that answers"."""


def find() -> str:
    """The name of the client, which is also kind's name for the provider."""
    named = os.environ.get(PROVIDER)
    clients = (named,) if named else _CLIENTS
    faults = []
    for client in filter(shutil.which, clients):
        if (fault := _fault(client)) is None:
            return client
        faults.append(fault)
    raise NoEngine(" and ".join(faults) or f"there is no {' or '.join(clients)} on PATH")


def _fault(client: str) -> str | None:
    if client == "docker" and is_remote(os.environ.get("DOCKER_HOST", "")):
        return "DOCKER_HOST names another machine, where kind's apiserver would be out of reach"
    try:
        asked = subprocess.run(
            [client, "ps", "--quiet"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            timeout=_PATIENCE,
        )
    except subprocess.TimeoutExpired:
        return f"{client} did not answer in {_PATIENCE}s"
    except OSError as error:
        return f"{client} cannot be run ({error.strerror})"
    if asked.returncode == 0:
        return None
    if b"permission denied" in asked.stderr.lower():
        return f"this user may not use {client}'s engine"
    return f"{client} has no engine that answers"


def is_remote(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False  # the client will refuse it
    local = (None, "localhost", "127.0.0.1", "::1")
    return parts.scheme in ("tcp", "ssh") and parts.hostname not in local
