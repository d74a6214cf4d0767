"""Subjects that the user describes: by a command line, or by a subject file."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta, field

from schedcheck.documents import Words, convert, read_one
from schedcheck.errors import InputError
from schedcheck.features import PLACEMENT, Feature
from schedcheck.subjects.roles import read_roles
from schedcheck.subjects.subject import DEFAULT_NAME, Deadlines, Subject


class _File(Words, frozen=True, kw_only=True):
    command: str | list[str]
    scheduler_name: str = DEFAULT_NAME
    env: dict[str, str] = {}
    files: dict[Annotated[str, Meta(pattern=r"^\w[\w.-]*$")], str] = {}
    features: list[Feature] | None = None
    lease: Annotated[str, Meta(pattern="^[^/]+/[^/]+$")] | None = None
    rbac: str | None = None
    deadlines: Deadlines = field(default_factory=Deadlines)


def from_command(line: str, name: str | None) -> Subject:
    def error(cause: str) -> InputError:
        return InputError(f"--scheduler: {cause}")

    return Subject(
        title=line,
        scheduler_name=name or DEFAULT_NAME,
        command=_runnable(line, Path.cwd(), os.environ, error),
        cwd=Path.cwd(),
        features=PLACEMENT,
    )


def from_file(path: Path, name: str | None) -> Subject:
    """Its paths, and its command, start from the file's own folder."""
    document, where = read_one(path)
    file, folder = convert(document, _File, where), path.resolve().parent
    features = PLACEMENT if file.features is None else frozenset(file.features)
    if "leader-election" in features and not file.lease:
        raise (where / "features").error("leader-election needs `lease: NAMESPACE/NAME`")
    if not is_scheduler_name(file.scheduler_name):
        raise (where / "scheduler-name").error("a scheduler name is lower-case, as a DNS name is")
    return Subject(
        title=str(path),
        scheduler_name=name or file.scheduler_name,
        command=_runnable(file.command, folder, os.environ | file.env, (where / "command").error),
        cwd=folder,
        env=file.env,
        files=file.files,
        features=features | {"leader-election"} if file.lease else features,
        lease=file.lease,
        roles=read_roles(folder / file.rbac) if file.rbac else None,
        deadlines=file.deadlines,
    )


def is_scheduler_name(name: str) -> bool:
    return re.fullmatch(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?", name) is not None


def _runnable(
    command: str | Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    error: Callable[[str], InputError],
) -> tuple[str, ...]:
    """No shell runs it, so quotes group words and nothing else is special."""
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError as problem:
        raise error(f"cannot split the command into words: {str(problem).lower()}") from None
    if not words:
        raise error("the command is empty")
    program, *arguments = words
    path = folder / program
    found = shutil.which(path if "/" in program else program, path=env.get("PATH"))
    if found is None:
        if path.is_file():
            raise error(f"{program} is a file, but not a program on PATH; say what runs it")
        raise error(
            f"there is no command {program!r}; "
            "give reference, kube-scheduler, a subject file or a command line"
        )
    for script in arguments[:1]:
        if re.fullmatch(r"[^-{][^{]*\.(py|sh|js)", script) and not (folder / script).exists():
            raise error(f"there is no file {script} for {program} to run")
    return (str(Path(found).absolute()), *arguments)
