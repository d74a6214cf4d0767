"""Starts one process of a replica: as a command, as if inside a pod, or in a container."""

import contextlib
import os
import re
import secrets
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from schedcheck.clusters.endpoint import write_kubeconfig
from schedcheck.clusters.pki import Serving
from schedcheck.privacy.redaction import Redactor, command_secrets, inherited_secrets, secrets_of
from schedcheck.processes import Child, at_death
from schedcheck.subjects import home, mounts
from schedcheck.subjects.program import Program

# Inside a CI pod these would lead the subject to the cluster that runs the CI.
_NOT_INHERITED = ("KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "KUBERNETES_MASTER")
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")  # on in Ubuntu 24.04


class Launch:
    """Writes the replica's credentials and files into `folder`, whose parent must be private.

    The replica's token and its program's secrets are added to `redactor`, which filters its log.
    """

    def __init__(
        self,
        program: Program,
        folder: Path,
        *,
        name: str,
        replica: str,
        replicas: int,
        port: int,
        url: str,
        ca_file: Path,
        token: str,
        serving: Serving | None = None,
        values: Mapping[str, str] | None = None,
        redactor: Redactor | None = None,
    ) -> None:
        self._program = program
        self._folder = folder
        self._account = folder / "serviceaccount"
        self._scratch = folder.with_name(f"{folder.name}.scratch")
        self._scratch.mkdir(parents=True)
        self._kubeconfig = self._write_credentials(url, ca_file, token, serving)
        values = {
            **(values or {}),
            "kubeconfig": str(self._kubeconfig),
            "name": name,
            "replica": replica,
            "elect": "true" if replicas > 1 else "false",
            "port": str(port),
            "files": str(folder),
            "scratch": str(self._scratch),
        }
        redirection = home.Redirection(self._kubeconfig, program.cwd or Path.cwd())
        for file, text in program.mounted.items():
            (folder / file).write_text(redirection.text(text), encoding="utf-8")
        for file, template in program.files.items():
            (folder / file).write_text(redirection.text(_fill(template, values)), encoding="utf-8")
        self.command = redirection.command([_fill(word, values) for word in program.command])
        declared = {key: _fill(value, values) for key, value in program.env.items()}
        self._env = _credentials(program, url, self._kubeconfig) | {"PYTHONUNBUFFERED": "1"}
        self._env |= redirection.variables(declared)
        if program.image:  # its user may be anyone
            for path in (folder, *folder.rglob("*")):
                path.chmod(0o755 if path.is_dir() else 0o644)
        else:
            self._env = redirection.variables(_inherited()) | self._env
            stand_in = folder.with_name(f"{folder.name}.home")
            self._env |= home.stand_in(
                stand_in, self._kubeconfig, self._env, redirection.kubeconfigs
            )
        self._wrapper = [] if program.image else self._mounting(redirection.kubeconfigs)
        self._redactor = redactor or Redactor()
        self._redactor.add([token], _secrets(program, declared))

    def environment(self) -> dict[str, str]:
        return dict(self._env)

    def start(self, *, log: Path, log_limit: int) -> Child:
        program, redactor = self._program, self._redactor
        if program.image:
            options = [
                *("--network=host", "--no-healthcheck"),
                f"--volume={self._folder}:{self._folder}:ro,z",
                f"--volume={self._account}:{mounts.ACCOUNT_FOLDER}:ro,z",
                *(f"--volume={self._folder}:{path}:ro,z" for path in program.files_at),
                *([f"--tmpfs={self._scratch}:mode=1777"] if program.uses("{scratch}") else []),
                *(f"--env={key}={value}" for key, value in self._env.items()),
            ]
            if self.command and not program.image.own_entrypoint:
                options.append(f"--entrypoint={self.command[0]}")
            arguments = [*options, "--", program.image.name, *self.command[1:]]
            return _Container(program.image.engine, arguments, log, redactor, log_limit)
        return Child(
            [*self._wrapper, *self.command],
            env=self._env,
            cwd=program.cwd,
            log=log,
            redactor=redactor,
            log_limit=log_limit,
        )

    def _write_credentials(
        self, url: str, ca_file: Path, token: str, serving: Serving | None
    ) -> Path:
        """Writes a pod's account files, any certificate, and the kubeconfig, which it returns."""
        folder, account = self._folder, self._program.account
        self._account.mkdir(parents=True)
        (self._account / "token").write_text(token)
        (self._account / "ca.crt").write_text(ca_file.read_text())
        (self._account / "namespace").write_text(account[0] if account else "kube-system")
        if serving:
            shutil.copy(serving.cert_file, folder / "tls.crt")
            shutil.copy(serving.key_file, folder / "tls.key")
            shutil.copy(serving.ca_file, folder / "ca.crt")
        return write_kubeconfig(
            folder / "kubeconfig", url=url, ca_file=self._account / "ca.crt", token=token
        )

    def _mounting(self, users_kubeconfigs: Iterable[Path]) -> list[str]:
        """The words to put before the command, if it needs mounts of its own."""
        covers = mounts.covers(users_kubeconfigs, by=self._kubeconfig)
        work = self._folder.with_name(f"{self._folder.name}.mounts")
        covers += mounts.showing(self._folder, self._program.files_at, work)
        if self._program.in_cluster:
            wrapper = mounts.as_in_a_pod(self._account, covers)
        else:
            wrapper = mounts.as_the_same_user(covers)
        return [*wrapper, *mounts.keeping_variables(self._env)] if wrapper else []


def why_not_as_in_a_pod() -> str | None:
    """Why `in-cluster` cannot work here. Some systems forbid the user namespaces that it needs."""
    return _with_remedy(mounts.why_not(*mounts.as_in_a_pod(Path("/"))))


def why_no_files_at(paths: Sequence[str]) -> str | None:
    """Why a command cannot be shown its files at these paths, as a clause after its name."""
    for path in paths:
        if mounts.nearest_folder(path) == Path("/"):
            return f"needs files at {path}, which a command can have only below an existing folder"
    if paths and not mounts.as_the_same_user(["true"]):
        cause = why_not_as_in_a_pod() or "unshare cannot map the user"
        return (
            f"needs files at {paths[0]}, so give it an image. A command cannot have them: {cause}"
        )
    return None


def _with_remedy(cause: str | None) -> str | None:
    if cause and _APPARMOR.exists() and _APPARMOR.read_text().strip() != "0":
        return f"{cause}; `sudo sysctl kernel.{_APPARMOR.name}=0` allows it"
    return cause


def _inherited() -> dict[str, str]:
    env = {key: value for key, value in os.environ.items() if key not in _NOT_INHERITED}
    for spelling in ("NO_PROXY", "no_proxy"):
        env[spelling] = ",".join(filter(None, [env.get(spelling), "127.0.0.1"]))
    return env


def _secrets(program: Program, declared: Mapping[str, str]) -> Iterator[str]:
    """The secrets that a program is given: in variables, in its command and in its files."""
    yield from secrets_of(declared, program.secret_variables)
    yield from inherited_secrets(program.secret_variables)
    for text in (shlex.join(program.command), *program.files.values()):
        yield from command_secrets(text)


def _credentials(program: Program, url: str, kubeconfig: Path) -> dict[str, str]:
    """The variables that lead a program to its link.

    A container gets both kinds. A program with only in-cluster ones must find no other.
    """
    address = urlsplit(url)
    in_cluster = {
        "KUBERNETES_SERVICE_HOST": str(address.hostname),
        "KUBERNETES_SERVICE_PORT": str(address.port),
    }
    if program.in_cluster:
        return in_cluster | {"KUBECONFIG": os.devnull}
    return {"KUBECONFIG": str(kubeconfig)} | (in_cluster if program.image else {})


def _fill(template: str, values: Mapping[str, str]) -> str:
    """Fills in the placeholders. Any other braces are the subject's own."""
    return re.sub(r"\{([\w:-]+)\}", lambda match: values.get(match[1], match[0]), template)


class _Container(Child):
    """A process in a container. The child is only the engine's client, so signals go that way."""

    def __init__(
        self, engine: str, arguments: list[str], log: Path, redactor: Redactor, log_limit: int
    ) -> None:
        self._engine, self._name = engine, f"schedcheck-{secrets.token_hex(6)}"
        self._cleanup = contextlib.ExitStack()
        self._cleanup.enter_context(at_death([engine, "rm", "--force", self._name]))
        self._cleanup.callback(self._tell, "rm", "--force")
        # With no log driver, a flood of output is not kept a second time by the engine.
        command = [engine, "run", f"--name={self._name}", "--log-driver=none", *arguments]
        super().__init__(command, log=log, redactor=redactor, log_limit=log_limit)

    def pause(self) -> None:
        self._tell("pause")

    def resume(self) -> None:
        self._tell("unpause")

    def kill(self) -> None:
        super().kill()
        self._cleanup.close()

    def _tell(self, *words: str) -> None:
        subprocess.run([self._engine, *words, self._name], capture_output=True, check=False)
