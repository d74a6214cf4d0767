"""Fencing rule 7: a waiting pod that no touch can change is bound before any other is decided.

An earlier leader's bind of it may still land. Only one bind of a pod can, so ours ends that.
"""

from refsched.api.backoff import Backoff
from refsched.api.errors import ApiError, Refused
from refsched.api.events import Events
from refsched.decide import Placement
from refsched.fencing.in_flight import target_of
from refsched.objects import KINDS, Pod
from refsched.placing.binding import Binder
from refsched.placing.devices import ClaimWriter
from refsched.placing.mirror import Mirror
from refsched.placing.outbox import Outbox


async def bind_unfenced(mirror: Mirror, outbox: Outbox, events: Events, minor: int) -> None:
    """Binds each pod that the takeover left on the list, unless no bind of it would be legal.

    Those whose node is listed go first, and to that node, so that none takes another's room.
    """
    binder = Binder(outbox, mirror, ClaimWriter(outbox, mirror), minor)
    nodes = mirror.in_flight.inherited_binds()
    pods = [pod for pod in _unfenced(mirror) if not pod.spec.node_name]
    pods.sort(key=lambda pod: (target_of(pod) not in nodes, -pod.spec.priority))
    for pod in pods:
        await _bind(pod, nodes.get(target_of(pod)), mirror, binder, events)
    mirror.in_flight.fenced(KINDS["Pod"], but=_unfenced(mirror))


def _unfenced(mirror: Mirror) -> list[Pod]:
    pods = []
    for target in mirror.in_flight.inherited(KINDS["Pod"]):
        pod = mirror.get(Pod, target.rpartition("@")[0])
        if pod is not None and target_of(pod) == target:
            pods.append(pod)
    return pods


async def _bind(pod: Pod, node: str | None, mirror: Mirror, binder: Binder, events: Events) -> None:
    backoff = Backoff(f"bind {pod.key}")
    while mirror.holds(pod) and (binds := _plan(pod, node, mirror)):
        try:
            for member, placement in binds:
                await binder.place(member, placement)
                message = f"Successfully assigned {member.key} to {placement.node}"
                events.normal(member, "Scheduled", message)
                await mirror.moves_past(member)
        except ApiError as error:
            if isinstance(error, Refused) and error.is_about_the_object:
                return  # admission rejects the earlier leader's bind too
            await backoff.wait(error)


def _plan(pod: Pod, node: str | None, mirror: Mirror) -> list[tuple[Pod, Placement]]:
    """The binds to make: the pod's, or its gang's. None if it is not ready for one."""
    engine = mirror.engine
    try:
        if node and engine.recheck(pod, node) is None:
            return [(pod, Placement(node))]
        if mirror.queue.get(pod) is None:
            return []
        outcomes = engine.decide_gang(pod) or [(pod, engine.decide(pod))]
    except Exception:  # its ordinary turn will report it
        return []
    binds = []
    for member, outcome in outcomes:
        if not isinstance(outcome, Placement) or outcome.has_claims:
            return []  # a leader sends no bind until the claims are ready
        binds.append((member, outcome))
    return binds
