"""Signs that a command's trials do not measure what they seem to: no work, a lying bar, an ignored count."""

import statistics
from collections import Counter
from collections.abc import Sequence

from .. import units
from ..errors import mention
from ..runs.events import Failure
from ..runs.trial import Trial
from .curve import Curve
from .observations import TOLERANCE, Candidate, candidate_of

EXTENDED_TRIAL_S = 30.0  # for which a count in doubt is followed, to see whether the work outlasts it

_COLLAPSED = 1 / 3  # of an earlier trial's time
_COLLAPSED_BY_S = 0.4
_MOST_OF_IT = 0.7
_CROWDED_CORES = 0.5  # kept busy by other programs
_FLAT = 0.85  # the fewest workers' share of the best speed
_ALIKE = 0.2  # the share by which speeds and busy cores may differ, for a count that makes no difference
_WORKING = 0.1  # of the busiest thread's time
_RESET = f"Give {mention('prepare')} a command that resets it before each trial"


def has_collapsed(first: Trial, later: Trial) -> bool:
    """Whether `later` counted far less, or was over far sooner than its further workers can explain."""
    if later.status != "finished" or later.stopped_early:
        return False
    if later.workers == first.workers and (later.items() or 0) < _COLLAPSED * (first.items() or 0):
        return not (first.stopped_early or _kept_its_cpu_time(first, later))
    if (first.other_cores() or 0) > _CROWDED_CORES and _kept_its_cpu_time(first, later):
        return False  # other programs held the first one up
    gain = max(1.0, (later.workers or 1) / (first.workers or 1))
    return later.wall_s * gain < _COLLAPSED * first.wall_s and first.wall_s - later.wall_s > _COLLAPSED_BY_S


def _kept_its_cpu_time(first: Trial, later: Trial) -> bool:
    return (later.cpu_s or 0) >= max(_COLLAPSED_BY_S / 2, _MOST_OF_IT * (first.cpu_s or 0))


def repeat_to_confirm(trials: Sequence[Trial]) -> Candidate | None:
    """The first trial's candidate, if the second one's fate may be due to what the first left behind."""
    if len(trials) != 2 or trials[0].status != "finished" or len({*map(candidate_of, trials)}) == 1:
        return None
    return candidate_of(trials[0]) if trials[1].status == "failed" or has_collapsed(*trials) else None


def leftover_state(trials: Sequence[Trial]) -> Failure | None:
    """Why the sweep cannot go on, if the program does not do the same again when it is run again."""
    if not trials or trials[0].status != "finished":
        return None
    first, *later = trials
    repeats = [trial for trial in later if candidate_of(trial) == candidate_of(first)]
    failure = repeats[0].ended.failure if repeats and repeats[0].ended else None
    if failure and all(trial.status == "failed" for trial in later):
        message = (
            f"The program ran once, and has failed in every later trial, with the same count too. It may "
            f"trip over what its first run left behind. {_RESET}. {failure.message}"
        )
        return Failure(cause=failure.cause, message=message, field="prepare")
    if repeats and repeats[-1] is trials[-1] and has_collapsed(first, repeats[-1]):
        message = (
            f"Later trials did no work, or far less: the first took {units.duration(first.wall_s)}, and the "
            f"same again {units.duration(repeats[-1].wall_s)}. The program may skip what is already done. "
            f"{_RESET}, such as `make clean`. If the first run only filled a cache, just tune again."
        )
        return Failure(cause="no-work", message=message, field="prepare")
    return None


def slow_first_note(trials: Sequence[Trial]) -> str | None:
    """A fall too small to stop the sweep, as when long imports surround the work that is skipped."""
    first, *repeats = (trial for trial in trials if candidate_of(trial) == candidate_of(trials[0]))
    if not repeats or any(trial.status != "finished" or trial.stopped_early for trial in (first, *repeats)):
        return None
    longest = max(repeats, key=lambda trial: trial.wall_s)
    if longest.wall_s > min(_MOST_OF_IT * first.wall_s, first.wall_s - _COLLAPSED_BY_S):
        return None
    if (first.other_cores() or 0) > _CROWDED_CORES and _kept_its_cpu_time(first, longest):
        return None
    return (
        f"The first trial took {units.duration(first.wall_s)}, and the same again at most "
        f"{units.duration(longest.wall_s)}. That is harmless if it only filled a cache. If the program skips "
        f"what is already done, the speeds are wrong. {_RESET}."
    )


def too_fast_note(trials: Sequence[Trial]) -> str | None:
    """A count at which the program is always over too soon, though it does its work at the first count."""
    own = [trial for trial in trials if trial.started.value == trials[0].started.value]
    for workers, times in Counter(t.workers for t in own if has_collapsed(trials[0], t)).items():
        if times > 1 and workers != trials[0].workers:
            return (
                f"With {units.plural(workers or 0, 'worker')} the program was over far sooner than more "
                "workers can explain. Check that it does all its work then."
            )
    return None


def bar_is_in_doubt(trials: Sequence[Trial], curve: Curve) -> bool:
    """Whether a printed count climbs as fast with any workers, as one of tasks handed out would."""
    cut = [trial for trial in trials if trial.stopped_early]
    points = curve.sound_points()
    if not cut or len({point.workers for point in points}) < 2 or points[0].share_of_best < _FLAT:
        return False
    samples = [sample for trial in cut for sample in trial.samples]
    if any(sample.workers for sample in samples):
        return False  # the program counts for itself
    # One process that fills one core is held by the GIL, and has nobody to hand tasks to.
    return any(sample.processes > 1 for sample in samples) or not all(
        0.8 <= (point.busy_cores or 0) <= 1.2 for point in points
    )


def ignored_count(trials: Sequence[Trial], curve: Curve) -> tuple[bool, str | None]:
    """Whether the count made no difference at all, and a note if the program's workers did not follow it."""
    points = [point for point in curve.points if point.value == curve.points[0].value]
    sizes = {candidate_of(trial): size for trial in reversed(trials) if (size := _size(trial))}
    if len(points) < 2 or any(point.candidate not in sizes for point in points):
        return False, None
    if len({sizes[point.candidate] for point in points}) > 1:
        return False, None
    threads = sizes[points[0].candidate][1]
    speeds, busy = [point.speed for point in points], [point.busy_cores or 0 for point in points]
    within = min(_ALIKE, TOLERANCE + 2 * curve.doubt(points[0], points[-1]))
    if min(speeds) >= (1 - within) * max(speeds) and max(busy) - min(busy) <= 0.05 + _ALIKE * max(busy):
        return True, (
            f"At every count the program ran as fast, with "
            f"{statistics.mean(busy):.1f} cores busy. If it has a flag or a variable for its workers, pass "
            f"{{workers}} to that flag, or name the variable with {mention('workers_env')}."
        )
    if threads > 1 and all(trial.started.cores for trial in trials):
        return False, (
            f"The program ignores the count of cores, and always ran {threads} workers. "
            "The trials differ only in the cores that those had."
        )
    return False, None


def _size(trial: Trial) -> tuple[int, int] | None:
    """The most processes at once, and the threads that did a real part of the work. None if unknown."""
    if trial.status != "finished" or len(trial.samples) < 2:
        return None
    running_s: Counter[int] = Counter()
    for sample in trial.samples:
        running_s.update({t.tid: t.running_share * sample.interval_s for t in sample.threads or ()})
    least_s = max(0.05, _WORKING * max(running_s.values(), default=0))
    return max(sample.processes for sample in trial.samples), sum(s > least_s for s in running_s.values())
