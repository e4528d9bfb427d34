"""The lines of a run file. `docs/run-files.md` describes the format.

Within a format version, events and fields may be added if they have defaults. Nothing is renamed or removed.
"""

from typing import Any, Literal

from msgspec import Struct

from ..machine.description import Machine

FORMAT = "fullbore-run"
VERSION = 1

Status = Literal["queued", "running", "finished", "failed", "cancelled", "interrupted"]


class Sweep(Struct, frozen=True, kw_only=True):
    """What a sweep was asked to try."""

    workers: tuple[int, ...]
    repeats: int
    budget_s: float | None = None


class Header(Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    id: str
    created: str
    folder: str
    supervisor_pid: int
    # Plain data, so that reading a run file neither needs nor runs the code of its kind.
    spec: dict[str, Any]
    sweep: Sweep | None = None
    machine: Machine
    thread_settings: dict[str, str] = {}


class Audit(Struct, frozen=True, kw_only=True):
    expected: int
    missed: int
    repeated: int
    unit: str

    @property
    def is_exact(self) -> bool:
        return not (self.missed or self.repeated)


class Finding(Struct, frozen=True, kw_only=True):
    cause: str
    message: str
    evidence: dict[str, Any]
    advice: str
    action: dict[str, Any] | None = None


class Failure(Struct, frozen=True, kw_only=True):
    """Why a job failed. `field` names the option at fault when the cause is `bad-input`."""

    cause: str
    message: str
    field: str | None = None


class ThreadSample(Struct, frozen=True, array_like=True, gc=False):
    """One thread since the previous sample. The shares are fractions of that interval."""

    pid: int
    tid: int
    state: str
    running_share: float
    queued_share: float | None  # ready to run, and waiting for a core
    switches_per_s: float | None


class WorkerSample(Struct, frozen=True, array_like=True, gc=False):
    """One progress slot. The counts run from the start of the trial."""

    tid: int
    items: int
    busy_s: float
    done: bool


class Event(Struct, kw_only=True, omit_defaults=True, tag_field="event"):
    seq: int = 0
    t: float = 0.0  # monotonic seconds since the run began
    trial: int | None = None


class TrialStarted(Event, kw_only=True, tag="trial-started"):
    workers: int
    pid: int | None = None
    memory_basis: str | None = None  # "pss" counts a shared page once, and "rss" once for each process


class PhaseBegan(Event, kw_only=True, tag="phase"):
    name: str
    items: int = 0  # counted in all the trial's earlier phases
    total: int | None = None
    unit: str = "items"


class Sample(Event, kw_only=True, tag="sample"):
    """The job's process tree at one moment. A reading that the system lacks is None."""

    interval_s: float
    cpu_s: float
    items: int = 0
    processes: int = 0
    # Percentages, for each of the machine's `allowed_cores`.
    core_load: list[int] | None = None
    job_load: list[int] | None = None
    memory_bytes: int | None = None
    shared_bytes: int | None = None
    read_bytes: int | None = None
    throttled_s: float | None = None
    threads: list[ThreadSample] | None = None  # those that ran, or tried to
    exited_tids: list[int] = []
    workers: list[WorkerSample] = []


class Logged(Event, kw_only=True, tag="log"):
    lines: list[str]
    dropped: int = 0  # lines left out just before these


class Noted(Event, kw_only=True, tag="note"):
    message: str
    warning: bool = False


class Detailed(Event, kw_only=True, tag="details"):
    facts: dict[str, Any]


class Audited(Event, kw_only=True, tag="audit"):
    audit: Audit


class Found(Event, kw_only=True, tag="finding"):
    finding: Finding


class TrialEnded(Event, kw_only=True, tag="trial-ended"):
    status: Status
    failure: Failure | None = None
    exit_code: int | None = None  # negative for a signal
    cpu_s: float | None = None
    items: int = 0
    peak_memory_bytes: int | None = None
    steady_items_per_s: float | None = None  # set if the trial was stopped because its rate was known


class RunEnded(Event, kw_only=True, tag="run-ended"):
    status: Status
    failure: Failure | None = None


AnyEvent = (
    TrialStarted | PhaseBegan | Sample | Logged | Noted | Detailed | Audited | Found | TrialEnded | RunEnded
)
