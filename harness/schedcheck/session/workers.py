"""How many workers a run or a search takes when it is not told."""

from schedcheck.clusters.kind import preflight
from schedcheck.options import Options
from schedcheck.processes import machine
from schedcheck.session.session import Session

_KIND_COUNTS_AS = 3  # local clusters


def default_workers(session: Session, given: Options, worth: int, *, beside_kind: bool) -> int:
    """As many as the work is `worth` and the machine has room for.

    `beside_kind` adds the one that has `auto`'s kind cluster.
    """
    room = machine.room_for_clusters()
    if given.backend == "kind":
        workers = 1 if given.keep else preflight.room_for(min(worth, room // _KIND_COUNTS_AS))
    else:
        workers = 1 + min(worth, room - _KIND_COUNTS_AS) if beside_kind else min(worth, room)
    return workers if workers > 1 and session.can_run_side_by_side() else 1
