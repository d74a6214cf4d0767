"""The ways of placing a fault around a request. Each gives the steps that follow the setup."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from schedcheck.explore.baits import Bait
from schedcheck.explore.draft import SETTLE, START, Step
from schedcheck.explore.survey import Target

_FIRED: Step = {"await": "fault"}
_SUCCEEDED: Step = {"await": "new-leader"}
_HEAL: Step = {"heal": "all"}


@dataclass(frozen=True)
class Scene:
    target: Target
    bait: Bait
    watched: Collection[str]  # the resources that the subject watches
    elects: bool

    def fault(self, word: str, **keys: object) -> Step:
        """One that acts on the request itself."""
        return {word: self._request() | keys}

    def at(self, word: str, *, after: bool, **keys: object) -> Step:
        """One that the request sets off."""
        return {word: {"at": self._request() | ({"after": True} if after else {}), **keys}}

    def sprung(self, *faults: Step) -> list[Step]:
        """Until the faults have fired. Lists are made at the start, whatever the bait."""
        armed = [*faults, START] if self.target.verb == "list" else [START, *faults]
        return [*armed, self.bait.pods(), _FIRED]

    def _request(self) -> dict[str, object]:
        """A standby may make the same request, but only the leader's matters."""
        return self.target.keys | ({"replica": "leader"} if self.elects else {})


def _rejected(*statuses: int) -> Callable[[Scene], list[Step]]:
    def steps(scene: Scene) -> list[Step]:
        dice = scene.bait.dice
        fault = scene.fault("reject", status=dice.choice(statuses), times=dice.one(1, 1, 2))
        return [*scene.sprung(fault), SETTLE, scene.bait.crowd()]

    return steps


def _reply_lost(scene: Scene) -> list[Step]:
    """With its watch behind as well, the subject has no way to learn that the write landed."""
    bait, lose = scene.bait, scene.fault("lose-reply")
    written = "pods" if scene.target.verb == "bind" else scene.target.resource.partition("/")[0]
    if scene.elects or written == "events":
        return [*scene.sprung(lose), bait.rivals()]
    blind = [scene.at("stall-watch", after=False, resource=written)] * (written in scene.watched)
    backlog = [bait.pods(), {"pods": bait.pods()["pods"] | {"name": "twin1"}}]
    return [*backlog, lose, *blind, START, _FIRED, SETTLE, _HEAL]


def _held(meddle: Callable[[Bait], list[Step]]) -> Callable[[Scene], list[Step]]:
    def steps(scene: Scene) -> list[Step]:
        return [*scene.sprung(scene.fault("hold")), *meddle(scene.bait), _HEAL]

    return steps


def _delayed(scene: Scene) -> list[Step]:
    fault = scene.fault("latency", delay=scene.bait.dice.one("300ms", "1s"), times=4)
    return [*scene.sprung(fault), scene.bait.rivals(), SETTLE]


def _killed(*, after: bool) -> Callable[[Scene], list[Step]]:
    return lambda scene: [*scene.sprung(scene.at("kill", after=after)), scene.bait.rivals()]


def _restarted(scene: Scene) -> list[Step]:
    fault = scene.at("restart-apiserver", after=scene.bait.dice.chance(0.5))
    return [*scene.sprung(fault), scene.bait.rivals()]


def _revoked(scene: Scene) -> list[Step]:
    resource = scene.target.resource
    return [{"revoke": resource}, START, scene.bait.pods(), SETTLE, {"grant": resource}]


def _paused(*, after: bool) -> Callable[[Scene], list[Step]]:
    def steps(scene: Scene) -> list[Step]:
        pause = scene.sprung(scene.at("pause", after=after))
        return [*pause, scene.bait.rivals(), _SUCCEEDED, _HEAL, scene.bait.crowd()]

    return steps


def _cut_off(**reach: object) -> Callable[[Scene], list[Step]]:
    def steps(scene: Scene) -> list[Step]:
        bait = scene.bait
        partition = scene.sprung(scene.at("partition", after=bait.dice.chance(0.5), **reach))
        return [*partition, _SUCCEEDED, bait.crowd(), SETTLE, _HEAL, bait.rivals()]

    return steps


