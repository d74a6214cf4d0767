"""The subject takes no volume from its claim, and gives a claim none that does not suit it."""

from collections.abc import Iterator

from schedcheck.checks.findings import name
from schedcheck.history.calls import Call
from schedcheck.history.records import Harm
from schedcheck.history.timeline import Edit
from schedcheck.model.history import History
from schedcheck.model.views import Views
from schedcheck.objects import Obj
from schedcheck.objects.volumes import claim_of, volume_of
from schedcheck.rules.volume_sources import unsuitable

_CLAIM, _VOLUME = "PersistentVolumeClaim", "PersistentVolume"


def harms(history: History, edit: Edit, call: Call) -> Iterator[tuple[Harm, str]]:
    if edit.kind not in (_VOLUME, _CLAIM) or edit.after is None:
        return
    partner = claim_of if edit.kind == _VOLUME else volume_of
    old, new = None if edit.creates else partner(edit.before or {}), partner(edit.after)
    if old == new:
        return
    views = Views.of_edit(history, call, edit)
    if old and not _is_own_reservation(history, edit, old):
        given = f", and gave it to claim {name(new)}" if new else ""
        yield "takes-volume", f"took it from claim {name(old)}{given}"
    elif new and edit.kind == _VOLUME:
        volumes = [edit.after, *views.versions(_VOLUME, edit.key)]
        # A volume that it has just made may be for a claim that it is about to make.
        claims = views.versions(_CLAIM, new)
        if (claims or not edit.creates) and (why := _never_suited(volumes, claims, "claim")):
            yield "unsuitable-volume", f"gave it to claim {name(new)}, but {why}"
    elif new and not edit.creates:
        volumes = views.versions(_VOLUME, new)
        if _gave_it_away(history, new, edit, call):
            volumes = volumes[:1]  # a process has no stale view of its own writes
        if volumes and all(claim_of(volume) not in (None, edit.key) for volume in volumes):
            owner = name(str(claim_of(volumes[0])))
            yield "takes-volume", f"gave it volume {new}, which belongs to claim {owner}"
        elif why := _never_suited(volumes, views.versions(_CLAIM, edit.key), "volume"):
            yield "unsuitable-volume", f"gave it volume {new}, but {why}"


def _gave_it_away(history: History, volume: str, edit: Edit, call: Call) -> bool:
    """Whether the process had been told that its own write gave the volume its present claim."""
    claim = claim_of(history.timeline.version(_VOLUME, volume, edit.index) or {})
    for earlier in (
        *history.timeline.of(_VOLUME, volume),
        *history.timeline.of(_CLAIM, claim or ""),
    ):
        own = history.commit_of.get(earlier)
        if own and (own.act, own.value) in (("reserve", claim), ("name-volume", volume)):
            was_told = own.call.served and own.call.done <= call.t
            if was_told and own.call.process == call.process:
                return True
    return False


def _is_own_reservation(history: History, edit: Edit, claim: str) -> bool:
    """Whether the subject had reserved the volume itself, and the claim was never bound to it."""
    earlier = [e for e in history.timeline.of(_VOLUME, edit.key) if e.index < edit.index]
    made = [e for e in earlier if e.creates or claim_of(e.before or {}) != claim_of(e.object)]
    versions = history.timeline.versions(_CLAIM, claim, made[-1].index if made else 0, edit.index)
    bound = any(volume_of(version) == edit.key for version in versions)
    return (
        bool(made) and not bound and (made[-1] in history.authors or made[-1] in history.commit_of)
    )


def _never_suited(volumes: list[Obj], claims: list[Obj], other: str) -> str | None:
    """Why no version of the volume that the process may have seen suited any of the claim."""
    reasons = [unsuitable(volume, claim) for volume in volumes for claim in claims]
    if not reasons:
        return f"there is no such {other}"
    return reasons[0] if all(reasons) else None
