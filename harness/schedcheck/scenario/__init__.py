"""The scenario format: its words, loading, and what a scenario needs of backend and subject.

Nothing here talks to a cluster.
"""
