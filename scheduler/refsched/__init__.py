"""A Kubernetes scheduler that cannot split-brain and can explain every decision.

`objects`, `cache`, `plugins` and `decide` choose nodes and do no I/O. `api`, `fencing`, `placing`
and `health` carry those choices out, and `service` puts them together.
"""
