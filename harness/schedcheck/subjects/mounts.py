"""Runs a command with mounts that no other process sees. Only Linux can, and not every one."""

import functools
import os
import shlex
import shutil
import subprocess
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"


def as_in_a_pod(account: Path, covers: Sequence[str] = ()) -> list[str]:
    """The words to put before a command, for a /var/run of its own with the account's folder."""
    mounts = [
        *covers,
        "mount -t tmpfs tmpfs /var/run",
        f"mkdir -p {Path(ACCOUNT_FOLDER).parent}",
        shlex.join(["ln", "-s", str(account), ACCOUNT_FOLDER]),
    ]
    return _after("-Urm", mounts)


def covers(paths: Iterable[Path], by: Path) -> list[str]:
    """The shell commands that put one file in the place of each of these that exists."""
    existing = {os.path.realpath(path) for path in paths if os.path.isfile(path)}  # noqa: PTH113
    return [shlex.join(["mount", "--bind", str(by), path]) for path in sorted(existing)]


def as_the_same_user(mounts: Collection[str]) -> list[str]:
    """The words to put before a command for these mounts. None where they cannot be made."""
    if not mounts:
        return []
    back = [_program("unshare"), "-U", f"--map-user={os.getuid()}", f"--map-group={os.getgid()}"]
    for flags, then in (("-m", []), ("-Urm", back)):  # root needs no user namespace
        if _works(*_after(flags, ["mount --bind /dev/null /dev/null"]), *then):
            return [*_after(flags, mounts), *then]
    return []


def keeping_variables(environment: Mapping[str, str]) -> list[str]:
    """The words that restore the variables which a shell drops for their names, as `a.b`."""
    dropped = [f"{name}={value}" for name, value in environment.items() if not name.isidentifier()]
    return [_program("env"), "--", *dropped] if dropped else []


def _after(flags: str, mounts: Iterable[str]) -> list[str]:
    """The shell looks in the system's folders, since a subject's PATH may have no `mount`."""
    script = " && ".join(mounts)
    system = "PATH=$PATH:/usr/bin:/bin:/usr/sbin:/sbin"
    return [_program("unshare"), flags, "/bin/sh", "-c", f'({system}; {script}) && exec "$@"', "sh"]


@functools.cache
def _works(*wrapper: str) -> bool:
    return why_not(*wrapper) is None


def why_not(*wrapper: str) -> str | None:
    """Why a command cannot be run after these words, if it cannot."""
    try:
        tried = subprocess.run([*wrapper, "true"], capture_output=True, text=True)
    except OSError as error:
        return f"unshare cannot be run: {error.strerror}"
    return (tried.stderr.strip() or "unshare failed") if tried.returncode else None


def _program(name: str) -> str:
    """Finds a program on the harness's PATH, which a subject's `env` may replace."""
    return shutil.which(name) or name
