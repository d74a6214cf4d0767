"""Objects that the API accepts and that are costly to decide on, beside large ordinary ones."""

import gc
import tracemalloc

import pytest

from refsched.decide import Placement, Postponed
from refsched.explain.tracing import explain
from refsched.plugins.profile import DEFAULT
from tests.scheduler.plugins.test_dynamic_resources import (
    DRIVER,
    GPU,
    MEMORY,
    OWN,
    ask,
    device,
    published,
    user,
    wanting,
)
from tests.scheduler.world import (
    HOSTNAME,
    PREFERRED,
    REQUIRED,
    World,
    claim,
    make,
    node,
    pod,
    storage_class,
    term,
    volume,
)

LIMIT = "the limit of work for one decision was reached while "
GANG = {"scheduling.x-k8s.io/pod-group": "job"}


def nodes(count, **fields):
    return [node(f"n{n}", **fields) for n in range(count)]


def gpu_nodes(count):
    """Each has 8 devices, of which no two are alike."""

    def card(number):
        plain = device(f"d{number % 8}", uuid=f"gpu-{number}", model="a100")
        return {**plain, "capacity": {"memory": {"value": f"{40_000 + number % 200}Mi"}}}

    pools = [published(f"n{n}", *map(card, range(8 * n, 8 * n + 8))) for n in range(count)]
    return [*nodes(count), GPU, *pools]


def nested(depth, body, width=7):
    for level in range(depth):
        body = f"{list(range(width))}.all(v{level}, {body})"
    return body


NESTED = nested(4, f'{MEMORY}.isGreaterThan(quantity("1"))')


def selecting(expression, count=25):
    return [*gpu_nodes(count), wanting("a", ask(1, expression))], user("a")


def costly_class():
    its_class = make("DeviceClass", "gpu", spec=ask(selector=NESTED))
    return [*gpu_nodes(25), its_class, wanting("a")], user("a")


def pigeonholes():
    """Nine requests with eight subrequests each, for a node's eight devices."""
    ways = [ask(1, name=f"s{n}") for n in range(8)]
    return [*gpu_nodes(300), wanting("a", *[ways] * 9)], user("a")


def many_claims():
    names = [f"c{n}" for n in range(400)]
    free = [volume(f"v{n}") for n in range(400)]
    return [*nodes(5), storage_class(), *free, *map(claim, names)], pod("a", claims=names)


def crowd():
    return [*nodes(20), *(pod(f"p{n}", "1m", on=f"n{n % 20}") for n in range(2000))]


def unlike(number):
    """A selector that no index can serve."""
    return {"matchExpressions": [{"key": f"k{number}", "operator": "DoesNotExist"}]}


def many_terms(kind):
    terms = [{"topologyKey": HOSTNAME, "labelSelector": unlike(n)} for n in range(3000)]
    if kind == PREFERRED:
        terms = [{"weight": 1, "podAffinityTerm": each} for each in terms]
    return crowd(), pod("a", affinity={"podAntiAffinity": {kind: terms}})


def many_spreads(when):
    rules = [
        {"topologyKey": f"k{n}", "labelSelector": unlike(n), "whenUnsatisfiable": when}
        for n in range(3000)
    ]
    return crowd(), pod("a", topologySpreadConstraints=rules)


def many_tolerations():
    tainted = [
        node(f"n{n}", taints=[{"key": f"t{n}-{k}", "effect": "NoSchedule"} for k in range(10)])
        for n in range(100)
    ]
    return tainted, pod("a", tolerations=[{"key": f"k{n}"} for n in range(20_000)])


def many_comparisons():
    ranked = [node(f"n{n}", labels={"rank": str(n)}) for n in range(500)]
    above = [{"key": "rank", "operator": "Gt", "values": [str(-n)]} for n in range(5000)]
    required = {"nodeSelectorTerms": [{"matchExpressions": above}]}
    return ranked, pod("a", affinity={"nodeAffinity": {REQUIRED: required}})


def no_victims_anywhere():
    """Every node has pods to evict, and one that repels ours and cannot be evicted."""
    fixed = [pod(f"f{n}", "1m", on=f"n{n}", priority=9, labels={"app": "x"}) for n in range(200)]
    low = [pod(f"p{n}", "1m", on=f"n{n % 200}") for n in range(2000)]
    terms = [term(app="x"), *(term(app=f"y{n}") for n in range(200))]
    affinity = {"podAntiAffinity": {REQUIRED: terms}}
    return [*nodes(200), *fixed, *low], pod("a", priority=5, affinity=affinity)


