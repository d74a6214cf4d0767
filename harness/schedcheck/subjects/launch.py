"""Starts one process of a replica: as a command, as if inside a pod, or in a container."""

import contextlib
import os
import re
import secrets
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from schedcheck.clusters.endpoint import write_kubeconfig
from schedcheck.clusters.pki import Serving
from schedcheck.processes import Child, at_death
from schedcheck.subjects.program import Program

# Inside a CI pod these would lead the subject to the cluster that runs the CI.
_NOT_INHERITED = ("KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "KUBERNETES_MASTER")
_SECRETS = "/var/run/secrets/kubernetes.io"
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")  # on in Ubuntu 24.04

# A private /var/run, seen by nothing else, in which the account's folder is $0.
_AS_IN_A_POD = (
    *("unshare", "-Urm", "sh", "-c"),
    f"mount -t tmpfs tmpfs /var/run && mkdir -p {_SECRETS}"
    f' && ln -s "$0" {_SECRETS}/serviceaccount && exec "$@"',
)


class Launch:
    """Writes the replica's credentials and files into `folder`, whose parent must be private."""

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
    ) -> None:
        self._program = program
        self._folder = folder
        self._account = folder / "serviceaccount"
        self._account.mkdir(parents=True)
        home = program.account[0] if program.account else "kube-system"
        account = {"token": token, "ca.crt": ca_file.read_text(), "namespace": home}
        for file, text in account.items():
            (self._account / file).write_text(text)
        for file, text in program.mounted.items():
            (folder / file).write_text(text, encoding="utf-8")
        if serving:
            shutil.copy(serving.cert_file, folder / "tls.crt")
            shutil.copy(serving.key_file, folder / "tls.key")
            shutil.copy(serving.ca_file, folder / "ca.crt")
        kubeconfig = write_kubeconfig(
            folder / "kubeconfig", url=url, ca_file=self._account / "ca.crt", token=token
        )
        values = {
            **(values or {}),
            "kubeconfig": str(kubeconfig),
            "name": name,
            "replica": replica,
            "elect": "true" if replicas > 1 else "false",
            "port": str(port),
            "files": str(folder),
        }
        for file, template in program.files.items():
            (folder / file).write_text(_fill(template, values), encoding="utf-8")
        if program.image:  # its user may be anyone
            for path in (folder, *folder.rglob("*")):
                path.chmod(0o755 if path.is_dir() else 0o644)
        self.command = [_fill(word, values) for word in program.command]
        self._own_env = _credentials(program, url, kubeconfig) | {"PYTHONUNBUFFERED": "1"}
        self._own_env |= {key: _fill(value, values) for key, value in program.env.items()}

    def environment(self) -> dict[str, str]:
        dropped = (*_NOT_INHERITED, "KUBECONFIG")
        env = {key: value for key, value in os.environ.items() if key not in dropped}
        for spelling in ("NO_PROXY", "no_proxy"):
            env[spelling] = ",".join(filter(None, [env.get(spelling), "127.0.0.1"]))
        return env | self._own_env

    def start(self, *, log: Path, redact: Sequence[str], log_limit: int) -> Child:
        program = self._program
        if program.image:
            options = [
                *("--network=host", "--no-healthcheck"),
                f"--volume={self._folder}:{self._folder}:ro,z",
                f"--volume={self._account}:{_SECRETS}/serviceaccount:ro,z",
                *(f"--env={key}={value}" for key, value in self._own_env.items()),
                *(f"--entrypoint={word}" for word in self.command[:1]),
            ]
            arguments = [*options, "--", program.image.name, *self.command[1:]]
            return _Container(program.image.engine, arguments, log, redact, log_limit)
        wrapper = [*_AS_IN_A_POD, str(self._account)] if program.in_cluster else []
        return Child(
            [*wrapper, *self.command],
            env=self.environment(),
            cwd=program.cwd,
            log=log,
            redact=redact,
            log_limit=log_limit,
        )


def why_not_as_in_a_pod() -> str | None:
    """Some systems forbid the user namespaces on which `in-cluster` rests."""
    try:
        tried = subprocess.run([*_AS_IN_A_POD, "/", "true"], capture_output=True, text=True)
    except OSError as error:
        return f"unshare cannot be run: {error.strerror}"
    if tried.returncode == 0:
        return None
    cause = tried.stderr.strip() or "unshare failed"
    if _APPARMOR.exists() and _APPARMOR.read_text().strip() != "0":
        return f"{cause}; `sudo sysctl kernel.{_APPARMOR.name}=0` allows it"
    return cause


def _credentials(program: Program, url: str, kubeconfig: Path) -> dict[str, str]:
    """A container gets both kinds. A program with only in-cluster ones must find no other."""
    address = urlsplit(url)
    in_cluster = {
        "KUBERNETES_SERVICE_HOST": str(address.hostname),
        "KUBERNETES_SERVICE_PORT": str(address.port),
    }
    if program.in_cluster:
        return in_cluster | {"KUBECONFIG": os.devnull}
    return {"KUBECONFIG": str(kubeconfig)} | (in_cluster if program.image else {})


def _fill(template: str, values: Mapping[str, str]) -> str:
    """Any other braces are the subject's own."""
    return re.sub(r"\{([\w:-]+)\}", lambda found: values.get(found[1], found[0]), template)


class _Container(Child):
    """The child is only the engine's client, so signals go through the engine."""

    def __init__(
        self, engine: str, arguments: list[str], log: Path, redact: Sequence[str], log_limit: int
    ) -> None:
        self._engine, self._name = engine, f"schedcheck-{secrets.token_hex(6)}"
        self._cleanup = contextlib.ExitStack()
        self._cleanup.enter_context(at_death([engine, "rm", "--force", self._name]))
        self._cleanup.callback(self._tell, "rm", "--force")
        # With no log driver, a flood of output is not kept a second time by the engine.
        command = [engine, "run", f"--name={self._name}", "--log-driver=none", *arguments]
        super().__init__(command, log=log, redact=redact, log_limit=log_limit)

    def pause(self) -> None:
        self._tell("pause")

    def resume(self) -> None:
        self._tell("unpause")

    def kill(self) -> None:
        super().kill()
        self._cleanup.close()

    def _tell(self, *words: str) -> None:
        subprocess.run([self._engine, *words, self._name], capture_output=True, check=False)
