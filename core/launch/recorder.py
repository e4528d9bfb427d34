"""The one loop that records a process tree, whether it is run, tuned or only watched."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from ..monitor.sampler import Sampler
from ..monitor.stacks.in_process import InProcessReader
from ..monitor.stacks.sampler import StackSampler
from ..runs.events import Event

TICK_S = 0.125  # how soon a request to stop is noticed

Write = Callable[[Event, float], None]


class Source(Protocol):
    """Something that has events to give from time to time. All times are by `time.perf_counter`."""

    due_at: float

    def take(self) -> Iterable[tuple[float, Event]]:
        """The events since the last call, each with the time at which it happened. Moves `due_at` on."""
        ...


class Target(Protocol):
    def wait(self, timeout_s: float) -> bool:
        """Whether there is no more to record, within `timeout_s`."""
        ...

    def stop(self) -> None: ...


def record(
    target: Target,
    sources: Sequence[Source],
    write: Write,
    should_stop: Callable[[], bool],
) -> bool:
    """Write what the sources give until the target has ended, and return whether it was told to stop."""
    stopped = False
    while not target.wait(
        max(0.0, min(TICK_S, *(source.due_at - time.perf_counter() for source in sources)))
    ):
        for source in sources:
            for at, event in source.take() if time.perf_counter() >= source.due_at else ():
                write(event, at)
        if not stopped and should_stop():
            stopped = True
            target.stop()
    return stopped


@contextlib.contextmanager
def measuring(
    sampler: Sampler,
    write: Write,
    *,
    stacks: bool,
    is_timed: bool = False,
    inside: InProcessReader | None = None,
) -> Iterator[list[Source]]:
    """The sources that measure any tree: its samples, and its stacks if they are wanted."""
    if not stacks:
        yield [sampler]
        return
    with contextlib.closing(StackSampler(sampler, is_timed=is_timed, inside=inside)) as stack_sampler:
        yield [sampler, stack_sampler]
    for at, event in stack_sampler.take():
        write(event, at)
