"""What the recorded comparisons say: whether the output depends on the worker count, or varies anyway."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from ... import units
from ...errors import mention
from ...runs.events import Difference, DifferenceKind, Output
from ...runs.trial import Trial
from ..observations import Candidate, candidate_of
from .files import MANY

OutputCheck = Literal["same", "differs", "varies", "unchecked"]

# Runs of each of two counts. A coin that is tossed in each run then splits them cleanly once in 128 sweeps.
CONFIRMING_RUNS = 4
_RANDOM_LINES = 3  # if this many lines of a source come and go, so may any other
_HARMLESS = ("packing", "time")  # when they vary: a date in compressed bytes, a number that follows the clock

_UNCHECKED = {
    "cut-short": f"trials were stopped once their rate was known. Give {mention('whole', True)} to run each "
    "to its end.",
    "empty": "the program printed no answer, and wrote nothing to {scratch}. Name a file or folder that it "
    f"writes with {mention('check_output')}.",
    "unwritten": f"the trials wrote nothing at the path given to {mention('check_output')}.",
    "too-large": "there was too much standard output to keep. Write it to a file under {scratch}.",
    "unreadable": "what the trials wrote could not be read back.",
    "one-count": "only one count ran to its end. Tune two or more.",
}


class FirstDifference(Struct, frozen=True, kw_only=True):
    """`expected` came with `baseline_workers`, and `found` with `workers`. None is a missing line or file."""

    source: str
    place: str
    expected: str | None
    found: str | None
    baseline_workers: int
    workers: int
    kind: DifferenceKind

    def describe(self) -> str:
        expected, found = ("nothing" if text is None else f"“{text}”" for text in (self.expected, self.found))
        first, second = (units.plural(count, "worker") for count in (self.baseline_workers, self.workers))
        second = "in another run" if first == second else f"with {second}"
        return f"{self.source}, at {self.place}, has {expected} with {first}, and {found} {second}"


@dataclass
class Verdict:
    check: OutputCheck = "unchecked"
    note: str | None = None  # None for a job whose output is never compared
    first_difference: FirstDifference | None = None
    wrong: set[Candidate] = field(default_factory=set)
    repeats: list[Candidate] = field(default_factory=list)  # to run, before a difference can be believed


def judge_outputs(trials: Sequence[Trial]) -> Verdict:
    """Each value of a second setting may rightly give its own answer, so each is judged alone."""
    by_value: dict[str | None, list[Trial]] = defaultdict(list)
    for trial in trials:
        if trial.status in ("finished", "failed"):
            by_value[trial.started.value].append(trial)
    verdicts = [_judge(own) for own in by_value.values() if any(map(output_of, own))]
    ranks = ("differs", "unchecked", "varies", "same")
    worst = min(verdicts, key=lambda each: (not each.wrong, ranks.index(each.check)), default=Verdict())
    worst.wrong = {candidate for each in verdicts for candidate in each.wrong}
    worst.repeats = [candidate for each in verdicts for candidate in each.repeats]
    return worst


def output_of(trial: Trial) -> Output | None:
    return trial.ended and trial.ended.output


def _judge(trials: list[Trial]) -> Verdict:
    outputs = [(trial, output) for trial in trials if (output := output_of(trial))]
    problem = next((output.problem for _, output in outputs if output.problem), None)
    baselines = [trial for trial, output in outputs if output.baseline == trial.started.trial]
    if not baselines:
        return _unchecked(problem)
    # A resumed sweep makes a new baseline, with the same count.
    base = candidate_of(baselines[-1])
    numbers = {trial.started.trial for trial in baselines if candidate_of(trial) == base}
    runs: dict[Candidate, list[list[Difference]]] = defaultdict(list)
    for trial, output in outputs:
        if output.baseline in numbers and output.baseline != trial.started.trial:
            runs[candidate_of(trial)].append(output.differences)
    repeats = runs.pop(base, [])
    varying = {difference.key: difference for run in repeats for difference in run}

    verdict, known, unsure, repacked = Verdict(), set[str](), None, None
    for candidate, own in sorted(runs.items(), key=lambda item: (-len(item[1]), item[0].workers)):
        steady = _in_every_run(own, varying)
        if all(difference.kind == "packing" for difference in steady):
            steady = _somewhere_in_every_run(own, varying) or steady
        real = [difference for difference in steady if difference.kind != "packing"]
        if not real:
            repacked = repacked or (_first(steady[0], base, candidate) if steady and repeats else None)
            continue
        if not known.intersection(difference.key for difference in real):
            counts = {base: len(repeats) + 1, candidate: len(own)}
            verdict.repeats += [
                c for c in sorted(counts, key=counts.__getitem__) if counts[c] < CONFIRMING_RUNS
            ]
            if min(counts.values()) < 2:
                unsure = unsure or _first(real[0], base, candidate)
                continue
            known.update(difference.key for difference in real)
        verdict.wrong.add(candidate)
        verdict.first_difference = verdict.first_difference or _first(real[0], base, candidate)
    # A race may strike in some runs only. More runs of the baseline tell it from chance.
    is_repeatable = _first_variation({base: repeats}, base) is None
    more = {candidate: own for candidate, own in runs.items() if candidate.workers > base.workers}
    occasional = _first_variation(more, base) if is_repeatable else None
    if occasional and len(repeats) + 1 < CONFIRMING_RUNS and base not in verdict.repeats:
        verdict.repeats.append(base)
    barred = {candidate_of(t) for t in trials if (output := output_of(t)) is None or output.baseline is None}
    verdict.repeats = [candidate for candidate in verdict.repeats if candidate not in barred]

    if verdict.wrong:
        verdict.check, verdict.note = "differs", "The output depends on the worker count."
    elif unsure:
        verdict.first_difference = unsure
        verdict.note = (
            f"Output not checked: {unsure.describe()}, but too few trials have run to tell whether it "
            "varies anyway."
        )
    elif problem or not runs:
        return _unchecked(problem)
    elif repacked:
        verdict.check, verdict.first_difference = "differs", repacked
        verdict.note = (
            f"The compressed bytes of {repacked.source} depend on the worker count, but unpack to the same "
            "data. That matters only if you need the very same bytes."
        )
    elif occasional:
        verdict.check, verdict.first_difference = "varies", occasional
        verdict.note = (
            f"The output was the same in all {units.plural(len(repeats) + 1, 'run')} with "
            f"{units.plural(base.workers, 'worker')}, but not in every run with {occasional.workers}: "
            f"{occasional.describe()}. A race between workers does that, so check before you use more."
        )
    elif varied := _first_variation({base: repeats} | runs, base):
        verdict.check, verdict.first_difference = "varies", varied
        verdict.note = (
            f"The output varies from run to run: {varied.describe()}. What does not vary is the same at "
            "every count. Fix the program's random seed to check the rest."
        )
    else:
        compared = next((f" ({output.compared})" for _, output in outputs if output.compared), "")
        verdict.check, verdict.note = "same", f"The same at every count{compared}."
    return verdict


def _unchecked(problem: str | None) -> Verdict:
    return Verdict(note="Output not checked: " + _UNCHECKED.get(problem or "", _UNCHECKED["one-count"]))


def _in_every_run(runs: list[list[Difference]], varying: dict[str, Difference]) -> list[Difference]:
    """The places in which each of a count's runs differs from the baseline, and its repeats do not."""
    times = Counter(key for run in runs for key in {difference.key for difference in run})
    random_lines = Counter(_source(each) for each in varying.values() if each.kind == "line")
    return [
        each
        for each in runs[0]
        if times[each.key] == len(runs)
        and each.key not in varying
        and f"{_source(each)} {MANY}" not in varying
        and not (each.kind == "line" and random_lines[_source(each)] >= _RANDOM_LINES)
    ]


def _somewhere_in_every_run(runs: list[list[Difference]], varying: dict[str, Difference]) -> list[Difference]:
    """A race may spoil another place each time. That shows in a source that is the same in every repeat."""
    unsteady = {_source(each) for each in varying.values() if each.kind not in _HARMLESS}
    spoiled = [
        [d for d in run if d.kind not in _HARMLESS and d.key not in varying and _source(d) not in unsteady]
        for run in runs
    ]
    return spoiled[0] if all(spoiled) else []


def _first_variation(
    runs: dict[Candidate, list[list[Difference]]], base: Candidate
) -> FirstDifference | None:
    for candidate, own in runs.items():
        for difference in (difference for run in own for difference in run):
            if difference.kind not in _HARMLESS:
                return _first(difference, base, candidate)
    return None


def _source(difference: Difference) -> str:
    return difference.key.partition(" ")[0]


def _first(difference: Difference, base: Candidate, candidate: Candidate) -> FirstDifference:
    return FirstDifference(
        source=difference.source,
        place=difference.place,
        expected=difference.expected,
        found=difference.found,
        baseline_workers=base.workers,
        workers=candidate.workers,
        kind=difference.kind,
    )
