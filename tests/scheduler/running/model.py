"""The fencing protocol as a state machine, run in an order that a seed chooses.

This models docs/fencing.md, not the code. No rule in it uses a clock: any replica may take the
lease at any step, any task may sleep for any time, each kind's watch lags on its own, and a write
may land long after its sender gave up on it, or never. The judges are `World.land` and
`World.begins_to_decide`. Some leaders are of the first release, which keeps no list, and some
run with no election. Admission may undo a touch, or refuse to let one pod at a time be changed.
The Lease may be deleted, or put back to an earlier copy.
"""

import heapq
import itertools
import random
from collections import Counter
from dataclasses import dataclass, replace

NODES = ("n1", "n2")
KINDS = ("pods", "volumes", "claims", "device claims")
DEVICES = ("d1", "d2")


@dataclass(frozen=True)
class Obj:
    kind: str
    name: str
    version: int = 0
    node: str = ""  # of a pod or a volume
    claim: str = ""  # that a pod mounts, or a volume is kept for
    volume: str = ""  # that a claim got
    device_claim: str = ""  # that a pod needs
    device: str = ""  # that a device claim got
    priority: int = 0
    marked: bool = False
    frozen: bool = False  # admission lets a scheduler do nothing to the pod but bind it
    gone: bool = False


@dataclass(frozen=True)
class InFlight:
    term: tuple = ()
    targets: frozenset = frozenset()  # objects, each at one version
    unknown: frozenset = frozenset(KINDS)  # the kinds of which any object may be a target


@dataclass(frozen=True)
class Lease:
    uid: int = 0  # 0 if there is none
    version: int = 0
    transitions: int = 0
    in_flight: InFlight | None = None
    holder: int = 0
    edited: frozenset = frozenset()  # the fields whose last change was not a leader's

    @property
    def term(self):
        return self.uid, self.transitions


@dataclass
class Write:
    target: Obj | Lease
    changes: dict
    term: int = 0  # 0 unless it is a placement write
    versioned: bool = True
    result: Obj | Lease | str | None = None  # the object as written, or "conflict"


class Violation(Exception):
    pass


