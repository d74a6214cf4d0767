"""May this pod be on this node? One rule a file, over raw API objects, with no I/O.

Where Kubernetes leaves a scheduler a choice, two questions have different answers. A rule
*refuses* only what is surely illegal, which is what a bind is judged by. It *doubts* what is
legal but may be declined, and `open_nodes` names only nodes that no rule refuses or doubts.

Nothing here knows about time, requests or faults, and nothing is shared with any scheduler.
"""

from schedcheck.rules.feasibility import RULES, feasible_nodes
from schedcheck.rules.filters.claims import claims_of
from schedcheck.rules.filters.volume_reach import unreachable
from schedcheck.rules.filters.volume_supply import short_of_capacity
from schedcheck.rules.gangs.fit import waits_for_gang
from schedcheck.rules.not_modelled import may_contend, unmodelled, unmodelled_eviction
from schedcheck.rules.openings import nodes_to_clear, open_after_release, open_nodes
from schedcheck.rules.pod_requests import requests
from schedcheck.rules.quantity import parse_quantity
from schedcheck.rules.rule import Rule

__all__ = [
    "RULES",
    "Rule",
    "claims_of",
    "feasible_nodes",
    "may_contend",
    "nodes_to_clear",
    "open_after_release",
    "open_nodes",
    "parse_quantity",
    "requests",
    "short_of_capacity",
    "unmodelled",
    "unmodelled_eviction",
    "unreachable",
    "waits_for_gang",
]
