"""The kinds of fault, and what each one does. Links, the runner and the checks all read this."""

from collections.abc import Container
from typing import Literal, NamedTuple, TypeAlias

FaultKind: TypeAlias = Literal[
    "partition",
    "latency",
    "hold",
    "lose-reply",
    "hang-reply",
    "reject",
    "stall-watch",
    "cut-watch",
    "expire-watch",
    "pause",
    "kill",
    "terminate",
    "upgrade",
    "revoke",
    "restart-apiserver",
    "stale-apiserver",
    "reroute",
]


class Behaviour(NamedTuple):
    lasts: Literal["an instant", "a request", "until healed"]
    verbs: tuple[str, str] | None = None  # present and past; only for a fault that a link applies
    # Whom it excuses while it lasts: all that use what it aims at, or those whose request it hit.
    impairs: Literal["users", "senders"] | None = None
    disconnects: bool = False  # it breaks connections that it never names
    delays: bool = False  # it keeps watches behind by as long as it keeps requests
    freezes: bool = False  # what the second apiserver serves meanwhile is as old as the fault
    errors: Container[int] = ()  # what it makes the apiserver itself answer
    spares_companions: bool = True  # unless it names them


_WHILE_STARTING = {401, 403, 410, 429, *range(500, 600)}

FAULTS: dict[FaultKind, Behaviour] = {
    "partition": Behaviour("until healed", ("cut off", "cut off"), "users", disconnects=True),
    "latency": Behaviour("until healed", ("delay", "delayed"), "users", delays=True),
    "hold": Behaviour("until healed", ("hold", "held"), "senders"),
    "lose-reply": Behaviour("a request", ("lose the reply to", "lost the reply to")),
    "hang-reply": Behaviour(
        "until healed", ("withhold the reply to", "withheld the reply to"), "senders"
    ),
    "reject": Behaviour("a request", ("reject", "rejected")),
    "stall-watch": Behaviour("until healed", ("stall", "stalled")),
    "cut-watch": Behaviour("an instant", ("cut", "cut")),
    "expire-watch": Behaviour("an instant", ("expire", "expired")),
    "pause": Behaviour("until healed"),  # the process's own records say when it stood still
    "kill": Behaviour("an instant"),
    "terminate": Behaviour("an instant"),  # the process's own records say how long it took to stop
    "upgrade": Behaviour("until healed", spares_companions=False),  # likewise; it heals itself
    "revoke": Behaviour("until healed", impairs="senders", errors={403}),
    "restart-apiserver": Behaviour(
        "until healed",
        impairs="users",
        disconnects=True,
        errors=_WHILE_STARTING,
        spares_companions=False,
    ),
    "stale-apiserver": Behaviour(
        "until healed", freezes=True, errors=_WHILE_STARTING, spares_companions=False
    ),
    "reroute": Behaviour("until healed"),  # each request that it sends has a record of its own
}
