"""Turns what is known of the cluster into a decision for one pod. No I/O belongs here.

`Engine` is all that the rest of the scheduler needs of `cache` and `plugins`.
"""

from refsched.cache.change import Change
from refsched.cache.placement import Grant, Placement, VolumeMatch
from refsched.cache.work import Postponed
from refsched.decide.engine import Engine, asks_differently
from refsched.decide.gang import Outcomes
from refsched.decide.outcome import Preemption, Unschedulable

__all__ = [
    "Change",
    "Engine",
    "Grant",
    "Outcomes",
    "Placement",
    "Postponed",
    "Preemption",
    "Unschedulable",
    "VolumeMatch",
    "asks_differently",
]
