"""Who may place pods, and how the writes of whoever did before are made harmless.

docs/fencing.md has the protocol and its argument. Nothing here decides where a pod goes.
"""
