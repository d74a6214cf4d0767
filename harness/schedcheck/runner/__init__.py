"""Plays a scenario's steps against a subject, observes the cluster, and writes the history.

It never judges. Steps run on the caller's thread; links, the observer and the replicas live on
one background loop; the recorder is where the two meet.
"""
