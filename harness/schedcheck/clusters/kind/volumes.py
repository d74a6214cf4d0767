"""Folders and block devices on the workers, made in batches because entering a node is slow.

A device is a loop device over a sparse file. Loop devices belong to the machine's kernel, not
to the node, so they must be released before the node is removed.
"""

import contextlib
import secrets
from collections import defaultdict

from schedcheck.clusters.kind.containers import Containers
from schedcheck.errors import HarnessError

_FILES = "/var/local/schedcheck"
_DEVICES = "/dev/schedcheck"

_FOLDERS = f"""
mkdir -p {_FILES}
set -- $(seq -f "{_FILES}/$1-%g" "$2")
mkdir -m 777 "$@"
printf '%s\\n' "$@"
"""

# A node's /dev is a copy made at its start. The kubelet needs entries for the loop devices
# that come later too: it locks each block volume with one of its own.
_LOOPS = f"""
if [ ! -d {_DEVICES} ]; then
  step=$(($(cat /sys/module/loop/parameters/max_part 2>/dev/null || echo 0) + 1))
  for n in $(seq 0 511); do [ -e /dev/loop$n ] || mknod /dev/loop$n b 7 $((n * step)); done
fi
mkdir -p {_DEVICES} {_FILES}
for name in $(seq -f "$1-%g" "$2"); do
  truncate -s 16M {_FILES}/$name.disk
  device=$(losetup --find --show {_FILES}/$name.disk)
  cp -a "$device" {_DEVICES}/$name
  echo {_DEVICES}/$name
done
"""

# By backing file, so only ours: first the kubelet's locks, then the devices under them.
_RELEASE = f"""
for file in {_DEVICES}/* {_FILES}/*.disk; do
  [ -e "$file" ] || continue
  for device in $(losetup --associated "$file" --noheadings --output NAME); do
    losetup --detach "$device" || :
  done
done
"""
_WIPE = f"{_RELEASE}\nrm -rf {_DEVICES}/* {_FILES}"


class Volumes:
    def __init__(self, containers: Containers) -> None:
        self._containers = containers
        self._workers = containers.workers
        self._spare: defaultdict[tuple[str, bool], list[str]] = defaultdict(list)

    def take(self, node: str, *, block: bool) -> str:
        if node not in self._workers:  # no kubelet will ever look
            return f"{_FILES}/nowhere"
        spare = self._spare[node, block]
        if not spare:
            spare += self._make(node, _LOOPS, 6) if block else self._make(node, _FOLDERS, 64)
        return spare.pop(0)

    def why_no_devices(self) -> str | None:
        node = next(iter(self._workers))
        try:
            self.take(node, block=True)
        except HarnessError as error:
            return str(error).splitlines()[-1].rpartition(f"{self._workers[node]}: ")[2]
        return None

    def wipe(self) -> None:
        for node in {node for node, _ in self._spare}:
            self._containers.shell(self._workers[node], _WIPE)
        self._spare.clear()

    def release(self) -> None:
        """Gives the machine its loop devices back, from every node that can still be entered."""
        for node in {node for node, block in self._spare if block}:
            with contextlib.suppress(HarnessError):
                self._containers.shell(self._workers[node], _RELEASE)

    def releases(self) -> list[list[str]]:
        """The commands that do as `release` does, for another process to run."""
        return [self._containers.command(worker, _RELEASE) for worker in self._workers.values()]

    def _make(self, node: str, script: str, count: int) -> list[str]:
        batch = secrets.token_hex(4)
        return self._containers.shell(self._workers[node], script, batch, str(count)).split()
