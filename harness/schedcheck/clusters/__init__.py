"""Real clusters behind one small protocol, their binaries, and the admin's access to them.

Nothing here knows of scenarios, subjects or verdicts.
"""

STAY = "schedcheck/stay"
"""A pod with this annotation is not started by a simulated node."""

SLOW_TO_STOP = "schedcheck/slow-to-stop"
"""On a simulated node, a deleted pod with this annotation takes all of its grace period."""
