"""Who holds the subject's lease."""

from dataclasses import dataclass

from schedcheck.history.records import Change, Outcome, Request
from schedcheck.objects import Obj
from schedcheck.objects.meta import key


@dataclass(frozen=True)
class Term:
    """A process took the lease. With no `process`, it was released, or an outsider took it."""

    process: str | None
    identity: str  # "" if it was released
    sent: float  # when the write was asked for
    since: float
    replaces: str | None = None  # the resourceVersion that the write was made on


def holder_of(lease: Obj | None) -> str:
    return str((lease or {}).get("spec", {}).get("holderIdentity") or "")


def succeeded(outcome: Outcome) -> bool:
    """Whether the apiserver carried the request out, whatever the replica was told."""
    return outcome.status is not None and 200 <= outcome.status < 300


class Lease:
    """The holder is the process whose write of a holderIdentity last succeeded."""

    def __init__(self, name: str | None, component: str = "") -> None:
        self.name, self.component = name, component
        self.terms: list[Term] = []
        self.vacant_from = 0.0  # when it was released, or an outsider's hold on it runs out
        self._written = float("-inf")
        self._identities = {""}  # that the subject has asked for

    @property
    def holder(self) -> str | None:
        return self.terms[-1].process if self.terms else None

    def is_target_of(self, request: Request) -> bool:
        return request.resource == "leases" and f"{request.namespace}/{request.name}" == self.name

    def ask(self, request: Request) -> None:
        if self.is_target_of(request) and request.write and request.write.holder:
            self._identities.add(request.write.holder)

    def observe(self, change: Change) -> None:
        """Follows a change to the Lease, which a scenario may give to somebody else."""
        lease, identity = change.object, holder_of(change.object)
        if (
            key(lease) == self.name
            and change.event != "deleted"
            and identity not in self._identities
        ):
            self.vacant_from = change.t + (lease["spec"].get("leaseDurationSeconds") or 0)
            if self.holder:
                self.terms.append(Term(None, identity, self.terms[-1].sent, change.t))

    def feed(self, request: Request, outcome: Outcome) -> None:
        if not self.is_target_of(request) or not succeeded(outcome):
            return
        write = request.write
        holder = "" if request.verb == "delete" else write.holder if write else None
        at = outcome.t if outcome.answered is None else outcome.answered
        # A delayed reply is recorded after writes that the apiserver took later.
        if holder is None or (write and write.dry_run) or at < self._written:
            return
        self._written = at
        process = request.process if holder else None
        if process != self.holder:
            replaces = write.resource_version if write else None
            self.terms.append(Term(process, holder, request.t, at, replaces))
            self.vacant_from = at
