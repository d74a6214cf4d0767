"""A request together with how it ended."""

import math
from dataclasses import dataclass

from schedcheck.history.lease import succeeded
from schedcheck.history.records import Outcome, Request, Write

WRITES = frozenset({"create", "update", "patch", "delete", "deletecollection"})

_NO_BODY = Write()


@dataclass(eq=False, slots=True)
class Call:
    request: Request
    outcome: Outcome | None = None  # None: still open when the history ends

    @property
    def t(self) -> float:
        return self.request.t

    @property
    def done(self) -> float:
        return self.outcome.t if self.outcome else math.inf

    @property
    def sent(self) -> float:
        """When it went on to the apiserver, if that is known; else when it arrived."""
        return (self.outcome and self.outcome.forwarded) or self.t

    @property
    def is_write(self) -> bool:
        return self.request.verb in WRITES and not self.write.dry_run

    @property
    def process(self) -> str:
        return self.request.process

    @property
    def key(self) -> str:
        """The "namespace/name" of the object that it is about."""
        request = self.request
        return f"{request.namespace}/{request.name}" if request.namespace else request.name

    @property
    def write(self) -> Write:
        return self.request.write or _NO_BODY

    @property
    def status(self) -> int | None:
        """What the apiserver answered."""
        return self.outcome.status if self.outcome else None

    @property
    def succeeded(self) -> bool:
        """Whether the apiserver said that it carried it out."""
        return self.outcome is not None and succeeded(self.outcome)

    @property
    def served(self) -> bool:
        """Whether it succeeded and the process was told so."""
        return self.outcome is not None and self.succeeded and self.outcome.told == self.status

    @property
    def unknown(self) -> bool:
        """Whether it may have taken effect though the apiserver never said so."""
        if self.outcome is None:
            return True
        return self.outcome.forwarded is not None and (self.status or 500) >= 500

    @property
    def faulted(self) -> bool:
        return self.outcome is not None and self.outcome.fault is not None

    @property
    def is_bind(self) -> bool:
        return self.request.is_bind and bool(self.write.node) and not self.write.dry_run

    @property
    def endpoint(self) -> str:
        """The request's resource, with "pods/binding" for either way to bind."""
        return "pods/binding" if self.is_bind else self.request.resource
