"""Runs a command with mounts that no other process sees. Only Linux can, and not every one."""

import functools
import os
import shlex
import shutil
import subprocess
from collections import defaultdict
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


def showing(folder: Path, paths: Iterable[str], work: Path) -> list[str]:
    """The shell commands that show a folder at each path, and write nothing outside `work`.

    A path that does not exist is added to a copy of the nearest folder above it. That copy is made
    of links, which lead to the original's entries at another place.
    """
    commands = []
    added: dict[Path, list[Path]] = defaultdict(list)
    for given in paths:
        added[nearest_folder(given)].append(Path(given))
    for number, above in enumerate(sorted(added, reverse=True)):  # the deepest first
        if above in added[above]:
            commands.append(shlex.join(["mount", "--bind", str(folder), str(above)]))
            continue
        original, copy = work / f"original-{number}", work / f"copy-{number}"
        original.mkdir(parents=True)
        for path in added[above]:
            link = copy / path.relative_to(above)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(folder)
        for entry in above.iterdir():
            if not os.path.lexists(link := copy / entry.name):
                link.symlink_to(entry.readlink() if entry.is_symlink() else original / entry.name)
        commands.append(shlex.join(["mount", "--rbind", str(above), str(original)]))
        commands.append(shlex.join(["mount", "--bind", str(copy), str(above)]))
    return commands


def nearest_folder(path: str) -> Path:
    """The path itself if it is a folder, and otherwise the nearest one above it."""
    return next(folder for folder in (Path(path), *Path(path).parents) if os.path.isdir(folder))  # noqa: PTH112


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