class World:
    def __init__(self, seed, without=""):
        self.random, self.without = random.Random(seed), without
        self.store, self.log = {}, []
        self.lease, self.terms = Lease(), {}  # the judge numbers the terms as they begin
        self.deciding, self.placed = Counter(), []
        self.tasks, self.now, self.ids = [], 0.0, itertools.count()
        self.seen = Counter()
        self.room = self.random.choice([1, 1, 2])  # pods on a node
        self.share_with_claims = self.random.choice([0, 0, 0.5])
        self.share_with_devices = self.random.choice([0, 0, 0.5])
        self.share_released = self.random.choice([0, 0.5])  # of leaders
        self.share_deleted = self.random.choice([0, 0, 0.3])  # of Leases, as a term ends
        self.stalls = self.random.choice([0.02, 0.02, 0.2])  # of touches, marks and lease writes
        self.share_unelected = self.random.choice([0, 0, 0.4])  # of leaders
        # The first release guards against none of these three.
        self.share_undone = 0 if self.share_released else self.random.choice([0, 0.5])  # of touches
        self.share_frozen = 0 if self.share_released else self.random.choice([0, 0.5])  # of pods
        self.share_put_back = 0 if self.share_released else self.random.choice([0, 0.5])
        self.copies = []  # of the Lease
        self.longest_list = self.random.choice([1, 9, 9])  # of one kind
        for number, node in enumerate(NODES * 2):
            self.put(Obj("volumes", f"v{number}", node=node))

    def run(self, steps=2000):
        """Each step is followed by a random pause, and some pauses outlast several terms."""
        self.start(self.users(), pace=3)
        self.start(self.volume_controller(), pace=4)
        self.start(self.elections(), pace=35)
        for _ in range(steps):
            self.now, _, task, pace, stalls = heapq.heappop(self.tasks)
            if next(task, "ended") != "ended":
                stalled = self.random.random() < stalls
                pause = self.random.expovariate(1 / (40 if stalled else pace))
                heapq.heappush(self.tasks, (self.now + pause, next(self.ids), task, pace, stalls))
        return self.seen

    def start(self, task, *, pace=1, stalls=0.0):
        heapq.heappush(self.tasks, (self.now, next(self.ids), task, pace, stalls))

    def put(self, obj):
        self.store[obj.name] = obj = replace(obj, version=len(self.log) + 1)
        self.log.append(obj)
        return obj

    def live(self, kind):
        return [obj for obj in self.store.values() if obj.kind == kind and not obj.gone]

    def send(self, write):
        """Returns the write's result, or "unknown" if the sender stopped waiting first."""
        self.start(self.travel(write), pace=0.5, stalls=0.35 if write.term else self.stalls)
        while write.result is None and self.random.random() > 0.15:
            yield
        return write.result or "unknown"

    def travel(self, write):
        yield
        if self.random.random() > 0.05:
            land = self.land_on_lease if isinstance(write.target, Lease) else self.land
            write.result = land(write)

    def land_on_lease(self, write):
        if write.versioned and self.lease != write.target:
            return "conflict"
        uid, version = self.lease.uid or next(self.ids), next(self.ids)
        written = replace(write.target, uid=uid, version=version, **write.changes)
        self.lease = replace(written, edited=self.lease.edited - changed(self.lease, written))
        self.copies.append(self.lease)
        if "transitions" in write.changes:
            self.begin_term(version)
        return self.lease

    def begin_term(self, key):
        self.terms[key] = len(self.terms) + 1
        return self.terms[key]

    def put_the_lease_back(self):
        if copies := [copy for copy in self.copies[-30:] if copy.uid == self.lease.uid]:
            copy = self.random.choice(copies)
            edited = self.lease.edited | changed(self.lease, copy)
            self.lease = replace(copy, version=next(self.ids), edited=edited)
            self.seen["lease put back"] += 1

    def land(self, write):
        now, node = self.store[write.target.name], write.changes.get("node")
        newest = self.deciding[now.kind]
        if now.gone or (node and now.node) or (write.versioned and now != write.target):
            self.seen["fenced write"] += 0 < write.term < newest
            return "conflict"
        if now.frozen and not now.node and not node:
            return "refused"
        if not write.changes and self.random.random() < self.share_undone:
            self.seen["touch undone"] += 1
            return now
        if 0 < write.term < newest:
            raise Violation("single-leader")
        if node and sum(pod.node == node for pod in self.live("pods")) >= self.room:
            raise Violation("no-overcommit")
        if node and now.claim:
            volume = self.store.get(self.store[now.claim].volume)
            if volume and volume.node != node:
                raise Violation("volume-locality")
        if write.changes.get("device") in {c.device for c in self.live("device claims")} - {""}:
            raise Violation("device-allocation")
        written = self.put(replace(now, **write.changes))
        if write.term:
            self.placed.append((write.term, written))
            self.seen["eviction" if "gone" in write.changes else f"{now.kind} placed"] += 1
        return written

    def begins_to_decide(self, leader):
        """From now on no earlier leader's write may land, and this one must know all that did."""
        for kind in leader.kinds:
            self.deciding[kind] = max(self.deciding[kind], leader.term)
        for term, obj in self.placed:
            known = leader.cache.get(obj.name, Obj(obj.kind, obj.name))
            if term < leader.term and obj.kind in leader.kinds and known.version < obj.version:
                raise Violation("stale-cache")

    def users(self):
        for number in range(1000):
            pods, dice = self.live("pods"), self.random.random()
            if dice < 0.6 and sum(not pod.node for pod in pods) < 3:
                claim = (
                    self.put(Obj("claims", f"c{number}")).name
                    if dice < 0.6 * self.share_with_claims
                    else ""
                )
                needs = ""
                if self.random.random() < self.share_with_devices:
                    needs = self.put(Obj("device claims", f"r{number}")).name
                priority = self.random.randint(0, number)
                pod = Obj("pods", f"p{number}", claim=claim, device_claim=needs, priority=priority)
                may_freeze = not (claim or needs or any(p.frozen and not p.node for p in pods))
                frozen = may_freeze and self.random.random() < self.share_frozen
                self.put(replace(pod, frozen=frozen))
            elif 0.6 < dice < 0.7 and pods:
                self.put(self.random.choice(pods))  # a label changes
            elif 0.7 < dice < 0.85 and pods:
                pod = self.put(replace(self.random.choice(pods), gone=True))
                if pod.device_claim:
                    self.put(replace(self.store[pod.device_claim], gone=True))
            elif dice > 0.95 and (claims := [c for c in self.live("claims") if not c.volume]):
                node, claim = self.random.choice(NODES), self.random.choice(claims).name
                self.put(Obj("volumes", f"v-{number}", node=node, claim=claim))  # bound by hand
            yield

    def volume_controller(self):
        while True:
            kept = [v for v in self.live("volumes") if v.claim and not self.store[v.claim].volume]
            if kept:
                volume = self.random.choice(kept)
                self.put(replace(self.store[volume.claim], volume=volume.name))
                if any(
                    p.claim == volume.claim and p.node not in ("", volume.node)
                    for p in self.live("pods")
                ):
                    raise Violation("volume-locality")
            yield

    def elections(self):
        """No one tells a deposed leader. Half go on, and half are cut off or killed.

        A run with no election has no other process beside it, but their writes still travel.
        """
        leaders = []
        while True:
            elects = self.random.random() >= self.share_unelected
            released = elects and self.random.random() < self.share_released
            if not elects:
                for earlier in leaders:
                    earlier.dead = True
            leaders.append(leader := Leader(self, released=released, elects=elects))
            self.start(leader.lead(), pace=0.7)
            yield
            leader.dead = not elects or self.random.random() < 0.5
            if self.random.random() < self.share_deleted:
                self.lease = Lease()
            elif self.random.random() < self.share_put_back:
                self.put_the_lease_back()


