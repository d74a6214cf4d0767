"""From the command or image that a user wrote to something that can be run."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from schedcheck.clusters.kind import engine
from schedcheck.documents import Where
from schedcheck.errors import InputError
from schedcheck.subjects.program import Image

IMAGE_NAME = r"^\w\S*$"


def pulled(name: str, where: Where) -> Image:
    """Pulls the image if need be, so that the pull does not count against the subject's start."""
    try:
        client = engine.find()
    except engine.NoEngine as why:
        raise where.error(f"an image needs a container engine, but {why}") from None
    if why_not := why_not_pulled(client, name):
        raise where.error(why_not)
    return Image(name, client)


def why_not_pulled(client: str, name: str) -> str | None:
    """Pulls an image unless the engine has it. Returns the cause if that fails."""
    for words in (["image", "inspect"], ["pull"]):
        done = subprocess.run([client, *words, name], capture_output=True, text=True)
        if done.returncode == 0:
            return None
    return f"{client} cannot get {name}: {' '.join(done.stderr.split())}"


def argv(command: str | Sequence[str], error: Callable[[str], InputError]) -> tuple[str, ...]:
    """Splits a command into arguments. Quotes group words, and no other shell syntax applies."""
    try:
        return tuple(shlex.split(command) if isinstance(command, str) else command)
    except ValueError as problem:
        raise error(f"cannot split the command into words: {str(problem).lower()}") from None


def runnable(
    command: str | Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    error: Callable[[str], InputError],
) -> tuple[str, ...]:
    """The command's arguments, with the program's absolute path. Raises if it cannot be run."""
    if not (words := argv(command, error)):
        raise error("the command is empty")
    program, *arguments = words
    path = folder / program
    executable = shutil.which(path if "/" in program else program, path=env.get("PATH"))
    if executable is None:
        if path.is_file():
            raise error(f"{program} is a file, but not a program on PATH; say what runs it")
        raise error(
            f"there is no command {program!r}; "
            "give reference, kube-scheduler, a subject file or a command line"
        )
    for script in arguments[:1]:
        if re.fullmatch(r"[^-{][^{]*\.(py|sh|js)", script) and not (folder / script).exists():
            raise error(f"there is no file {script} for {program} to run")
    return (str(Path(executable).absolute()), *arguments)
