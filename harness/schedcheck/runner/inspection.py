"""Leaves the cluster and the subject running at a failure, for the user to look at."""

import contextlib
import shlex
import threading

from schedcheck.clusters.endpoint import write_kubeconfig
from schedcheck.processes import private_folder
from schedcheck.runner.context import RunContext
from schedcheck.runner.user import User


def pause_if_failed(context: RunContext, user: User) -> bool:
    """If the run has failed so far, ends its history and waits for Ctrl-C. Returns whether so."""
    recorder, endpoint = context.recorder, context.cluster.endpoint
    if not user.failure:
        return False
    context.loop.run(context.observer.catch_up())
    if not (failure := user.failure(recorder.so_far())):
        return False
    recorder.end()  # what the user now does to the cluster is none of the subject's doing
    with private_folder() as folder, contextlib.suppress(KeyboardInterrupt):
        kubeconfig = write_kubeconfig(
            folder / "kubeconfig", url=endpoint.url, ca_file=endpoint.ca_file, token=endpoint.token
        )
        lines = [
            failure,
            f"{recorder.start.scenario} is paused, with the subject running. To look:",
            f"  kubectl --kubeconfig {shlex.quote(str(kubeconfig))} get pods -A -o wide",
            "Ctrl-C ends the run, and removes the cluster.",
        ]
        user.say("\n".join(lines))
        threading.Event().wait()
    return True
