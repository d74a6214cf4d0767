"""The real refsched with one part of its protocol cut out: `python without.py PART FLAG...`."""

import contextlib
import json
import sys
from unittest.mock import AsyncMock, patch

from msgspec.structs import replace

from refsched.api import writing
from refsched.api.errors import Unanswered
from refsched.cli import main
from refsched.fencing.election import Election
from refsched.fencing.in_flight import InFlight
from refsched.placing import volumes
from refsched.placing.outbox import Outbox

bind, keep, send = writing.bind, Election.keep, Outbox.send
inherit, encode = InFlight.inherit, InFlight.encode


def inherit_from_anyone(self, stored, last_term):
    inherit(self, stored, json.loads(stored)["term"] if stored else "")


def encode_only_own(self, term):
    with patch.object(self, "_inherited", {}):
        return encode(self, term)


async def send_then_unlist(self, write):
    try:
        return await send(self, write)
    except Unanswered:
        own = self._mirror.in_flight._own
        own.update(dict.fromkeys(own, ()))
        raise


async def bind_any_version(client, pod, node):
    await bind(client, replace(pod, metadata=replace(pod.metadata, resource_version="")), node)


async def only_write(pod, placement, outbox, mirror):
    await volumes._write(placement, outbox, mirror)


CUTS = {
    # The pause after a late renewal goes too. It would hide the hole from any but a paused process.
    "1-lease-write": {
        "refsched.placing.outbox.Outbox.aiming_at": lambda *_: contextlib.nullcontext(),
        "refsched.fencing.election.Election.keep": lambda self, confirm, _: keep(
            self, confirm, bool
        ),
    },
    "1-list": {"refsched.fencing.in_flight.InFlight.listing": lambda *_: contextlib.nullcontext()},
    "1-version": {"refsched.api.writing.bind": bind_any_version},
    "2-touch": {"refsched.fencing.takeover.outdate": AsyncMock(return_value=None)},
    "2-carrying-over": {"refsched.fencing.in_flight.InFlight.encode": encode_only_own},
    "2-term": {"refsched.fencing.in_flight.InFlight.inherit": inherit_from_anyone},
    "2-no-list": {"refsched.fencing.takeover.could_be_hit": lambda obj, names: False},
    "3-staying-listed": {"refsched.placing.outbox.Outbox.send": send_then_unlist},
    "3-settling": {"refsched.placing.outbox.Outbox.settle": AsyncMock()},
    "4-reading-back": {
        "refsched.placing.binding.bind_claims": only_write,
        "refsched.decide.Engine.recheck": lambda self, pod, node: None,
    },
    "4-resuming": {"refsched.decide.Engine.resume": lambda self, pod: None},
    "5-mark": {"refsched.api.writing.mark_victim": AsyncMock(side_effect=lambda _, pod, __: pod)},
    "6-mark": {"refsched.placing.devices.is_marked_claim": lambda claim: True},
}

if __name__ == "__main__":
    for target, replacement in CUTS[sys.argv[1]].items():
        patch(target, replacement).start()
    sys.exit(main(sys.argv[2:]))
