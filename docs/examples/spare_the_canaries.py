"""Keeps pods off canary nodes unless they opt in, and prefers nodes that run few pods."""

import numpy as np

from refsched.plugins import MAX_POINTS, Change, Plugin, Refusal, Score


class SpareTheCanaries(Plugin):
    weight = 2
    measure = "pods on the node"
    helped_by = Change.NODE_LABELS

    def filter(self, info, cluster):
        if "canary" not in info.labels:
            yield Refusal("node(s) were canaries", cluster.nodes.domains("canary").labelled)

    def score(self, info, cluster, feasible):
        pods = cluster.residents.requested["pods"]
        return Score(raw=pods, points=np.maximum(MAX_POINTS - pods, 0))
