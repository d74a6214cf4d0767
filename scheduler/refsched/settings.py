"""What the command line chose."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class LeaseSettings:
    namespace: str
    name: str
    duration: float
    renew_deadline: float
    retry_period: float


@dataclass(frozen=True, kw_only=True)
class Settings:
    kubeconfig: str | None
    scheduler_name: str
    lease: LeaseSettings | None
    """None without leader election."""
    listen: tuple[str, int] | None
    plugin_files: tuple[Path, ...]


class CannotStart(Exception):
    """The settings cannot work. The message is one line that says why."""
