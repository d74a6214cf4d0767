"""Measures subjects side by side on a local cluster: workloads, trials, tables and the plot.

A trial is one subject on one workload, once. It keeps no history and applies no fault, since both
would be part of what is timed; its placements are judged afterwards, by the rules alone.
"""
