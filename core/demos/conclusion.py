"""The one sentence that a demo ends on. It says what was measured, whatever that was."""

from collections.abc import Sequence

from .. import units
from ..results.wording import describe_finding, verdict
from .catalogue import Demo
from .performance import Act
from .readings import Reading, factor, percentage, speedup

_SAME = 1.1  # one run of each cannot tell speeds apart that are within this factor
_EXPLAINED = 1.25  # a gain is put down to more cores if it is within this factor of the gain in busy cores
_BUSY_SHARE = 0.25  # of the usable cores, when other programs bend a ratio enough to say so

_FATES = {"skipped": "was skipped", "out of time": "ran out of time", "failed": "failed"}


def conclusion(demo: Demo, acts: Sequence[Act]) -> str:
    if demo.measure == "tuning":
        return _tuned(acts[0])
    measured = [act for act in acts if act.reading.value]
    missing = " and ".join(_absence(act) for act in acts if not act.reading.value)
    if len(measured) < 2:
        alone = "".join(f", but {_alone(demo, act)}" for act in measured)
        return f"There is no ratio, as {missing}{alone}."
    clauses = [_compared(demo, measured)]
    if demo.measure != "wrong-reads":
        clauses += [f"but {act.step.subject} failed its audit" for act in measured if act.reading.wrong_share]
    sentence = ", ".join(clauses) + (f"; {missing}." if missing else ".")
    # Names such as prange and gensim keep their case.
    return "The" + sentence[3:] if sentence.startswith("the ") else sentence


def caveat(acts: Sequence[Act]) -> str:
    """What may have bent the ratio, to be shown under the conclusion. Empty if nothing did."""
    measured = [act for act in acts if act.reading.value]
    if len(measured) < 2:
        return ""
    clauses = []
    usable, others = measured[0].reading.usable_cores, max(act.reading.other_cores for act in measured)
    if others > _BUSY_SHARE * usable:
        clauses.append(f"while other programs took {units.cores(others, usable)}")
    elif usable == 1:
        clauses.append("on a single core")
    if cut := [act.step.subject for act in measured if act.state != "finished"]:
        clauses.append(f"with {cut[0] if len(cut) == 1 else units.plural(len(cut), 'step')} stopped early")
    return f"Measured {', '.join(clauses)}." if clauses else ""


def diagnosis(act: Act) -> tuple[str, str] | None:
    """For the demo that tunes: the cause that matters most, and what there is to say about it."""
    if act.result and act.result.findings:
        return act.result.findings[0].cause, describe_finding(act.result.findings[0])
    return None


def _compared(demo: Demo, acts: Sequence[Act]) -> str:
    usual, fixed = acts[0], acts[-1]
    before, after = usual.reading, fixed.reading
    as_fast = _as_fast(speedup(demo, before, after) or 0)
    if demo.measure == "wrong-reads" and before.wrong_share is not None and after.wrong_share is not None:
        luck = "" if before.wrong_share else " this time"
        return (
            f"{usual.step.subject} got {_wrong(before)} of its reads wrong{luck}; "
            f"{fixed.step.subject} got {_wrong(after)} wrong and was {as_fast}"
        )
    if len(acts) == 3:
        reasons = _gains(demo, acts)
    elif demo.measure == "first-search":
        reasons = f"the first search took {_value(demo, after)} against {_value(demo, before)}"
    else:
        reasons = f"{units.count(after.value)} {after.unit} a second against {units.count(before.value)}"
    return f"{fixed.step.subject} was {as_fast} as {usual.step.subject}: {reasons}"


def _gains(demo: Demo, acts: Sequence[Act]) -> str:
    """The middle step has the first one's code and the last one's use of the cores."""
    first, middle, last = (act.reading for act in acts)
    from_cores, from_code = (speedup(demo, *pair) or 0 for pair in ((first, middle), (middle, last)))
    busier = middle.busy_cores / first.busy_cores if middle.busy_cores and first.busy_cores else 0
    is_explained = min(busier, from_cores) >= _SAME and from_cores <= _EXPLAINED * busier
    cores = "more cores" if is_explained else acts[1].step.subject
    code = "faster code" if from_code >= _SAME else "its code"
    return f"{factor(from_cores)} times from {cores}, and {factor(from_code)} times from {code}"


def _as_fast(ratio: float) -> str:
    if ratio >= _SAME:
        return f"{factor(ratio)} times as fast"
    if ratio > 1 / _SAME:
        return f"about as fast ({factor(ratio)} times)"
    return f"slower, only {factor(ratio)} times as fast"


def _absence(act: Act) -> str:
    if act.state == "unavailable":
        return str(act.problem)
    return f"{act.step.subject} {_FATES.get(act.state, 'measured nothing')}"


def _alone(demo: Demo, act: Act) -> str:
    verb = "took" if demo.measure == "first-search" else "reached"
    said = f"{act.step.subject} {verb} {_value(demo, act.reading)}"
    is_audited = demo.measure == "wrong-reads" and act.reading.wrong_share is not None
    return f"{said} with {_wrong(act.reading)} of its reads wrong" if is_audited else said


def _value(demo: Demo, reading: Reading) -> str:
    if demo.measure == "first-search":
        return units.duration(reading.value)
    return units.rate(reading.value, reading.unit)


def _wrong(reading: Reading) -> str:
    return percentage(reading.wrong_share) if reading.wrong_share else "none"


def _tuned(act: Act) -> str:
    if act.result is None:
        return act.problem or "The sweep was skipped, so there is nothing to diagnose."
    return verdict(act.result)
