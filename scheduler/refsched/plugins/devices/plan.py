"""How a pod's resource claims would be allocated, on each node."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from msgspec.structs import replace

from refsched.cache.cluster import Cluster
from refsched.cache.columns import Mask
from refsched.cache.inventory import Offer
from refsched.cache.node_selection import matching
from refsched.cache.placement import Grant
from refsched.cache.pod_info import PodInfo, bulk_of
from refsched.objects import DeviceClass, ResourceClaim
from refsched.objects.devices import Allocation, Ask, Result, Results
from refsched.objects.meta import NodeSelector, NodeSelectorTerm, Requirement
from refsched.plugins.devices.claims import claims_of, fault_of
from refsched.plugins.devices.search import SEARCH_LIMIT, Choice, Failure, Search
from refsched.plugins.devices.selecting import verdicts_of

_DECISION_LIMIT = 5 * SEARCH_LIMIT
_SHORT_SEARCH = 200  # the limit on each further node, once a decision has used up its own


class Survey:
    """Where claims of one shape fail. It is brought up to date only where devices changed hands."""

    def __init__(self, size: int) -> None:
        self.failed: Mask = np.zeros(size, np.bool_)
        self.unusual: dict[int, Failure] = {}
        self.free: Mask | None = None
        # The rows that are yet to be searched. A decision that is cut short leaves some.
        self.stale: set[int] = set()


class DevicePlan:
    """Good only until the cluster next changes. The claims must have no `fault_of`."""

    def __init__(self, info: PodInfo, cluster: Cluster) -> None:
        self._pod = info.pod
        self._cluster = cluster
        self._verdicts_by_ask: dict[int, list[bool | str]] = {}
        self._claims = claims_of(info.pod, cluster)
        pairs = [(claim, cluster.devices.allocation_of(claim)) for claim in self._claims]
        self.allocated = [(claim, allocation) for claim, allocation in pairs if allocation]
        self.unallocated = [claim for claim, allocation in pairs if not allocation]
        specs = [claim.spec.devices for claim in self.unallocated]
        cluster.work.spend(10 + bulk_of(specs) // 100, "reading its resource claims")
        self._needs = tuple((spec.requests, spec.constraints) for spec in specs)

    def survey(self) -> Survey:
        inventory, nodes = self._cluster.devices.inventory, self._cluster.nodes
        survey = inventory.memo(("survey", self._needs), lambda: Survey(nodes.size))
        if survey.free is None:
            survey.stale = {row for row, _ in nodes}
        else:
            changed = np.flatnonzero(survey.free != inventory.free).tolist()
            survey.stale |= inventory.reaching(changed)
        survey.free = inventory.free.copy()
        work = self._cluster.work
        reserve = work.left / 2
        tries, alike = 0, dict[tuple[int, ...], list[Choice] | Failure]()
        for row in sorted(survey.stale):
            if (in_reach := tuple(inventory.in_reach(row))) not in alike:
                thorough = tries < _DECISION_LIMIT and work.left >= reserve
                limit = SEARCH_LIMIT if thorough else _SHORT_SEARCH
                search = Search(self._needs, inventory, self._verdicts, row, limit, work)
                alike[in_reach] = search.run()
                tries += search.tries
            result = alike[in_reach]
            survey.failed[row] = isinstance(result, Failure)
            survey.unusual.pop(row, None)
            if isinstance(result, Failure) and result.unusual:
                survey.unusual[row] = result
            survey.stale.remove(row)
        return survey

    def search(self, row: int) -> list[Choice] | Failure:
        inventory, work = self._cluster.devices.inventory, self._cluster.work
        return Search(self._needs, inventory, self._verdicts, row, SEARCH_LIMIT, work).run()

    def on(self, row: int) -> tuple[Grant, ...]:
        """What is yet to be written, as far as the node has devices for it."""
        grants = [
            Grant(claim, None if claim.status.allocation else allocation)
            for claim, allocation in self.allocated
            if not claim.is_reserved_for(self._pod.uid)
        ]
        if self.unallocated and not isinstance(result := self.search(row), Failure):
            for number, claim in enumerate(self.unallocated):
                choices = [choice for choice in result if choice.claim == number]
                grants.append(Grant(claim, self._allocation(claim, choices)))
        return tuple(grants)

    def still_serves(self, claim: ResourceClaim, allocation: Allocation) -> bool:
        """Whether devices that were chosen for one of the claims, and held since, still suit it."""
        devices, given = self._cluster.devices, defaultdict[str, list[int]](list)
        inventory = devices.inventory
        for result in allocation.devices.results:
            taken = result.id in devices.allocated and not result.admin_access
            if taken or result.id not in inventory.numbers or result.id[:2] in inventory.invalid:
                return False
            given[result.request].append(inventory.numbers[result.id])
        choices = [
            Choice(0, request, ask, len(numbers), numbers)
            for request in claim.spec.devices.requests
            for ask in request.asks
            if (numbers := given.get(request.name_of(ask)))
        ]
        if not all(self._suits(choice, allocation) for choice in choices):
            return False
        for rule in claim.spec.devices.constraints:
            bound = (
                n for choice in choices if choice.is_among(rule.requests) for n in choice.devices
            )
            values = {inventory.offers[n].attribute(rule.match_attribute) for n in bound}
            if len(values) > 1 or None in values:
                return False
        return self._allocation(claim, choices) == allocation

    def _suits(self, choice: Choice, allocation: Allocation) -> bool:
        if choice.ask.device_class_name not in self._cluster.known(DeviceClass):
            return False
        inventory, verdicts = self._cluster.devices.inventory, self._verdicts(choice.ask)
        if any(verdicts[n] is not True or inventory.offers[n].unsupported for n in choice.devices):
            return False
        if choice.ask.allocation_mode != "All":
            return True
        rows = np.flatnonzero(matching(self._cluster.nodes, allocation.node_selector)).tolist()
        whole = all(inventory.offers[n].id[:2] not in inventory.incomplete for n in choice.devices)
        return whole and any(
            {n for n in inventory.in_reach(row) if verdicts[n] is not False} == {*choice.devices}
            for row in rows
        )

    def _verdicts(self, ask: Ask) -> list[bool | str]:
        if id(ask) not in self._verdicts_by_ask:  # spares hashing its selectors at every step
            key = ("verdicts", ask.device_class_name, ask.selectors)
            verdicts = self._cluster.devices.inventory.memo(key, lambda: self._judge(ask))
            self._verdicts_by_ask[id(ask)] = verdicts
        return self._verdicts_by_ask[id(ask)]

    def _judge(self, ask: Ask) -> list[bool | str]:
        """Runs the class's selectors, then the request's, each on the devices that are left."""
        offers, work = self._cluster.devices.inventory.offers, self._cluster.work
        of_class = f"evaluating the selectors of device class {ask.device_class_name}"
        steps = [(selector, of_class) for selector in self._class_of(ask).spec.selectors]
        steps += [(selector, "evaluating its device selectors") for selector in ask.selectors]
        verdicts: list[bool | str] = [True] * len(offers)
        for selector, task in steps:
            numbers = [number for number, verdict in enumerate(verdicts) if verdict is True]
            results = verdicts_of(selector.cel.expression, [offers[n] for n in numbers], work, task)
            for number, result in zip(numbers, results, strict=True):
                verdicts[number] = result
        return verdicts

    def _class_of(self, ask: Ask) -> DeviceClass:
        return self._cluster.known(DeviceClass)[ask.device_class_name]

    def _allocation(self, claim: ResourceClaim, choices: list[Choice]) -> Allocation:
        offers = self._cluster.devices.inventory.offers
        results = tuple(
            Result(choice.request.name_of(choice.ask), *offers[number].id, choice.ask.admin_access)
            for choice in choices
            for number in choice.devices
        )
        config = [
            replace(entry, source="FromClass", requests=(choice.request.name_of(choice.ask),))
            for choice in choices
            for entry in self._class_of(choice.ask).spec.config
        ]
        config += [
            replace(entry, source="FromClaim")
            for entry in claim.spec.devices.config
            if not entry.requests or any(choice.is_among(entry.requests) for choice in choices)
        ]
        used = [offers[number] for choice in choices for number in choice.devices]
        return Allocation(Results(results, tuple(config)), _reaching_all(used))


def _reaching_all(used: list[Offer]) -> NodeSelector | None:
    """Selects the nodes that reach all these devices. A slice's selector has one term."""
    if node := next((offer.slice.node_name for offer in used if offer.slice.node_name), None):
        named = Requirement("metadata.name", "In", (node,))
        return NodeSelector((NodeSelectorTerm(match_fields=(named,)),))
    selectors = filter(None, (offer.slice.node_selector for offer in used))
    if not (
        terms := [term for selector in selectors for term in selector.node_selector_terms or ()]
    ):
        return None
    expressions = dict.fromkeys(
        requirement for term in terms for requirement in term.match_expressions
    )
    fields = dict.fromkeys(requirement for term in terms for requirement in term.match_fields)
    return NodeSelector((NodeSelectorTerm(tuple(expressions), tuple(fields)),))


@contextmanager
def nominees_devices_held(info: PodInfo, cluster: Cluster) -> Iterator[None]:
    """Inside the block, the devices that nominees ahead of the pod need are not on offer."""
    nominations, devices = cluster.pods.nominations, cluster.devices
    with ExitStack() as holds:
        with cluster.work.at_most_half():  # costly nominees must not get this pod refused
            for nominee, row in nominations.all_ahead_of(info):
                if nominee.device_claims and not fault_of(nominee.pod, cluster):
                    grants = DevicePlan(nominee, cluster).on(row)
                    devices.hold(nominee.pod.uid, grants)
                    holds.callback(devices.release, nominee.pod.uid, grants)
        yield
