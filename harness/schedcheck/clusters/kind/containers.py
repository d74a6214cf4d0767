"""The containers of one kind cluster: made, entered and removed."""

import contextlib
import secrets
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from schedcheck.clusters.kind.engine import PROVIDER
from schedcheck.clusters.kind.program import find_kind
from schedcheck.errors import HarnessError
from schedcheck.privacy.redaction import Redactor
from schedcheck.processes import Child, private_folder
from schedcheck.processes.waiting import eventually

WORKERS = {"node-1": "worker", "node-2": "worker2", "node-3": "worker3"}
"""Each Node's name, and how the name of its container ends."""

_PULL_TRIES = 3
_PULL_BEGINS = 60
_PULL_ENDS = 1200
_CREATION_STEP = 300


class Containers:
    """Makes, enters and removes one cluster's containers.

    The name is new each time, since pytest-kind would adopt any cluster that had it.
    """

    def __init__(self, engine: str, folder: Path, node_image: str) -> None:
        self.name = f"schedcheck-{secrets.token_hex(5)}"
        self.control_plane = f"{self.name}-control-plane"
        self.workers = {node: f"{self.name}-{role}" for node, role in WORKERS.items()}
        self.kubeconfig = folder / "kind.kubeconfig"
        self._engine = engine
        self._folder = folder
        self._node_image = node_image
        self._kind = find_kind(node_image)
        self._env = ["env", f"{PROVIDER}={engine}", f"KUBECONFIG={self.kubeconfig}"]

    def pull(self) -> None:
        """Pulls the node image. kind would too, but shows nothing to tell a hang from a pull."""
        if self._has(self._node_image):
            return
        failure = f"{self._engine} cannot pull {self._node_image.partition('@')[0]}"
        command = [self._engine, "pull", "--", self._node_image]
        for attempt in range(_PULL_TRIES):
            with Child(command, log=self._folder / f"pull-{attempt}.log") as child:
                if not _goes_on(child, _PULL_BEGINS, since=""):
                    raise HarnessError(f"{failure}: it said nothing in {_PULL_BEGINS}s")
                try:
                    if child.wait(_PULL_ENDS) == 0:
                        return
                except subprocess.TimeoutExpired:
                    raise HarnessError(f"{failure} in {_PULL_ENDS}s") from None
        raise HarnessError(f"{failure}: {child.tail(1).strip()}")

    def create(self, *, shape: Path, pod_image: str) -> None:
        """Creates the cluster. A pod image that the engine has is copied to the nodes."""
        program = [sys.executable, "-P", "-m", f"{__package__}.create"]
        arguments = [self.name, str(self.kubeconfig), self._node_image, str(shape)]
        command = [*self._env, f"SCHEDCHECK_KIND={self._kind}", *program, *arguments]
        with Child(command, log=self._folder / "create.log", cwd=self._folder) as child:
            while child.poll() is None:
                if not _goes_on(child, _CREATION_STEP, since=child.tail()):
                    last = child.tail(1).strip()
                    raise HarnessError(f"kind made no progress in {_CREATION_STEP}s after: {last}")
        if child.poll():
            raise HarnessError(f"kind could not create a cluster: {_complaint(child.tail(1000))}")
        if self._has(pod_image):
            self._copy(pod_image)

    def command(self, container: str, script: str, *arguments: str) -> list[str]:
        return [self._engine, "exec", container, "sh", "-euc", script, "sh", *arguments]

    def shell(self, container: str, script: str, *arguments: str) -> str:
        """Runs a script in a node, and returns its output."""
        done = _run(self.command(container, script, *arguments))
        if done.returncode:
            raise HarnessError(f"a command failed in {container}: {done.stderr.strip()}")
        return done.stdout

    def on_workers(self, script: str, *arguments: str) -> list[str]:
        """Runs a script in all workers at once."""
        with ThreadPoolExecutor() as pool:
            nodes = self.workers.values()
            return list(pool.map(lambda node: self.shell(node, script, *arguments), nodes))

    def removal(self) -> list[str]:
        return self._kind_command("delete", "cluster")

    def remove(self) -> None:
        if (done := _run(self.removal())).returncode:
            raise HarnessError(f"kind could not delete {self.name}: {_complaint(done.stderr)}")

    def save_logs(self, folder: Path, redactor: Redactor) -> None:
        """Saves as many logs as can be had from nodes that may be broken.

        A kubelet logs the whole spec of a container that fails to start, and the engine the
        nodes' proxy settings, so the logs reach `folder` only through the redactor.
        """
        folder.mkdir(parents=True, exist_ok=True)
        with private_folder() as exported:
            with contextlib.suppress(OSError):
                shutil.copy(self._folder / "create.log", exported)
            with contextlib.suppress(HarnessError):
                _run(self._kind_command("export", "logs", str(exported)))
            for path in filter(Path.is_file, exported.rglob("*")):
                saved = folder / path.relative_to(exported)
                saved.parent.mkdir(parents=True, exist_ok=True)
                with path.open("rb") as lines, saved.open("wb") as file:
                    file.writelines(map(redactor.blank, lines))

    def directions(self) -> str:
        """How to reach, and later remove, a cluster that is left running."""
        kind = f"{PROVIDER}={self._engine} {shlex.quote(str(self._kind))}"
        file = f"{self.name}.kubeconfig"
        return (
            f"kept the kind cluster {self.name}\n"
            f"  reach it:  {kind} export kubeconfig --name {self.name} --kubeconfig {file}\n"
            f"             kubectl --kubeconfig {file} get pods\n"
            f"  delete it: {kind} delete cluster --name {self.name} --kubeconfig {file}"
        )

    def _has(self, image: str) -> bool:
        return _run([self._engine, "image", "inspect", "--", image], within=30).returncode == 0

    def _copy(self, image: str) -> None:
        """Copies an image to the nodes, through an archive.

        `kind load docker-image` would call docker whatever the engine. Docker cannot export some
        multi-platform images; the nodes then pull it.
        """
        archive = self._folder / "pod-image.tar"
        if _run([self._engine, "save", f"--output={archive}", "--", image]).returncode == 0:
            _run(self._kind_command("load", "image-archive", str(archive)))
        archive.unlink(missing_ok=True)

    def _kind_command(self, *words: str) -> list[str]:
        return [*self._env, str(self._kind), *words, f"--name={self.name}"]


def _goes_on(child: Child, within: float, *, since: str) -> bool:
    """Whether it ends in that time, or its output changes."""
    return eventually(
        lambda: child.poll() is not None or child.tail() != since, within=within, every=0.2
    )


def _run(command: list[str], within: float = 180) -> "subprocess.CompletedProcess[str]":
    """Runs a command in its own session, so that a second Ctrl-C does not cut a removal short."""
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=within,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired as error:
        raise HarnessError(f"the container engine did not answer in {error.timeout:g}s") from None


def _complaint(output: str) -> str:
    """The gist of kind's error: its ERROR line, and the end of the output that follows it."""
    lines = [line for line in output.rpartition("ERROR: ")[2].splitlines() if line.strip()]
    return "\n".join(lines if len(lines) <= 8 else [lines[0], "...", *lines[-6:]])
