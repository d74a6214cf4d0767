"""The containers of one kind cluster: made, entered and removed."""

import contextlib
import secrets
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from schedcheck.clusters import conda
from schedcheck.clusters.kind.engine import PROVIDER
from schedcheck.errors import HarnessError, InputError
from schedcheck.processes import Child

WORKERS = {"node-1": "worker", "node-2": "worker2", "node-3": "worker3"}
"""Each Node's name, and how the name of its container ends."""

_PACKAGE = "kubernetes-kind"
_CREATION = 1200  # it may have a gigabyte to pull


def find_kind() -> Path:
    """The one on PATH, or else conda-forge's newest."""
    if found := shutil.which("kind"):
        return Path(found).absolute()
    newest = (conda.installed(_PACKAGE) or conda.releases(_PACKAGE))[-1:]
    if not newest:
        raise InputError("kind is not on PATH, and conda-forge has none for this platform")
    return conda.install(_PACKAGE, newest[0]) / "kind"


class Containers:
    """The name is new each time, since pytest-kind would adopt any cluster that had it."""

    def __init__(self, engine: str, folder: Path) -> None:
        self.name = f"schedcheck-{secrets.token_hex(5)}"
        self.control_plane = f"{self.name}-control-plane"
        self.workers = {node: f"{self.name}-{role}" for node, role in WORKERS.items()}
        self.kubeconfig = folder / "kind.kubeconfig"
        self._engine = engine
        self._folder = folder
        self._kind = find_kind()
        self._env = ["env", f"{PROVIDER}={engine}", f"KUBECONFIG={self.kubeconfig}"]

    def create(self, *, shape: Path, node_image: str, pod_image: str) -> None:
        """A pod image that the engine has is copied to the nodes; any other, they pull."""
        at_hand = _run([self._engine, "image", "inspect", "--", pod_image]).returncode == 0
        program = [sys.executable, "-P", "-m", f"{__package__}.create"]
        arguments = [self.name, str(self.kubeconfig), node_image, str(shape)]
        command = [*self._env, f"SCHEDCHECK_KIND={self._kind}", *program, *arguments]
        if at_hand:
            command.append(pod_image)
        with Child(command, log=self._folder / "create.log", cwd=self._folder) as child:
            try:
                failed = child.wait(_CREATION)
            except subprocess.TimeoutExpired:
                raise HarnessError(f"kind made no cluster in {_CREATION}s") from None
        if failed:
            raise HarnessError(f"kind could not create a cluster: {_complaint(child.tail(1000))}")

    def command(self, container: str, script: str, *arguments: str) -> list[str]:
        return [self._engine, "exec", container, "sh", "-euc", script, "sh", *arguments]

    def shell(self, container: str, script: str, *arguments: str) -> str:
        """Runs a script in a node, and returns its output."""
        done = _run(self.command(container, script, *arguments))
        if done.returncode:
            raise HarnessError(f"a command failed in {container}: {done.stderr.strip()}")
        return done.stdout

    def removal(self) -> list[str]:
        return self._kind_command("delete", "cluster")

    def remove(self) -> None:
        if (done := _run(self.removal())).returncode:
            raise HarnessError(f"kind could not delete {self.name}: {_complaint(done.stderr)}")

    def save_logs(self, folder: Path) -> None:
        """As much as can be had from nodes that may be broken."""
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(OSError):
            shutil.copy(self._folder / "create.log", folder)
        with contextlib.suppress(HarnessError):
            _run(self._kind_command("export", "logs", str(folder.absolute())))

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

    def _kind_command(self, *words: str) -> list[str]:
        return [*self._env, str(self._kind), *words, f"--name={self.name}"]


def _run(command: list[str]) -> "subprocess.CompletedProcess[str]":
    """In a session of its own, so that a second Ctrl-C does not cut a removal short."""
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=180,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired as error:
        raise HarnessError(f"the container engine did not answer in {error.timeout:g}s") from None


def _complaint(output: str) -> str:
    """kind ends with an ERROR line and then the output of what failed, which may be long."""
    lines = [line for line in output.rpartition("ERROR: ")[2].splitlines() if line.strip()]
    return "\n".join(lines if len(lines) <= 8 else [lines[0], "...", *lines[-6:]])
