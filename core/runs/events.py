"""The lines of a run file. `docs/run-files.md` describes the format.

Within a format version, events and fields may be added if they have defaults. Nothing is renamed or removed.
"""

from typing import Any, Literal

from msgspec import Struct

from ..machine.description import Amount, Machine

FORMAT = "fullbore-run"
VERSION = 1
WATCH = "watch"  # the kind of a run that records a process which Fullbore did not start

Status = Literal["queued", "running", "finished", "failed", "cancelled", "interrupted"]
# A number, a line or file that is missing, bytes, compressed bytes alone, or a number that follows the clock.
DifferenceKind = Literal["value", "line", "bytes", "packing", "time"]


class Sweep(Struct, frozen=True, kw_only=True):
    """What a sweep was asked to try."""

    workers: tuple[Amount, ...] = ()  # none leaves the choice to the tuner
    fewest_workers: Amount = 1
    setting: str | None = None  # a second one, swept over `values`
    values: tuple[str, ...] = ()
    budget_s: float | None = None
    available_bytes: Amount | None = None
    phase: str | None = None
    whole: bool = False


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
    host: str | None = None  # the name by which SSH reached the machine, if this is a copy made elsewhere
    simulated: bool = False  # made up, and not measured

    @property
    def is_watch(self) -> bool:
        return self.spec.get("kind") == WATCH


class Audit(Struct, frozen=True, kw_only=True):
    expected: Amount
    missed: Amount
    repeated: Amount
    unit: str

    @property
    def is_exact(self) -> bool:
        return not (self.missed or self.repeated)


class Place(Struct, frozen=True, kw_only=True):
    """Somewhere in a job, and the idle time that it causes. The file, line and function are the user's."""

    process: str
    file: str | None = None
    line: Amount | None = None
    function: str | None = None
    inside: str | None = None  # the library call that it was in
    idle_core_s: float = 0.0


class Finding(Struct, frozen=True, kw_only=True):
    cause: str
    message: str
    evidence: dict[str, Any]
    advice: str
    action: dict[str, Any] | None = None  # changes to the spec
    cost: str | None = None
    start_s: float | None = None  # on the run's clock
    end_s: float | None = None
    trial: int | None = None
    snippet: str | None = None  # code that shows the fix
    where: list[Place] = []  # the costliest first
    gain: float | None = None  # the most that fixing it could speed the run up, as a factor


class Steady(Struct, frozen=True, kw_only=True):
    """A trial's rate without its start-up and warm-up, and the stretch over which it was measured."""

    phase: str
    start_s: float
    end_s: float
    items_per_s: float


class Difference(Struct, frozen=True):
    """A place in which a trial's output is not its baseline's. None is a line or a file that is missing."""

    key: str  # the same in each trial that differs in this place
    kind: DifferenceKind
    source: str
    place: str
    expected: str | None
    found: str | None


class Output(Struct, kw_only=True, omit_defaults=True):
    """How what a command's trial produced compares with what the trial numbered `baseline` did."""

    baseline: int | None = None
    compared: str | None = None  # what the baseline itself produced, in words
    differences: list[Difference] = []
    problem: str | None = None  # cut-short, empty, unwritten, too-large or unreadable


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
    blocked_on: str | None = None  # sleep, input, pipe, child, lock, timed-lock or some-lock


class WorkerSample(Struct, frozen=True, array_like=True, gc=False):
    """One progress slot. The counts run from the start of the trial."""

    tid: int
    items: Amount
    busy_s: float
    done: bool


class Frame(Struct, frozen=True, array_like=True, gc=False, cache_hash=True):
    file: str  # a library's is relative to where libraries are installed
    line: Amount
    function: str
    library: str | None  # the top package, or None for the user's own code


class Process(Struct, frozen=True, array_like=True):
    name: str
    parent: int | None  # None for the job's first
    is_python: bool


class Event(Struct, kw_only=True, omit_defaults=True, tag_field="event"):
    seq: int = 0
    t: float = 0.0  # monotonic seconds since the run began
    trial: int | None = None


class TrialStarted(Event, kw_only=True, tag="trial-started"):
    workers: Amount | None  # None for a process that is only watched
    value: str | None = None  # of a sweep's second setting
    expected_trials: Amount | None = None
    extended: bool = False  # it runs on past a steady rate, to show whether the work ends with the count
    cores: Amount | None = None  # to which it was confined, as nothing carried the worker count
    pid: int | None = None
    memory_basis: str | None = None  # "pss" counts a shared page once, and "rss" once for each process


