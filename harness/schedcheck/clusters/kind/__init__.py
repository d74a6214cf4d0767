"""The `kind` backend: a cluster in containers, whose kubelets are real.

All that talks to a container engine or to kind is here.
"""
