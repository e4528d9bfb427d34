"""What passes through SSH: a greeting, an order, an answer, and then the bytes of a run file.

Each of the three is one line of JSON. Fields may be added if they have defaults. Any other change raises
`LINK_VERSION`, and the two ends then refuse each other.
"""

from pathlib import Path
from typing import Any

from msgspec import Struct

from ...machine.description import Machine
from ..request import submit
from ..starting import Start
from .hosts import parse_host

LINK_VERSION = 1
GREETING_MARK = b"fullbore-far-end "  # tells the greeting from whatever a login script prints
STOP = b"stop\n"  # the one thing that may follow an order


class Greeting(Struct, frozen=True):
    release: str
    link_version: int
    run_format: int


class Describe(Struct, frozen=True, tag="describe"):
    """Say what the machine is."""


class Attach(Struct, frozen=True, kw_only=True, tag="attach"):
    """Send a run's events, after those that the copy has. If there are none, `resume` sets it going again."""

    run_id: str
    copied_bytes: int = 0
    resume: bool = False
    budget_s: float | None = None


Order = Describe | Start | Attach


class Answer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    error: str | None = None
    field: str | None = None
    machine: Machine | None = None
    header: dict[str, Any] | None = None  # of the run whose events follow
    events_bytes: int = 0  # how many it has so far


class RelayRequest(Struct, frozen=True):
    """What a new relay is to ask of the far end."""

    host: str
    order: Start | Attach
    run_file: str = ""  # the copy to go on with

    def submit(self) -> Path:
        """Start the relay, which outlives this process, and return the local copy of the run file."""
        parse_host(self.host)
        return submit(self, to="remote.relay")
