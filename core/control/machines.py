"""The machines that jobs can run on."""

from typing import cast

from ..launch.remote.hosts import parse_host
from ..launch.remote.link import Link
from ..launch.remote.messages import Describe
from ..machine.description import Machine, this_machine


def machine_of(host: str | None) -> Machine:
    if host is None:
        return this_machine()
    with Link(parse_host(host)) as link:
        return cast(Machine, link.ask(Describe()).machine)
