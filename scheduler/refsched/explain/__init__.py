"""`refsched explain`: one pod's decision, node by node and term by term.

It runs the scheduler's own filters and scores, so it cannot drift from them. No rule belongs here.
"""