SELECTORS = "evaluating its device selectors"
DOUBLING = "".join(f"cel.bind(s{n + 1}, s{n} + s{n}, " for n in range(24))
COSTLY = {
    "nested loops": (lambda: selecting(NESTED), SELECTORS),
    "one evaluation": (
        lambda: selecting(nested(4, " && ".join(['isQuantity("1")'] * 10), 9), 1),
        SELECTORS,
    ),
    "a regex": (
        lambda: selecting(nested(1, r'!device.driver.matches("\\pL{400}")'), 1),
        SELECTORS,
    ),
    "a string that doubles": (
        lambda: selecting(f'cel.bind(s0, "{"x" * 16}", {DOUBLING}s24 != ""{")" * 25}', 1),
        SELECTORS,
    ),
    "long ranges": (lambda: selecting(nested(3, "size(lists.range(900000)) > 0"), 1), SELECTORS),
    "a device class": (costly_class, "evaluating the selectors of device class gpu"),
    "subrequests": (pigeonholes, "searching for devices"),
    "claims": (many_claims, "matching its claims with volumes"),
    "required terms": (lambda: many_terms(REQUIRED), ""),
    "preferred terms": (lambda: many_terms(PREFERRED), ""),
    "hard spreads": (lambda: many_spreads("DoNotSchedule"), ""),
    "soft spreads": (lambda: many_spreads("ScheduleAnyway"), ""),
    "tolerations": (many_tolerations, "comparing its tolerations with taints"),
    "node affinity": (many_comparisons, "matching node selectors"),
    "victims": (no_victims_anywhere, "searching for victims"),
}


@pytest.mark.parametrize("name", COSTLY)
def test_a_costly_pod_is_refused_alone_and_told_why(name):
    build, task = COSTLY[name]
    objects, costly = build()
    world = World(*objects)
    assert LIMIT + task in getattr(world.decide(costly), "message", "it was placed")
    assert world.work.used < 1_000_000
    assert world.where(pod("plain", tolerations=[{"operator": "Exists"}]))


@pytest.mark.parametrize("only", [None, "n3"])
def test_explain_gives_the_same_reason(only):
    objects, costly = selecting(NESTED)
    explanation = explain(costly, objects, DEFAULT, only)
    assert (explanation.winner, explanation.why) == (None, World(*objects).decide(costly).message)
    assert len(explanation.nodes) == (1 if only else 25)
    assert explanation.nodes[0].refusals[0].reason == LIMIT + SELECTORS


def test_a_selector_costs_the_same_when_its_results_are_remembered():
    objects, pending = selecting(f'{OWN}.uuid.endsWith("-7")')
    first, second = World(*objects), World(*objects)
    assert first.where(pending) == second.where(pending) == "n0"
    assert first.work.used == second.work.used


def test_the_librarys_own_limit_on_iterations_is_a_reason_and_no_crash():
    objects, pending = selecting(nested(5, "true", 10), 1)
    assert "a selector fails" in World(*objects).decide(pending).message


def test_a_costly_selector_is_served_if_the_devices_are_alike_in_what_it_reads():
    objects, pending = selecting(nested(4, f'{OWN}.model != "" && isQuantity("1")', 6))
    assert World(*objects).where(pending)


@pytest.mark.parametrize(
    "expression",
    [
        f'{OWN}.uuid == "gpu-9"',
        f'{OWN}["uu" + "id"] == "gpu-9"',
        f'{OWN}[?"uuid"].orValue("") == "gpu-9"',
        f'cel.bind(a, {OWN}, a.uuid == "gpu-9")',
        f'(true ? {OWN} : {OWN}).uuid == "gpu-9"',
        f'[{OWN}].exists(a, a.uuid == "gpu-9")',
        f'{OWN}.exists(k, v, v == "gpu-9")',
        'device.attributes.exists(d, device.attributes[d].uuid == "gpu-9")',
        f'{OWN} == {{"uu" + "id": "gpu-9", "mo" + "del": "a100"}}',
        f'"model" in {OWN} && size({OWN}) == 2 && {OWN}.uuid.matches("^gpu-[9]{{1,2}}$")',
    ],
)
def test_a_selector_sees_every_value_that_it_can_reach(expression):
    objects, pending = selecting(expression, 2)
    [result] = World(*objects).decide(pending).grants[0].allocation.devices.results
    assert result.id == (DRIVER, "n1", "d1")


