"""Chooses what runs in the place of a manifest's container: a build of the user's, or its image."""

import mmap
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from schedcheck.clusters.kind import engine
from schedcheck.documents import Where, unknown
from schedcheck.errors import InputError
from schedcheck.subjects import commands
from schedcheck.subjects.containers import Finder
from schedcheck.subjects.install import Container
from schedcheck.subjects.processes import ProcessKeys


class Builds:
    """The folders and files that the user named. A build on PATH comes after these."""

    def __init__(self, folders: Sequence[Path] = (), files: Mapping[str, Path] | None = None):
        self._folders, self._files = folders, files or {}

    @classmethod
    def named(cls, option: str | None) -> Self:
        """Reads `--programs`: folders, programs and PROCESS=FILE, with commas between."""
        folders, files = [], {}
        for entry in filter(None, (option or "").split(",")):
            name, equals, given = entry.partition("=")
            if not equals or "/" in name:
                name, given = Path(entry).name, entry
            path = Path(os.path.expanduser(given)).absolute()  # noqa: PTH111
            if given == entry and os.path.isdir(path):  # noqa: PTH112
                folders.append(path)
            elif shutil.which(path):
                files[name] = path
            else:
                raise InputError(f"--programs: {given} is neither a folder nor a program")
        return cls(folders, files)

    def provide(
        self, processes: Mapping[str, ProcessKeys], containers: Sequence[Container], where: Where
    ) -> dict[str, ProcessKeys]:
        """Gives each process that has a `container` a command or an image.

        An optional one with no build is left out, unless all run as images. For others that have
        neither, one InputError names them all. A container that is yet to be made needs an engine.
        """
        provided: dict[str, ProcessKeys] = {}
        wanted: list[str] = []
        causes: list[str] = []
        has_builds = any(keys.container and keys.command for keys in processes.values())
        for name, keys in processes.items():
            if not keys.container or keys.command or keys.image:
                provided[name] = keys
                continue
            container = keys.container.find(containers, where)
            if build := self._find(name, keys.container, container):
                provided[name] = replace(keys, command=[build])
                has_builds = True
            elif keys.optional and (has_builds or causes):
                continue
            elif why := (causes[0] if causes else _why_no_image(container)):
                if not keys.optional:
                    wanted.append(keys.container.program)
                    causes.append(why)
            else:
                provided[name] = replace(keys, image=container.image if container else None)
        if wanted:
            raise where.error(
                f"needs the programs {', '.join(wanted)}. Put your builds on PATH, or name them"
                " with `--programs FOLDER` or `--programs PROCESS=FILE`. The manifest's images"
                f" would do, but {causes[0]}"
            )
        return provided

    def refuse_unused(
        self, processes: Mapping[str, ProcessKeys], containers: Sequence[Container] = ()
    ) -> None:
        """Raises InputError for a named build that would not run, lest another be tested."""
        names = set()
        for name, keys in processes.items():
            if keys.container and not keys.command and not keys.image:
                names |= {name, keys.container.program}
                names.update(match.program for match in keys.container.matches(containers))
        if not names and (self._folders or self._files):
            raise InputError("--programs: this subject takes no program from an install manifest")
        for name in self._files.keys() - names:
            cause = unknown("process", name, names)
            raise InputError(f"--programs: {cause}\nName a build as PROCESS=FILE.")

    def _find(self, process: str, finder: Finder, container: Container | None) -> str | None:
        names = [finder.program, container.program] if container else [finder.program]
        for name in (process, *names):
            if name in self._files:
                return str(self._files[name])
        for folder in self._folders:
            for name in names:
                if build := shutil.which(folder / name):
                    return str(build)
        for entry in os.get_exec_path():
            for name in names if finder.built_from else names[:1]:
                build = shutil.which(Path(entry, name).absolute())
                if build and (not finder.built_from or _is_built_from(build, finder.built_from)):
                    return str(build)
        return None


def _why_no_image(container: Container | None) -> str | None:
    try:
        client = engine.find()
    except engine.NoEngine as why:
        return str(why)
    if container and not re.fullmatch(commands.IMAGE_NAME, container.image):
        return f"{container.image!r} is not the name of one"
    return commands.why_not_pulled(client, container.image) if container else None


def _is_built_from(program: str | Path, module: str) -> bool:
    """Whether a program holds the module's name, as Go's builds do."""
    try:
        with (
            Path(program).open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return content.find(module.encode()) >= 0
    except (OSError, ValueError):  # it is unreadable, or empty
        return False
