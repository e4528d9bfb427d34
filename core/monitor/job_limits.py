"""How hard a job presses on the limits around it: a CPU quota and a memory limit."""

from ..machine import memory_limit_bytes
from ..machine.cgroups import Cgroups, locate_process
from . import procfs


class JobLimits:
    """Follows the job if it moves to another cgroup, as one that is started through `systemd-run` does."""

    def __init__(self, pid: int | None) -> None:
        self._pid = pid
        self._membership = procfs.read(f"/proc/{pid}/cgroup")
        self._enter(locate_process(pid if self._membership else None))

    def refresh(self) -> None:
        if (membership := procfs.read(f"/proc/{self._pid}/cgroup")) not in (b"", self._membership):
            self._membership = membership
            cgroups = locate_process(self._pid)
            # From the moment that a process begins to exit, it is shown in the root group.
            if not procfs.is_ending(procfs.read(f"/proc/{self._pid}/stat")):
                self._enter(cgroups)

    def throttled_s(self) -> float | None:
        """The time for which a quota has held the job's group back. None if there is no quota."""
        if self._throttled_before_s is None or (now_s := self._cgroups.throttled_s()) is None:
            return None
        return round(now_s - self._throttled_before_s, 3)

    def memory_room_bytes(self) -> int | None:
        return self._cgroups.memory_room_bytes() if self._has_memory_limit else None

    def ran_out_of_memory(self) -> bool:
        return (self._cgroups.oom_kills() or 0) > self._oom_kills_before

    def _enter(self, cgroups: Cgroups) -> None:
        self._cgroups = cgroups
        self.quota_cores = cgroups.quota_cores()
        self.memory_limit_bytes = memory_limit_bytes(cgroups)
        self._has_memory_limit = cgroups.memory_limit_bytes() is not None
        self._throttled_before_s = cgroups.throttled_s() if self.quota_cores else None
        self._oom_kills_before = cgroups.oom_kills() or 0
