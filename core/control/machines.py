"""The machines that jobs can run on, and what Fullbore keeps on this one."""

from typing import cast

from .. import units
from ..launch.remote.hosts import configured_hosts, parse_host
from ..launch.remote.link import Link
from ..launch.remote.messages import Describe
from ..machine.description import Machine, this_machine
from ..storage.cache import Cache
from ..storage.folders import runs_folder


def machine_of(host: str | None) -> Machine:
    if host is None:
        return this_machine()
    with Link(parse_host(host)) as link:
        return cast(Machine, link.ask(Describe()).machine)


def known_hosts(typed: list[str]) -> list[str]:
    """Those of the user's SSH config, and then the `typed` ones that it lacks."""
    return list(dict.fromkeys([*configured_hosts(), *typed]))


def storage_rows() -> list[tuple[str, str]]:
    cache = Cache()
    used = f"{units.size(sum(cache.sizes_bytes().values()))} of at most {units.size(cache.cap_bytes)}"
    return [("Cache", used), ("Cache folder", str(cache.root)), ("History folder", str(runs_folder()))]


def clear_cache() -> str:
    """Remove all that no job is using, and say how much that was."""
    cache = Cache()
    before_bytes = sum(cache.sizes_bytes().values())
    cache.clear()
    left_bytes = sum(cache.sizes_bytes().values())
    return f"Freed {units.size(max(0, before_bytes - left_bytes))}." + (
        " The rest is in use." if left_bytes else ""
    )
