"""The one sentence that a demo ends on. It says what was measured, whatever that was."""

from collections.abc import Sequence

from .. import units
from .catalogue import Demo
from .readings import Reading, factor, percentage, speedup
from .runner import StepRun

_SAME = 1.1  # one run of each cannot tell speeds apart that are within this factor
_EXPLAINED = 1.25  # a gain is put down to more cores if it is within this factor of the gain in busy cores
_BUSY_SHARE = 0.25  # of the usable cores, when other programs bend a ratio enough to say so

_FATES = {"skipped": "was skipped", "out of time": "ran out of time", "failed": "failed"}


def conclusion(demo: Demo, steps: Sequence[StepRun]) -> str:
    measured = [step for step in steps if step.reading.value]
    missing = " and ".join(_absence(step) for step in steps if not step.reading.value)
    if len(measured) < 2:
        alone = "".join(f", but {_alone(demo, step)}" for step in measured)
        return f"There is no ratio, as {missing}{alone}."
    clauses = [_compared(demo, measured)]
    if demo.measure != "wrong-reads":
        clauses += [
            f"but {step.definition.subject} failed its audit" for step in measured if step.reading.wrong_share
        ]
    sentence = ", ".join(clauses) + (f"; {missing}." if missing else ".")
    # Names such as prange and gensim keep their case.
    return "The" + sentence[3:] if sentence.startswith("the ") else sentence


def caveat(steps: Sequence[StepRun]) -> str:
    """What may have bent the ratio, to be shown under the conclusion. Empty if nothing did."""
    measured = [step for step in steps if step.reading.value]
    if len(measured) < 2:
        return ""
    clauses = []
    usable, others = measured[0].reading.usable_cores, max(step.reading.other_cores for step in measured)
    if others > _BUSY_SHARE * usable:
        clauses.append(f"while other programs took {units.cores(others, usable)}")
    elif usable == 1:
        clauses.append("on a single core")
    if cut := [step.definition.subject for step in measured if step.state != "finished"]:
        clauses.append(f"with {cut[0] if len(cut) == 1 else units.plural(len(cut), 'step')} stopped early")
    return f"Measured {', '.join(clauses)}." if clauses else ""


def _compared(demo: Demo, steps: Sequence[StepRun]) -> str:
    usual, fixed = steps[0], steps[-1]
    before, after = usual.reading, fixed.reading
    as_fast = _as_fast(speedup(demo, before, after) or 0)
    if demo.measure == "wrong-reads" and before.wrong_share is not None and after.wrong_share is not None:
        luck = "" if before.wrong_share else " this time"
        return (
            f"{usual.definition.subject} got {_wrong(before)} of its reads wrong{luck}; "
            f"{fixed.definition.subject} got {_wrong(after)} wrong and was {as_fast}"
        )
    if len(steps) == 3:
        reasons = _gains(demo, steps)
    elif demo.measure == "first-search":
        reasons = f"the first search took {_value(demo, after)} against {_value(demo, before)}"
    elif demo.measure == "wall-time":
        output = "the same output" if before.output == after.output else "DIFFERENT output"
        reasons = f"{_value(demo, after)} against {_value(demo, before)}, with {output}"
    else:
        reasons = f"{units.count(after.value)} {after.unit} a second against {units.count(before.value)}"
    return f"{fixed.definition.subject} was {as_fast} as {usual.definition.subject}: {reasons}"


def _gains(demo: Demo, steps: Sequence[StepRun]) -> str:
    """The middle step has the first one's code and the last one's use of the cores."""
    first, middle, last = (step.reading for step in steps)
    from_cores, from_code = (speedup(demo, *pair) or 0 for pair in ((first, middle), (middle, last)))
    busier = middle.busy_cores / first.busy_cores if middle.busy_cores and first.busy_cores else 0
    is_explained = min(busier, from_cores) >= _SAME and from_cores <= _EXPLAINED * busier
    cores = "more cores" if is_explained else steps[1].definition.subject
    code = "faster code" if from_code >= _SAME else "its code"
    return f"{factor(from_cores)} times from {cores}, and {factor(from_code)} times from {code}"


def _as_fast(ratio: float) -> str:
    if ratio >= _SAME:
        return f"{factor(ratio)} times as fast"
    if ratio > 1 / _SAME:
        return f"about as fast ({factor(ratio)} times)"
    return f"slower, only {factor(ratio)} times as fast"


def _absence(step: StepRun) -> str:
    if step.state == "unavailable":
        return str(step.problem)
    return f"{step.definition.subject} {_FATES.get(step.state, 'measured nothing')}"


def _alone(demo: Demo, step: StepRun) -> str:
    verb = "took" if demo.is_timed else "reached"
    said = f"{step.definition.subject} {verb} {_value(demo, step.reading)}"
    is_audited = demo.measure == "wrong-reads" and step.reading.wrong_share is not None
    return f"{said} with {_wrong(step.reading)} of its reads wrong" if is_audited else said


def _value(demo: Demo, reading: Reading) -> str:
    if demo.is_timed:
        return units.duration(reading.value)
    return units.rate(reading.value, reading.unit)


def _wrong(reading: Reading) -> str:
    return percentage(reading.wrong_share) if reading.wrong_share else "none"
