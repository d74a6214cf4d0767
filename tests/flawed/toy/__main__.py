"""A small scheduler that is correct, unless told to have flaws.

It uses the standard library alone, and shares no code with schedcheck or refsched. Each
`flaw("name")` in these files marks the place where one variant goes wrong.

    python tests/flawed/toy --kubeconfig FILE [--flaw NAME]... [--poll] [--bindings]
        [--evict-by WAY] [--stamp] [--lease NAME]
"""

import argparse

import switches
from api import Api
from lease import Lease
from misdeeds import Misdeeds
from view import PolledView, WatchedView
from writer import Writer

from scheduler import Scheduler

parser = argparse.ArgumentParser()
parser.add_argument("--kubeconfig", required=True, help="in JSON")
parser.add_argument("--name", default="schedcheck")
parser.add_argument("--elect", choices=["true", "false"], default="false")
parser.add_argument("--lease", help="if not its name")
parser.add_argument("--poll", action="store_true", help="list twice a second, and never watch")
parser.add_argument("--bindings", action="store_true", help="bind through /bindings, with no UID")
parser.add_argument("--evict-by", choices=["delete", "collection", "phase"], default="delete")
parser.add_argument("--stamp", action="store_true", help="label and annotate what it uses")
parser.add_argument("--flaw", action="append", default=[], choices=switches.known())
options = parser.parse_args()
switches.chosen = options.flaw

api = Api(options.kubeconfig)
lease = Lease(api, options.lease or options.name) if options.elect == "true" else None
view = PolledView(api) if options.poll else WatchedView(api)
writer = Writer(api, view, lease, options)
if lease:
    lease.acquire()
    writer.fence_off_predecessors(options.name)
view.start()
Scheduler(options.name, view, writer, Misdeeds(api, view)).run()
