"""The scheduler's picture of the cluster, laid out so that one rule judges all nodes at once.

Every node has a row, and what is known of nodes is kept in NumPy columns over those rows.
Facts and indexes belong here. Rules belong in `refsched.plugins`, and I/O in neither.
"""
