"""Handing a far run to a new relay."""

from pathlib import Path

import msgspec

from ..request import submit
from ..starting import Start
from .hosts import parse_host
from .messages import Attach


class RelayRequest(msgspec.Struct, frozen=True):
    host: str
    order: Start | Attach
    run_file: str = ""  # the copy to go on with


def submit_far(request: RelayRequest) -> Path:
    """Start a relay, which outlives this process, and return the local copy of the run file."""
    parse_host(request.host)
    return submit(request, to="remote.relay")
