"""The rules: kube-scheduler's default profile, one plugin a file, under the same names.

A plugin reads the cache and returns values. It keeps no state and does no I/O.
This module exports what a plugin of one's own needs.
"""

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.pod_info import PodInfo
from refsched.plugins.plugin import MAX_POINTS, Plugin, Refusal, Score

__all__ = ["MAX_POINTS", "Change", "Cluster", "Plugin", "PodInfo", "Refusal", "Score"]
