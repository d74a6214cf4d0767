"""The faults that a link applies, in the link's terms."""

from typing import NamedTuple

from schedcheck import link
from schedcheck.scenario import faults
from schedcheck.scenario.values import seconds


class LinkFault(NamedTuple):
    effect: link.Effect
    match: link.Match
    skip: int = 0
    times: int | None = None


def link_fault(step: faults.FaultStep, replica: str | None) -> LinkFault:
    match step:
        case faults.Partition():
            match = link.Match(replica=replica, resource=step.resource)
            return LinkFault(link.Partition(silent=step.silent), match)
        case faults.OnWatches():
            return LinkFault(_effect(step), link.Match(replica=replica, resource=step.resource))
        case faults.OnRequests():
            times = None if step.times == "all" else step.times
            return LinkFault(_effect(step), requests(step, replica), step.nth - 1, times)
    raise TypeError(f"no link applies {step.kind}")


def requests(words: faults.OnRequests | faults.Trigger, replica: str | None) -> link.Match:
    return link.Match(replica=replica, verb=words.verb, resource=words.resource, name=words.name)


def _effect(step: faults.OnRequests | faults.OnWatches) -> link.Effect:
    match step:
        case faults.Latency():
            return link.Latency(seconds(step.delay))
        case faults.Reject():
            return link.Reject(step.status, step.retry_after)
        case faults.Hold():
            return link.Hold()
        case faults.LoseReply():
            return link.LoseReply()
        case faults.StallWatch():
            return link.StallWatch()
        case faults.CutWatch():
            return link.CutWatch()
    return link.ExpireWatch()
