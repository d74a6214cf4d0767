"""Speaking to the apiserver: credentials, single requests, lists and watches.

Nothing here knows what scheduling is.
"""
