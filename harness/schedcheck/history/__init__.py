"""What happened in a scenario: record types, their file, and replay of cluster state.

Nothing here judges, and nothing here talks to a cluster.
"""