def _outlived(scene: Scene) -> list[Step]:
    """The write lands after its sender's successor has given away what it was about."""
    bait = scene.bait
    fall = {bait.dice.one("kill", "partition"): "leader"}
    moot = bait.withdrawal() if scene.target.verb == "evict" else [bait.rivals()]
    witness = {"pods": "witness1"}
    return [*scene.sprung(scene.fault("hold")), fall, *moot, witness, _SUCCEEDED, SETTLE, _HEAL]


def _unseen(word: str) -> Callable[[Scene], list[Step]]:
    """Every node is full. That changes while the watch is away, and again once it is back."""

    def steps(scene: Scene) -> list[Step]:
        bait, resource = scene.bait, scene.target.resource
        residents = [{"name": f"resident-{n}", "node": n, **bait.asking(60)} for n in bait.nodes]
        leaving = [{"delete": {"kind": "Pod", "name": each["name"]}} for each in residents]
        away = [{word: resource}]
        if word == "expire-watch":
            away = [{"hold": {"verb": "read", "resource": resource, "times": "all"}}, *away, _FIRED]
        before = [*({"pods": each} for each in residents), START, SETTLE, *away]
        replaced = [leaving[0], {"pods": residents[0]}, *leaving[1:]]
        return [*before, *replaced, *_closing(scene), _HEAL, SETTLE, leaving[0], bait.pods()]

    return steps


def _closing(scene: Scene) -> list[Step]:
    scope, node = scene.bait.scope, scene.bait.nodes[-1]
    ways: list[Step] = [{"cordon": node}] * scope.claims("cordon")
    if not scope.real_nodes:
        ways += [{"delete": {"kind": "Node", "name": node}}] * 2
    return [scene.bait.dice.choice(ways)] if ways and scene.target.resource == "nodes" else []


class Move(NamedTuple):
    name: str
    suits: Callable[[Target], bool]
    steps: Callable[[Scene], list[Step]]
    deposes: bool = False  # the leader, so it needs an election
    turn: float = 0  # how late it first comes up: those that leave the most in doubt go first


def _call(target: Target) -> bool:
    return target.verb != "watch"


def _work(target: Target) -> bool:
    return target.verb not in ("watch", "list")


def _write(target: Target) -> bool:
    return target.is_write


def _placing(target: Target) -> bool:
    return target.is_write and target.resource not in ("leases", "events")


def _list(target: Target) -> bool:
    return target.verb == "list"


def _watch(target: Target) -> bool:
    return target.verb == "watch"


MOVES = (
    Move("held past failover", _placing, _outlived, deposes=True, turn=-1.5),
    Move("paused before, past failover", _work, _paused(after=False), deposes=True, turn=-0.5),
    Move("paused after, past failover", _work, _paused(after=True), deposes=True, turn=1.5),
    Move("cut off from the lease", _work, _cut_off(resource="leases"), deposes=True),
    Move("cut off", _work, _cut_off(), deposes=True, turn=1.5),
    Move("cut off silently", _work, _cut_off(silent=True), deposes=True, turn=1.5),
    Move("conflict", _write, _rejected(409)),
    Move("server error", _call, _rejected(429, 500, 503), turn=0.5),
    Move("reply lost", _write, _reply_lost),
    Move("delayed", _call, _delayed, turn=1.5),
    Move("held, pod deleted", _placing, _held(lambda bait: [*bait.withdrawal(), bait.rivals()])),
    Move("held, pod replaced", _placing, _held(Bait.impostors)),
    Move("held, rivals arrive", _call, _held(lambda bait: [bait.rivals(), SETTLE]), turn=1.5),
    Move("killed before", _work, _killed(after=False), turn=1.5),
    Move("killed after", _write, _killed(after=True), turn=0.5),
    Move("apiserver restarts", _placing, _restarted, turn=2),
    Move("permission revoked", _list, _revoked, turn=-1.5),
    Move("watch expired", _watch, _unseen("expire-watch"), turn=-1.5),
    Move("watch cut", _watch, _unseen("cut-watch"), turn=1),
    Move("watch stalled", _watch, _unseen("stall-watch"), turn=1),
)
