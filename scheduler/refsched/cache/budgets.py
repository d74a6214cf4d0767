"""Disruption budgets, less the evictions that their status does not show yet."""

from collections.abc import Callable, Iterable

from refsched.cache.columns import bump
from refsched.cache.selectors import SelectorIndex, cost_of, from_api
from refsched.cache.work import Work
from refsched.objects import Pod, PodDisruptionBudget


class Budgets:
    """The disruptions that each budget has left. Budgets are known by key, and pods by UID."""

    def __init__(self, budgets: dict[str, PodDisruptionBudget], work: Work) -> None:
        self._budgets = budgets
        self._work = work
        # By namespace: its budgets, and the cost of matching a pod with the very large ones.
        self._indexes: dict[str, SelectorIndex[str]] = {}
        self._costs: dict[str, int] = {}
        self._spent: dict[str, set[str]] = {}
        # Goes up whenever an answer might change.
        self.epoch = 0

    def guarding(self, pod: Pod) -> list[str]:
        """The budgets that evicting the pod would draw on."""
        index = self._indexes.get(pod.namespace)
        keys = index.matching(pod.metadata.labels) if index else []
        return [key for key in keys if pod.name not in self._budgets[key].status.disrupted_pods]

    def guarding_counted(self, pod: Pod) -> list[str]:
        """`guarding`, counted as work of the current decision."""
        if not self._indexes:
            return []
        task = "matching disruption budgets"
        self._work.spend(self._costs.get(pod.namespace, 0), task)
        keys = self.guarding(pod)
        self._work.spend(2 * len(keys), task)
        return keys

    def left(self, key: str) -> int:
        return self._budgets[key].status.disruptions_allowed - len(self._spent.get(key, ()))

    def spend(self, victim: Pod) -> None:
        for key in self.guarding(victim):
            self._spent.setdefault(key, set()).add(victim.uid)
            self.epoch += 1

    def refund(self, victims: Iterable[str]) -> None:
        spared = set(victims)
        for spent in self._spent.values():
            self.epoch += bool(spent & spared)
            spent -= spared

    def update(
        self,
        old: PodDisruptionBudget | None,
        new: PodDisruptionBudget | None,
        still_running: Callable[[str], bool],
    ) -> None:
        """Takes in a new version, which is trusted to show every eviction that has begun."""
        self.epoch += 1
        spent: set[str] = set()
        if old is not None:
            self._indexes[old.namespace].remove(old.key, from_api(old.spec.selector))
            if not self._indexes[old.namespace]:
                del self._indexes[old.namespace]
            bump(self._costs, old.namespace, -_extra_cost(old))
            spent = self._spent.pop(old.key, spent)
        if new is not None:
            index = self._indexes.setdefault(new.namespace, SelectorIndex())
            index.add(new.key, from_api(new.spec.selector))
            bump(self._costs, new.namespace, _extra_cost(new))
            unchanged = old is not None and old.version == new.version
            self._spent[new.key] = spent if unchanged else set(filter(still_running, spent))


def _extra_cost(budget: PodDisruptionBudget) -> int:
    return max(cost_of(from_api(budget.spec.selector)) - 4, 0)
