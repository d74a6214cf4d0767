"""A pod is given one node. The apiserver refuses a second bind, so attempts are judged."""

from collections import defaultdict
from collections.abc import Iterator

from schedcheck.checks import evidence
from schedcheck.checks.findings import (
    Finding,
    Guarantee,
    Ref,
    as_note,
    finding,
    name,
)
from schedcheck.history.calls import Call
from schedcheck.history.timeline import PodHistory
from schedcheck.model.hand_over import HandOver
from schedcheck.model.history import STREAM_LAG, History
from schedcheck.model.impairments import SLOW
from schedcheck.model.staleness import Windows

ID = "no-double-binding"


def check(history: History) -> Iterator[Finding]:
    yield from _violations(history)
    yield from map(as_note, _notes(history))


def _violations(history: History) -> Iterator[Finding]:
    """Finds a process that asks again after a 201, and elected replicas that name two nodes."""
    windows = history.derived(Windows)
    for pod, attempts in _repeated(history):
        won = next((call for call in attempts if call.succeeded), None)
        for other in attempts:
            if won and other is not won and (why := _violation(history, windows, pod, won, other)):
                yield _finding(history, pod, why, won, other)
                break


def _notes(history: History) -> Iterator[Finding]:
    """Second attempts that the guarantee allows, but that nothing called for."""
    windows = history.derived(Windows)
    for pod, attempts in _repeated(history):
        won = next((call for call in attempts if call.succeeded), None)
        for other in attempts:
            if not won or other is won or _violation(history, windows, pod, won, other):
                continue
            who, what = evidence.actor(history, other.process), name(pod.key)
            if other.process != won.process:
                if windows.opening(other.process, other.t, "pods") > won.done:
                    why = f"{who} asked to bind {what}, which had long been bound"
                    yield _finding(history, pod, why, won, other)
                    break
            elif won.served and not other.faulted and _overlap(won, other):
                why = f"{who} had two binds of {what} in flight at once"
                yield _finding(history, pod, why, won, other)
                break


def _violation(history: History, windows: Windows, pod: PodHistory, won: Call, other: Call) -> str:
    who, what = evidence.actor(history, other.process), name(pod.key)
    first, second = won.write.node, other.write.node
    if other.process == won.process:
        if not won.served or other.t <= won.done or _may_have_missed(history, won):
            return ""
        if history.derived(HandOver).may_be_lost(won, other.t):
            return ""
        again = "again" if first == second else f"for {second}"
        return f"{who} was told that {what} is bound to {first}, then asked {again}"
    if _contend(history, won, other) and first != second and _unexcused(windows, pod, won, other):
        return (
            f"{evidence.actor(history, won.process)} bound {what} to {first},"
            f" and {who} asked for {second}"
        )
    return ""


def _contend(history: History, one: Call, other: Call) -> bool:
    """Whether the senders contend for one lease."""
    lease = history.replay.lease_of(one.process)
    return bool(lease.name) and lease is history.replay.lease_of(other.process)


def _may_have_missed(history: History, call: Call) -> bool:
    """Whether a reply that was sent may not have been read.

    A pause can time a request out, and a reset can discard, what is waiting in the socket.
    """
    until, replay = call.done + SLOW, history.replay
    return history.derived(Windows).paused(call.process, call.t, until) or any(
        fault.behaviour.disconnects and fault.behaviour.verbs and call.t <= fault.since <= until
        for fault in replay.faults.intervals.values()
        if fault.covers(call.request.replica, call.request.resource)
    )


def _unexcused(windows: Windows, pod: PodHistory, won: Call, lost: Call) -> bool:
    """Whether two replicas' binds met with neither of them held, lost or fenced."""
    if lost.status != 409 or lost.write.resource_version or won.faulted or lost.faulted:
        return False
    if won.request.replica == lost.request.replica or not won.served:
        return False
    # A pause between deciding and sending holds a bind as surely as a link does.
    for call in (won, lost):
        decided = windows.decided(call.process, call.t)
        paused = windows.paused(call.process, decided, call.t)
        if paused and not windows.paused(call.process, decided, pod.created.t):
            return False
    return True


def _overlap(one: Call, other: Call) -> bool:
    return one.t <= other.done and other.t <= one.done


def _repeated(history: History) -> Iterator[tuple[PodHistory, list[Call]]]:
    """Each pod that was asked for more than once, with the attempts."""
    landed = {commit.call: history.pod_of(commit) for commit in history.binds}
    attempts: dict[PodHistory, list[Call]] = defaultdict(list)
    for call in history.calls:
        if call.is_bind and (pod := _meant(history, call, landed.get(call))):
            attempts[pod].append(call)
    return ((pod, calls) for pod, calls in attempts.items() if len(calls) > 1)


def _meant(history: History, call: Call, landed: PodHistory | None) -> PodHistory | None:
    """The pod that an attempt was for. Without a UID, it is the one that had the name."""
    timeline = history.timeline
    if call.write.uid:
        return timeline.pods.get(call.write.uid)
    if call.succeeded:
        named = timeline.pod(call.key, timeline.position(call.t))
        return (named or landed) if call.faulted and landed else landed
    # The observer may not have seen the successor that this attempt was for.
    return timeline.pod(call.key, timeline.position(call.t + STREAM_LAG))


def _finding(history: History, pod: PodHistory, why: str, won: Call, other: Call) -> Finding:
    asked = [evidence.asked(history, call) for call in (won, other)]
    around = evidence.around(history, max(won.t, other.t))
    return finding(ID, [Ref("Pod", pod.key)], why, around, asked)


GUARANTEE = Guarantee(
    id=ID,
    check=check,
    title="It binds a pod twice",
    remedy="Take only pods with no spec.nodeName, and remember each bind until the watch shows it.",
)