class PhaseBegan(Event, kw_only=True, tag="phase"):
    name: str
    items: Amount = 0  # counted in all the trial's earlier phases
    total: Amount | None = None
    unit: str = "items"


class Sample(Event, kw_only=True, tag="sample"):
    """The job's process tree at one moment. A reading that the system lacks is None."""

    interval_s: float
    busy_cores: float  # in this interval
    cpu_s: float
    items: Amount = 0
    processes: Amount = 0
    # Percentages, for each of the machine's `allowed_cores`.
    core_load: list[int] | None = None
    job_load: list[int] | None = None
    memory_bytes: Amount | None = None
    shared_bytes: Amount | None = None
    mapped_bytes: Amount | None = None  # the most file pages in any one process, which grows while it imports
    swapped_bytes: Amount | None = None
    copied_bytes: Amount | None = None  # so far, of shared pages that a forked process wrote to
    memory_limit_bytes: Amount | None = None
    memory_room_bytes: Amount | None = None  # what its cgroup may still take, if that has a limit
    shm_used_share: float | None = None
    quota_cores: float | None = None
    # Since the trial began.
    read_bytes: Amount | None = None
    written_bytes: Amount | None = None
    sent_bytes: Amount | None = None  # by all writes, to pipes as well as files
    major_faults: Amount | None = None
    throttled_s: float | None = None
    thread_count: Amount | None = None
    threads: list[ThreadSample] | None = None  # those that ran, or tried to
    exited_tids: list[int] = []
    workers: list[WorkerSample] = []
    others: dict[str, float] = {}  # the busy cores of other programs, by name, now and then


class StacksSeen(Event, kw_only=True, tag="stacks"):
    """The Python threads of one process. A frame or a stack is defined where its trial first uses it."""

    pid: int
    threads: list[tuple[int | None, int, bool, bool]]  # its id, its stack, is it active, does it hold the GIL
    runnable: Amount | None = None  # the threads of the whole job that had a core or wanted one just then
    frames: dict[int, Frame] = {}
    stacks: dict[int, tuple[int, ...]] = {}  # frames, the outermost first
    # Only if a thread inside the process read them, which is less exact: how long it waited for the GIL.
    waited_s: float | None = None


class StacksFailed(Event, kw_only=True, tag="no-stacks"):
    message: str


class Named(Event, kw_only=True, tag="names"):
    processes: dict[int, Process] = {}
    threads: dict[int, str] = {}
    ended: list[int] = []  # processes


class SourceQuoted(Event, kw_only=True, tag="source"):
    file: str
    first_line: Amount
    lines: list[str]


class Logged(Event, kw_only=True, tag="log"):
    lines: list[str]
    dropped: Amount = 0  # lines left out just before these


class Noted(Event, kw_only=True, tag="note"):
    message: str
    warning: bool = False


class Detailed(Event, kw_only=True, tag="details"):
    facts: dict[str, Any]


class Measured(Event, kw_only=True, tag="metric"):
    """One point of a curve that the job draws about itself, such as its loss."""

    name: str
    value: float


class Audited(Event, kw_only=True, tag="audit"):
    audit: Audit


class Found(Event, kw_only=True, tag="finding"):
    finding: Finding


class TrialEnded(Event, kw_only=True, tag="trial-ended"):
    status: Status
    failure: Failure | None = None
    exit_code: int | None = None  # negative for a signal
    cpu_s: float | None = None
    items: Amount = 0
    peak_memory_bytes: Amount | None = None
    steady: Steady | None = None
    stopped_early: bool = False  # because its rate was known
    output: Output | None = None


class RunEnded(Event, kw_only=True, tag="run-ended"):
    status: Status
    failure: Failure | None = None


class Resumed(Event, kw_only=True, tag="resumed"):
    """A sweep that had ended, or been interrupted, goes on."""


AnyEvent = (
    TrialStarted
    | PhaseBegan
    | Sample
    | StacksSeen
    | StacksFailed
    | Named
    | SourceQuoted
    | Logged
    | Noted
    | Detailed
    | Measured
    | Audited
    | Found
    | TrialEnded
    | RunEnded
    | Resumed
)
