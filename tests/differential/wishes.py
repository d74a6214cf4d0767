"""Random affinities, tolerations and spread constraints."""

from tests.differential.dice import APPS, HOSTNAME, NAMESPACES, NODES, ZONE, ZONES, requirement

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
TOPOLOGIES = [HOSTNAME, ZONE, "rack"]


def toleration(dice):
    return dice.choice(
        [
            {"key": "dedicated", "value": dice.choice("xy")},
            {"key": "dedicated", "operator": "Exists", "effect": "NoSchedule"},
            {"key": "spot", "operator": "Exists"},
            {"operator": "Exists", "effect": dice.choice(["PreferNoSchedule", "NoExecute"])},
            {"key": "node.kubernetes.io/unschedulable", "operator": "Exists"},
            {"operator": "Exists"},
        ]
    )


def node_affinity(dice):
    return {
        REQUIRED: dice.maybe(0.5, {"nodeSelectorTerms": dice.several(_node_term, 1, 3)}),
        PREFERRED: [
            {"weight": dice.randint(1, 100), "preference": term}
            for term in dice.several(_node_term, 0, 3)
        ],
    }


def pod_affinity(dice, required):
    return {
        REQUIRED: dice.maybe(required, dice.several(_pod_term, 1, dice.choice([1, 1, 2]))),
        PREFERRED: [
            {"weight": dice.randint(1, 100), "podAffinityTerm": term}
            for term in dice.several(_pod_term, 0, 2)
        ],
    }


def spread_constraints(dice):
    pairs = [(key, when) for key in TOPOLOGIES for when in ("DoNotSchedule", "ScheduleAnyway")]
    constraints = []
    for key, when in dice.some(pairs, 1, 3):
        selector = dice.maybe(0.95, _pod_selector(dice))
        constraints.append(
            {
                "topologyKey": key,
                "whenUnsatisfiable": when,
                "maxSkew": dice.choice([1, 1, 1, 2, 3]),
                "labelSelector": selector,
                "minDomains": dice.maybe(0.3 * (when == "DoNotSchedule"), dice.randint(2, 4)),
                "nodeAffinityPolicy": dice.choice([None, "Honor", "Ignore"]),
                "nodeTaintsPolicy": dice.choice([None, "Honor", "Ignore"]),
                "matchLabelKeys": selector and dice.maybe(0.25, ["version"]),
            }
        )
    return constraints


def _node_term(dice):
    if dice.chance(0.03):
        return {}
    by_name = requirement("metadata.name", dice.choice(["In", "NotIn"]), dice.choice(NODES))
    if dice.chance(0.15):
        return {"matchFields": [by_name]}
    expressions = dice.several(_node_requirement, 1, 2)
    return {"matchExpressions": expressions, "matchFields": dice.maybe(0.1, [by_name])}


def _node_requirement(dice):
    return dice.choice(
        [
            requirement(ZONE, dice.choice(["In", "NotIn"]), *dice.some(ZONES, 1, 2)),
            requirement("disk", dice.choice(["In", "NotIn"]), "ssd"),
            requirement("rack", dice.choice(["Exists", "DoesNotExist"])),
            requirement("generation", dice.choice(["Gt", "Lt"]), str(dice.randint(2, 11))),
        ]
    )


def _pod_term(dice):
    selector = dice.choice([_pod_selector(dice)] * 18 + [None, {}])
    keys = dice.choice([None] * 4 + ["matchLabelKeys", "mismatchLabelKeys"])
    return {
        "topologyKey": dice.choice([HOSTNAME, *TOPOLOGIES]),
        "labelSelector": selector,
        "namespaces": dice.maybe(0.2, dice.some(NAMESPACES, 1, 2)),
        "namespaceSelector": dice.maybe(0.25, dice.choice([{}, {"matchLabels": {"team": "x"}}])),
        **({keys: ["version"]} if keys and selector is not None else {}),
    }


def _pod_selector(dice):
    """Never empty: kube-scheduler 1.34 has a known bug with that in a spread constraint."""
    if dice.chance(0.6):
        return {"matchLabels": {"app": dice.choice(APPS)}}
    options = [
        requirement("app", dice.choice(["In", "NotIn"]), *dice.some(APPS, 1, 2)),
        requirement("tier", dice.choice(["Exists", "DoesNotExist"])),
    ]
    return {"matchExpressions": dice.some(options, 1, 2)}
