"""Leads a program that would load the user's kubeconfig to its replica's own.

Programs come by that path in three ways, and each has its answer here:

- From $HOME, or from Java's `user.home`: a stand-in home, of links to all that the real one has.
- From an argument, a variable or a configuration file: the path is replaced.
- From the passwd entry, or from their own code: `mounts` covers the file, where Linux allows it.

The user's kubeconfigs are never opened, and nothing is written in the real home.
"""

import contextlib
import os
import pwd
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

_CONFIG = ".kube/config"
_NOT_LINKED = ("config", "config.lock", "cache", "http-cache")  # in .kube
# Tools keep paths in these, or key their caches by them, so they go on seeing the real path.
_TOOL_FOLDERS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "GOPATH": "go",
    "CARGO_HOME": ".cargo",
    "RUSTUP_HOME": ".rustup",
    "PYENV_ROOT": ".pyenv",
    "GRADLE_USER_HOME": ".gradle",
}
_AFTER_ITS_NAME = re.compile(
    r"""(?i)((?:(?<![\w-])--?kube-?config[ \0]+|kube[-_]?config["']? *[=:] *)["']?)"""
    r"""([^\s\0"',{}]+)"""
)
_CONFIGURATIONS = (".yaml", ".yml", ".json", ".toml", ".ini", ".conf", ".cfg", ".properties")
_LARGEST_CONFIGURATION = 2**20


class Redirection:
    """Replaces the paths of the user's kubeconfigs by `own`. Relative ones start from `cwd`."""

    def __init__(self, own: Path, cwd: Path) -> None:
        self._own, self._cwd = own, cwd
        inherited = os.environ.get("KUBECONFIG", "").split(os.pathsep)
        paths = [str(home / _CONFIG) for home in _homes()]
        paths += [os.path.abspath(path) for path in inherited if os.path.isfile(path)]  # noqa: PTH100, PTH113
        spellings = [rf"(?:~[\w.-]*|\$HOME|\$\{{HOME\}})/{re.escape(_CONFIG)}"]
        spellings += map(re.escape, paths)
        self._known = re.compile(rf"(?<![\w./}})-])(?:{'|'.join(spellings)})(?![\w./-])")
        self.kubeconfigs = {Path(path) for path in paths}
        """The user's, whether or not they exist. Each that a text is found to name is added."""

    def text(self, text: str) -> str:
        """Replaces the known paths, and any other file that is given as a kubeconfig."""
        return _AFTER_ITS_NAME.sub(self._if_a_file, self._known.sub(lambda _: str(self._own), text))

    def variables(self, variables: Mapping[str, str]) -> dict[str, str]:
        return {
            name: self.text(f"{name}={value}").removeprefix(f"{name}=")
            for name, value in variables.items()
        }

    def command(self, words: Sequence[str]) -> list[str]:
        """Also gives it a copy of each configuration file that names one of the kubeconfigs."""
        redirected = self.text("\0".join(words)).split("\0") if words else []
        for number, word in enumerate(redirected):
            flag, equals, value = word.rpartition("=")
            if value.endswith(_CONFIGURATIONS) and (copy := self._copy(self._cwd / value, number)):
                redirected[number] = f"{flag}{equals}{copy}"
        return redirected

    def _if_a_file(self, named: re.Match[str]) -> str:
        path = self._cwd / os.path.expanduser(named[2])  # noqa: PTH111
        if path.is_relative_to(self._own.parent) or not os.path.isfile(path):  # noqa: PTH113
            return named[0]
        self.kubeconfigs.add(path)
        return f"{named[1]}{self._own}"

    def _copy(self, path: Path, number: int) -> Path | None:
        try:
            if not path.is_file() or path.stat().st_size > _LARGEST_CONFIGURATION:
                return None
            text = path.read_text(encoding="utf-8", errors="surrogateescape")
        except OSError:  # which the program itself will report
            return None
        if (redirected := self.text(text)) == text:
            return None
        copy = self._own.with_name(f".{number}-{path.name}")
        copy.write_text(redirected, encoding="utf-8", errors="surrogateescape")
        return copy


def stand_in(
    folder: Path, kubeconfig: Path, environment: Mapping[str, str], kubeconfigs: Collection[Path]
) -> dict[str, str]:
    """Makes `folder` a home whose kubeconfig is this one. Returns the variables that lead to it.

    To remove the folder removes only the links, and what the program has made beside them.
    """
    real = Path(environment.get("HOME") or next(iter(_homes()), folder)).absolute()
    _link_entries(real, folder, but=[".kube"])
    others = [path.name for path in kubeconfigs if path.parent == real / ".kube"]
    _link_entries(real / ".kube", folder / ".kube", but=[*_NOT_LINKED, *others])
    for name in {"config", *others}:
        (folder / ".kube" / name).symlink_to(kubeconfig)
    variables = {"HOME": str(folder)}
    for name, path in _TOOL_FOLDERS.items():
        if not environment.get(name) and os.path.isdir(real / path):  # noqa: PTH112
            variables[name] = str(real / path)
    java = f'{environment.get("JAVA_TOOL_OPTIONS", "")} -Duser.home="{folder}"'
    return variables | {"JAVA_TOOL_OPTIONS": java.strip()}


def _homes() -> list[Path]:
    """The user's home by $HOME, and by the passwd entry."""
    homes = [os.environ.get("HOME", "")]
    with contextlib.suppress(KeyError):  # in a container, a user may have no entry
        homes.append(pwd.getpwuid(os.getuid()).pw_dir)
    return [Path(home).absolute() for home in homes if home]


def _link_entries(source: Path, folder: Path, *, but: Collection[str]) -> None:
    folder.mkdir()
    try:
        entries = list(source.iterdir())
    except OSError:  # there is no such folder, or it is another user's
        return
    for entry in entries:
        if entry.name not in but:
            (folder / entry.name).symlink_to(entry)
