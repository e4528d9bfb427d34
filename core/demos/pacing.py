"""How fast each step runs on this machine, and so how much work it is given."""

import contextlib
import functools
from dataclasses import dataclass
from importlib import metadata

import msgspec

from ..errors import FullboreError
from ..machine import usable_cores
from ..machine.description import this_machine
from ..runs.trial import Trial
from ..storage.atomic import replacing
from ..storage.cache import Cache
from . import data
from .catalogue import Demo

Paces = dict[str, float]  # by a step's title: the seconds that each unit of its size takes

_LAYOUT = 1
_FILE = "paces.json"
_WORK_SHARE = 0.45  # of a step's time. The rest is for starting up, and for a machine that has got slower.


@dataclass(frozen=True)
class Timing:
    total_s: float = 52.0  # for a whole demo, with its preparation if it needs that
    longest_s: float = 7.0  # of a step's work
    shortest_s: float = 4.0
    rehearsal_s: float = 1.2
    opening_s: float = 2.5  # in the window, to read the problem
    finding_s: float = 6.0  # in the window, to read a finding and its line
    pause_s: float = 0.6  # in the window, after each step

    def work_s(self, share_s: float) -> float:
        """How long a step should work, if it has `share_s` in all."""
        return max(self.shortest_s, min(self.longest_s, _WORK_SHARE * share_s))


def size_for(pace: float, usual_size: int | None, work_s: float, timing: Timing) -> int:
    """The same work as the usual way had, unless that would take too long, or be over too soon to watch."""
    wanted_s = work_s if usual_size is None else max(timing.shortest_s, min(usual_size * pace, 1.2 * work_s))
    return max(1, round(wanted_s / pace))


def pace_of(trial: Trial, phase: str, size: int, *, is_steady: bool) -> float | None:
    """From a trial of `size`, which need not have finished."""
    spans = [span for span in trial.spans if span.name == phase]
    items, seconds = sum(span.items for span in spans), sum(span.duration_s for span in spans)
    if not (items and seconds and spans[0].total):
        return None
    rate = items / seconds
    samples = trial.samples_within(spans[0].start_s, spans[0].end_s)
    if is_steady and len(samples) > 1:  # most of a rehearsal can be warm-up
        middle, last = samples[(len(samples) - 1) // 2], samples[-1]
        rate = max(rate, (last.items - middle.items) / (last.t - middle.t))
    return spans[0].total / rate / size


def known_paces(demo: Demo) -> Paces:
    if entry := Cache().find("demo-paces", key=_key(demo)):
        with entry, contextlib.suppress(OSError, msgspec.DecodeError):
            paces = msgspec.json.decode((entry.path / _FILE).read_bytes(), type=Paces)
            return {title: pace for title, pace in paces.items() if pace > 0}
    return {}


def save_paces(demo: Demo, paces: Paces) -> None:
    """Each run corrects the last, so a rehearsal on a busy machine is soon forgotten."""
    with (
        contextlib.suppress(OSError, FullboreError),  # it costs only another rehearsal
        Cache().fetch("demo-paces", lambda folder: None, key=_key(demo)) as entry,
        replacing(entry.path / _FILE) as draft,
    ):
        draft.write_bytes(msgspec.json.encode(paces))


def is_prepared(demo: Demo) -> bool:
    """Whether the demo would start at once."""
    if demo.data:
        if (entry := data.find(demo.data, demo.worker_count())) is None:
            return False
        entry.close()
    paces = known_paces(demo)
    return all(step.title in paces for step in demo.steps if step.first_size and not step.obstacle)


def _key(demo: Demo) -> object:
    jobs = msgspec.to_builtins([demo.job, demo.data, [step.changes for step in demo.steps]])
    return [_LAYOUT, _installation(), usable_cores(), jobs]


@functools.cache
def _installation() -> list[str | None]:
    """A new version of either package has to be compiled anew."""
    return [this_machine().processor, metadata.version("fullbore"), metadata.version("numba")]