def test_a_search_for_devices_that_was_cut_short_leaves_no_wrong_result():
    world = World(*gpu_nodes(30), wanting("a", ask(9)))
    with pytest.raises(Postponed), world.work.allowing(300):
        world.decide(user("a"))
    assert "30 cannot allocate all claims" in world.decide(user("a")).message


def gang(size, **fields):
    members = [pod(f"m{n}", "1", labels={**GANG, "app": "w"}, **fields) for n in range(size)]
    return [make("PodGroup", "job", spec={"minMember": size}), *members]


APART = {"podAntiAffinity": {REQUIRED: [term(app="w")]}}


def test_a_gang_that_is_cut_short_is_refused_whole_and_leaves_the_cache_as_it_was():
    objects, member = many_terms(REQUIRED)
    members = gang(3, priority=5)
    members[-1] = type(member)(members[-1].metadata, spec=member.spec)
    world = World(*objects, *members)
    [message] = {outcome.message for _, outcome in world.decide_gang(members[1])}
    assert f"needs 3 pods placed together, and {LIMIT}" in message
    assert len(world.waiting_in_gang(members[1])) == 3


def test_a_gang_of_300_that_evictions_cannot_help_takes_bounded_work():
    low = [pod(f"p{n}", "1", on=f"n{n % 299}") for n in range(299 * 8)]
    members = gang(300, priority=5, affinity=APART)
    world = World(*nodes(299), *low, *members)
    outcomes = world.decide_gang(members[1])
    assert not any(isinstance(each, Placement) or each.preemption for _, each in outcomes)
    assert world.work.used < 2_200_000


def test_a_large_gang_still_evicts():
    low = [pod(f"p{n}", "1", on=f"n{n % 300}") for n in range(300 * 8)]
    members = gang(300, priority=5, affinity=APART)
    outcomes = World(*nodes(300), *low, *members).decide_gang(members[1])
    assert len({outcome.preemption.node for _, outcome in outcomes}) == 300
    assert {len(outcome.preemption.victims) for _, outcome in outcomes} == {1}


@pytest.mark.slow
def test_ordinary_work_on_5000_nodes_is_not_refused():
    members = gang(3000, affinity=APART)
    world = World(*gpu_nodes(5000), *members)
    assert all(isinstance(each, Placement) for _, each in world.decide_gang(members[1]))
    for expression in (
        f'{OWN}.model == "a100" && {MEMORY}.compareTo(quantity("32Gi")) >= 0',
        f'{OWN}.uuid.matches("^gpu-3999[0-9]$") && {MEMORY}.compareTo(quantity("32Gi")) >= 0',
    ):
        world.observe(wanting("a", ask(2, expression)))
        assert world.where(user("a"))


def test_the_terms_of_a_placed_pod_do_not_count_against_others():
    objects, hostile = many_terms(PREFERRED)
    world = World(*objects)
    world.reserve(hostile, Placement("n0"))
    assert world.where(pod("plain")) not in (None, "n0")
    assert world.work.used < world.ordinary_work()


def retained(act):
    """The bytes that are still allocated after `act`."""
    gc.collect()
    tracemalloc.start()
    try:
        act()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


NAMES = {f"example.com/r{n}": "1" for n in range(5000)}


@pytest.mark.parametrize("home", [None, "n0"])
def test_a_pod_with_5000_resource_names_leaves_no_memory_behind(home):
    world = World(*nodes(500), pod("low", on="n1"))

    def come_and_go():
        containers = [{"name": "c", "resources": {"requests": NAMES}}]
        world.observe(wide := pod("a", on=home, containers=containers, priority=5))
        if not home:
            assert len(world.decide(wide).message) < 2000
        world.forget(wide)

    assert retained(come_and_go) < 1_000_000


def test_a_node_with_5000_resource_names_costs_no_column_for_each():
    world = World(*nodes(500))
    wide = node("n0", status={"allocatable": {"pods": "1", **NAMES}})
    assert retained(lambda: world.observe(wide)) < 3_000_000
    for name in list(NAMES)[:200]:
        assert world.where(pod("a", containers=[{"resources": {"requests": {name: 1}}}])) == "n0"


def test_results_that_are_keyed_by_a_large_pod_go_with_it():
    world = World(*nodes(2))

    def come_and_go():
        for number in range(10):
            large = pod("a", tolerations=[{"key": f"k{number}-{n}"} for n in range(3000)])
            world.observe(large)
            assert world.where(large)
            world.forget(large)

    assert retained(come_and_go) < 500_000
