"""Who holds the subject's lease."""

from dataclasses import dataclass

from schedcheck.history.records import Outcome, Request


@dataclass(frozen=True)
class Term:
    """A process took the lease with `request`, or gave it up (`process` is None)."""

    process: str | None
    request: Request
    since: float


def succeeded(outcome: Outcome) -> bool:
    """Whether the apiserver carried the request out, whatever the replica was told."""
    return outcome.status is not None and 200 <= outcome.status < 300


class Lease:
    """The holder is the process whose write of a holderIdentity last succeeded."""

    def __init__(self, name: str | None) -> None:
        self.name = name
        self.terms: list[Term] = []
        self._written = float("-inf")

    @property
    def holder(self) -> str | None:
        return self.terms[-1].process if self.terms else None

    def is_target_of(self, request: Request) -> bool:
        return request.resource == "leases" and f"{request.namespace}/{request.name}" == self.name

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
            self.terms.append(Term(process, request, at))