class Leader:
    def __init__(self, world, *, released, elects):
        self.elects, self.identity, self.unfenced = elects, next(world.ids), set()
        self.world, self.without, self.released = world, world.without, released
        self.kinds = KINDS[:-1] if released else KINDS  # it neither allocates nor fences devices
        self.cache, self.reserved, self.busy = {}, {}, set()
        self.fenced, self.deposed, self.dead = set(), False, False
        self.inherited, self.open, self.unconfirmed, self.on_the_lease = InFlight(), {}, [], set()

    def lead(self):
        if not (yield from self.acquire() if self.elects else self.begin_unelected()):
            return
        if self.elects and not self.released:
            self.world.start(self.while_alive(self.keep_lease()), pace=0.4, stalls=0.01)
        for kind in self.kinds:
            self.world.start(self.while_alive(self.take_over(kind)))
        while len(self.fenced) < len(self.kinds) and not self.dead:
            yield
        if self.without != "7: binding first":
            yield from self.while_alive(self.bind_unfenced())
        if not self.dead and not self.deposed:
            self.world.begins_to_decide(self)
        while not self.deposed and not self.dead:
            waiting = [p for p in self.known("pods") if not p.node and p.name not in self.busy]
            as_a_gang = self.world.random.random() < 0.3
            for pod in self.world.random.sample(waiting, len(waiting))[: None if as_a_gang else 1]:
                self.decide(pod)
            yield

    def acquire(self):
        lease = self.world.lease
        yield
        changes = {"transitions": lease.transitions + 1, "holder": self.identity}
        if not self.released:
            self.inherited = self.inherit(lease)
            carried = self.inherited
            if self.without == "2: carrying the list over":
                carried = InFlight(unknown=frozenset())
            changes["in_flight"] = replace(carried, term=(lease.uid, lease.transitions + 1))
        self.lease = yield from self.world.send(Write(lease, changes))
        if taken := isinstance(self.lease, Lease):
            self.name, self.term = self.lease.term, self.world.terms[self.lease.version]
            self.world.seen["short takeover"] += not self.inherited.unknown
        return taken

    def begin_unelected(self):
        """Makes the Lease's list say that anything may be a target."""
        while (lease := self.world.lease).in_flight and not self.dead:
            self.inherited = InFlight(targets=lease.in_flight.targets)
            if self.without == "2: voiding the list":
                break
            changes = {"transitions": lease.transitions + 1, "in_flight": self.inherited}
            if isinstance((yield from self.world.send(Write(lease, changes))), Lease):
                break
        self.term = self.world.begin_term(self)
        self.world.seen["unelected run"] += 1
        return not self.dead

    def was_edited(self, lease):
        return lease.edited and self.without != "2: who wrote the list"

    def inherit(self, lease):
        found = lease.in_flight
        if found is None:
            return InFlight(unknown=frozenset()) if self.without == "2: no list" else InFlight()
        is_last_terms = found.term == lease.term or self.without == "2: the list's term"
        if is_last_terms and not self.was_edited(lease):
            return found
        return InFlight(targets=found.targets)

    def keep_lease(self):
        """Each write renews, and confirms the decisions made before it was put together."""
        while not self.deposed:
            for _ in range(8):
                if not self.unconfirmed:
                    yield
            if not isinstance(self.lease, Lease):
                self.lease = self.world.lease
                is_own = (self.lease.term, self.lease.holder) == (self.name, self.identity)
                self.deposed = not is_own or bool(self.was_edited(self.lease))
                continue
            batch, self.unconfirmed, listed = self.unconfirmed, [], self.in_flight()
            versioned = self.without != "1: the compare-and-swap"
            write = Write(self.lease, {"in_flight": listed}, versioned=versioned)
            self.lease = yield from self.world.send(write)
            for answer in batch:
                answer.append(isinstance(self.lease, Lease))

    def in_flight(self):
        owed = [kind for kind in KINDS if kind not in self.fenced]
        targets = {obj for obj in self.inherited.targets if obj.kind in owed}
        unknown = self.inherited.unknown.intersection(owed)
        if self.without == "2: carrying the list over":
            targets, unknown = set(), frozenset()
        targets.update(self.unfenced)
        if self.without != "1: the list":
            targets.update(self.open.values())
        counts = Counter(obj.kind for obj in targets)
        too_long = {kind for kind in KINDS if counts[kind] > self.world.longest_list}
        self.world.seen["list too long"] += bool(too_long)
        if self.without != "1: saying that a list is too long":
            unknown |= too_long
        return InFlight(self.name, frozenset(o for o in targets if o.kind not in too_long), unknown)

    def take_over(self, kind):
        position, targets = self.list(kind), {o for o in self.inherited.targets if o.kind == kind}
        if kind in self.inherited.unknown:
            targets.update(obj for obj in self.known(kind) if could_be_hit(obj))
        yield
        if self.without != "2: the touch":
            left = set(targets)
            for obj in sorted(targets, key=lambda obj: obj.version):
                self.world.start(self.fence(obj, left))
            while left:
                yield
        if targets and self.without != "2: listing after the touch":
            position = self.list(kind)
        self.world.start(self.watch(kind, position), pace=2, stalls=0.1)
        self.fenced.add(kind)

    def fence(self, obj, left):
        if not (yield from self.outdate(obj)):
            self.unfenced.add(obj)
        left.discard(obj)

    def bind_unfenced(self):
        for pod in sorted(self.unfenced, key=lambda obj: obj.version):
            while self.cache[pod.name] == pod and self.free_nodes() and not self.deposed:
                if (yield from self.commit(pod, node=self.world.random.choice(self.free_nodes()))):
                    self.world.seen["bound first"] += 1
                    while self.cache[pod.name] == pod and not self.deposed:
                        yield

    def free_nodes(self):
        used = Counter(p.node or self.reserved.get(p.name) for p in self.known("pods"))
        return [node for node in NODES if used[node] < self.world.room]

    def list(self, kind):
        self.cache |= {obj.name: obj for obj in self.world.store.values() if obj.kind == kind}
        return len(self.world.log)

    def watch(self, kind, position):
        while not self.deposed and not self.dead:
            end = len(self.world.log)
            yield
            self.cache |= {o.name: o for o in self.world.log[position:end] if o.kind == kind}
            position = end

    def known(self, kind):
        return [obj for obj in self.cache.values() if obj.kind == kind and not obj.gone]

    def decide(self, pod):
        free = self.free_nodes()
        if pod.device_claim and self.released:
            return
        if pod.device_claim and not self.has_device(pod):
            claims = self.known("device claims")
            taken = {claim.device or self.reserved.get(claim.name) for claim in claims}
            claim, devices = (
                self.cache.get(pod.device_claim),
                [d for d in DEVICES if d not in taken],
            )
            if not claim or not devices:
                return
            self.reserved[claim.name] = self.world.random.choice(devices)
            task = self.allocate(pod, claim)
        elif pod.claim:
            volumes = [v for v in self.volumes_for(pod.claim) if v.node in free]
            if not volumes:
                return
            volume = self.world.random.choice(volumes)
            self.reserved[pod.name], task = volume.node, self.place(pod, volume)
        elif free:
            self.reserved[pod.name], task = self.world.random.choice(free), self.place(pod, None)
        elif victims := [p for p in self.known("pods") if p.node and p.priority < pod.priority]:
            task = self.preempt(pod, self.world.random.choice(victims))
        else:
            return
        self.busy.add(pod.name)
        self.world.start(self.while_alive(task), stalls=0.05)

    def has_device(self, pod):
        return pod.device_claim in self.cache and self.cache[pod.device_claim].device

    def allocate(self, pod, claim):
        name = claim.name
        if not claim.marked and self.without != "6: the mark":
            claim = yield from self.world.send(Write(claim, {"marked": True}))
        if isinstance(claim, Obj) and (yield from self.commit(claim, device=self.reserved[name])):
            while not self.has_device(pod) and not self.deposed:
                yield
        del self.reserved[name]
        self.busy.remove(pod.name)

    def while_alive(self, task):
        while not self.dead and next(task, "ended") != "ended":
            yield

    def volumes_for(self, name):
        if name not in self.cache:
            return []
        if got := self.cache[name].volume:
            return [v for v in self.known("volumes") if v.name == got]
        kept = [v for v in self.known("volumes") if v.claim == name]
        return kept or [v for v in self.known("volumes") if not v.claim]

    def place(self, pod, volume):
        node = self.reserved[pod.name]
        ready = volume is None or (yield from self.bind_claim(pod.claim, volume))
        if volume:
            pod = self.cache[pod.name]  # a new decision, on the newest version
        if ready and not pod.node and (yield from self.commit(pod, node=node)):
            return
        del self.reserved[pod.name]
        self.busy.remove(pod.name)

    def bind_claim(self, claim, volume):
        if not volume.claim and not (yield from self.commit(volume, claim=claim)):
            return False
        if self.without == "4: reading the claim back":
            return True
        while self.cache[claim].volume not in self.cache and not self.deposed:
            yield
        return not self.deposed and self.cache[self.cache[claim].volume].node == volume.node

    def preempt(self, pod, victim):
        if self.without != "5: the mark":
            victim = yield from self.world.send(Write(victim, {"marked": True}))
        if isinstance(victim, Obj):
            yield from self.commit(victim, gone=True)
        self.busy.remove(pod.name)

    def commit(self, target, **changes):
        self.open[id(changes)] = target
        done = (yield from self.confirm(target)) and (yield from self.write(target, changes))
        self.open.pop(id(changes), None)
        return done

    def confirm(self, target):
        if not self.elects:
            return True
        if self.released:
            self.deposed |= self.world.lease.term != self.name
            return not self.deposed
        if target.name in self.on_the_lease and self.without == "1: listing each version anew":
            return not self.deposed
        self.unconfirmed.append(answer := [])
        if self.without == "1: waiting for the lease":
            return not self.deposed
        while not answer and not self.deposed:
            yield
        if answer == [True]:
            self.on_the_lease.add(target.name)
        return answer == [True]

    def write(self, target, changes):
        yield  # paused between the lease and the write
        versioned = self.without != "1: the version"
        write = Write(target, changes, self.term, versioned)
        result = yield from self.world.send(write)
        if self.without == "3: staying on the list":
            del self.open[id(changes)]
        self.world.seen["unknown outcome"] += result == "unknown"
        if isinstance(result, Obj):
            return True
        if self.without not in ("3: settling", "3: the touch"):
            yield from [None] * self.world.random.choice([0, 20])  # it waits for the watch first
            while not (yield from self.outdate(target)):
                if self.without == "3: repeating the bind":
                    return False
                yield from self.world.send(Write(target, changes, self.term))
        if self.without == "3: the touch":
            yield from [None] * 10  # any fixed patience
        elif self.without != "3: settling":
            while self.cache[target.name].version <= target.version and not self.deposed:
                yield
        return False

    def outdate(self, obj):
        """Returns whether the object has left that version. If not, admission refuses a touch."""
        while True:
            result = yield from self.world.send(Write(obj, {}))
            is_undone = result == obj and self.without != "2: checking the touch"
            if result != "unknown" and not is_undone:
                return result != "refused"


def changed(before, after):
    return {
        name for name in ("transitions", "in_flight") if vars(before)[name] != vars(after)[name]
    }


def could_be_hit(obj):
    if obj.kind == "pods":
        return not obj.node or obj.marked
    if obj.kind == "device claims":
        return obj.marked and not obj.device
    return not (obj.claim or obj.volume)
