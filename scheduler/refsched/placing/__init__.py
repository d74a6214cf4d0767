"""One tenure's work: mirror the cluster, queue its pods, and carry out what `decide` chooses.

All state here is made for a tenure and dropped with it. No rule about nodes belongs here.
"""
