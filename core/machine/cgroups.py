"""CPU and memory limits from cgroup v1 and v2. The tightest limit among a group and its parents applies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

# cgroup v1 writes "no limit" as the largest multiple of the page size.
_UNLIMITED_BYTES = 1 << 60


@dataclass(frozen=True)
class Cgroups:
    """The folders that govern a process, for each controller: its own group first, then its parents."""

    cpu: tuple[Path, ...] = ()
    memory: tuple[Path, ...] = ()

    def quota_cores(self) -> float | None:
        quotas = []
        for folder in self.cpu:
            words = _read(folder / "cpu.max").split() or [
                _read(folder / "cpu.cfs_quota_us"),
                _read(folder / "cpu.cfs_period_us"),
            ]
            if len(words) == 2 and all(word.isdigit() and int(word) for word in words):
                quotas.append(int(words[0]) / int(words[1]))
        return min(quotas, default=None)

    def memory_limit_bytes(self) -> int | None:
        return min((limit for _, limit in self._memory_limits()), default=None)

    def memory_room_bytes(self) -> int | None:
        """How much more can be allocated before a limit is reached. Cached file pages count as room."""
        rooms = []
        for folder, limit in self._memory_limits():
            used = _number(folder, "memory.current", "memory.usage_in_bytes") or 0
            stat = _table(folder / "memory.stat")
            cached = sum(
                stat.get(f"total_{key}", stat.get(key, 0)) for key in ("active_file", "inactive_file")
            )
            rooms.append(max(0, limit - used + cached))
        return min(rooms, default=None)

    def throttled_s(self) -> float | None:
        """The time for which a quota has held the group back, ever."""
        times = []
        for stat in (_table(folder / "cpu.stat") for folder in self.cpu):
            if "throttled_usec" in stat:
                times.append(stat["throttled_usec"] / 1e6)
            elif "throttled_time" in stat:
                times.append(stat["throttled_time"] / 1e9)
        return sum(times) if times else None

    def oom_kills(self) -> int | None:
        """How many of the group's processes the kernel has killed for want of memory, ever."""
        for folder in self.memory:
            for name in ("memory.events", "memory.oom_control"):
                if (kills := _table(folder / name).get("oom_kill")) is not None:
                    return kills
        return None

    def _memory_limits(self) -> Iterator[tuple[Path, int]]:
        for folder in self.memory:
            # Past `memory.high` a group is not killed, but held up until it has shrunk.
            for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
                if (limit := _number(folder, name)) is not None and limit < _UNLIMITED_BYTES:
                    yield folder, limit


def locate_process(pid: int | None = None) -> Cgroups:
    """The groups of a process, or else of this one."""
    return locate(_read(Path(f"/proc/{pid or 'self'}/cgroup")), _read(Path("/proc/self/mountinfo")))


def locate(membership: str, mountinfo: str) -> Cgroups:
    """Find a process's groups from the text of its `cgroup` and `mountinfo` files."""
    groups: dict[str, str] = {}
    for line in membership.splitlines():
        if len(parts := line.split(":", 2)) == 3:
            groups.update(dict.fromkeys(parts[1].split(","), parts[2]))

    def folders(controller: str) -> tuple[Path, ...]:
        # On a hybrid system a controller that is bound to v1 is absent from v2, whose name here is "".
        name = controller if controller in groups else ""
        for root, mount_point, names in _mounts(mountinfo):
            if name in names and name in groups:
                group = PurePosixPath(groups[name])
                # A container may be told its path on the host, while only its own group is mounted.
                inside = group.is_relative_to(root) and ".." not in group.parts
                own = group.relative_to(root) if inside else PurePosixPath()
                return tuple(mount_point / part for part in (own, *own.parents))
        return ()

    return Cgroups(cpu=folders("cpu"), memory=folders("memory"))


def _mounts(mountinfo: str) -> Iterator[tuple[str, Path, list[str]]]:
    for line in mountinfo.splitlines():
        place, _, filesystem = (part.split() for part in line.partition(" - "))
        if len(place) >= 5 and len(filesystem) >= 3 and filesystem[0] in ("cgroup", "cgroup2"):
            root, point = (re.sub(r"\\([0-7]{3})", lambda m: chr(int(m[1], 8)), word) for word in place[3:5])
            yield root, Path(point), [""] if filesystem[0] == "cgroup2" else filesystem[2].split(",")


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape").strip()
    except OSError:
        return ""


def _number(folder: Path, *names: str) -> int | None:
    return next((int(text) for name in names if (text := _read(folder / name)).isdigit()), None)


def _table(path: Path) -> dict[str, int]:
    rows = (line.split() for line in _read(path).splitlines())
    return {row[0]: int(row[1]) for row in rows if len(row) == 2 and row[1].isdigit()}
