"""A comparison in words: its one verdict, and the cautions that must be read with it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .. import units
from ..runs.causes import Cause
from ..tuning.curve import TOLERANCE
from .compared_run import ComparedRun, are_alike, counts_differ
from .differences import inputs_of
from .result import SweepResult
from .run_summary import Measure
from .wording import describe_score

_NOTABLE_RATIO = 1.25  # of memory, or between the gain overall and that in the main phase
_SAME_SCORE = 0.02
# Every training gives these checks. They can show a loss, but are too coarse to call two models alike.
_CHECK_NOISE = {"Text trained on": _SAME_SCORE, "Stable loss": 0.0, "Self-retrieval": 0.1}
_OTHER_LOAD_SHARE = 0.15
_SHORT_S = 1.0
_COMPILING_SHARE = 0.1
_ENDINGS = {"cancelled": "stopped early", "interrupted": "interrupted", "running": "still running"}


def describe_ratio(ratio: float) -> str:
    return f"{ratio:.2f}x" if 0.1 <= ratio < 1 else f"{units.figure(ratio)}x"


def comparison_verdict(runs: Sequence[ComparedRun], base: ComparedRun) -> tuple[ComparedRun, str]:
    """The run that the verdict speaks of, and the verdict."""
    rivals = [own for own in runs if own is not base]
    # All are ranked by one measure: the first of these by which most of them can be.
    measures: tuple[Measure, ...] = ("first_search", "time", "throughput")
    if all(own.header.sweep for own in runs):
        measures = measures[::-1]  # which is what a sweep measures
    measure = max(measures, key=lambda name: sum(name in own.speedups for own in rivals))
    ranked = [own for own in rivals if measure in own.speedups]
    best = max(ranked, key=lambda own: own.speedups[measure], default=rivals[-1])
    if not ranked:
        sentence = f"Speeds cannot be compared: {_obstacle(best, base)}"
    else:
        sentence = _speed(best, base, measure) + _memory(best) + describe_quality(best, base)
        if len(ranked) > 1:
            sentence = _ranking(best.speedups[measure], len(ranked) + 1, len(runs)) + sentence
    sentence = re.sub(r"^the ", "The ", sentence)
    simulated = any(own.header.simulated for own in runs)
    return best, f"{sentence}{' (simulated)' if simulated else ''}."


def _ranking(best_speedup: float, ranked: int, total: int) -> str:
    among = f"{total}" if ranked == total else f"the {ranked} that can be compared"
    return (
        f"Fastest of {among}: " if best_speedup > 1 + TOLERANCE else f"None of {among} beats the baseline: "
    )


def _speed(own: ComparedRun, base: ComparedRun, measure: Measure) -> str:
    speedup = own.speedups[measure]
    if abs(speedup - 1) <= TOLERANCE:
        claim = f"{own.name} is about as fast as {base.name}"
    elif speedup > 1:
        claim = f"{own.name} is {describe_ratio(speedup)} as fast as {base.name}"
    else:
        claim = f"{own.name} runs at {describe_ratio(speedup)} the speed of {base.name}"
    if measure == "first_search":
        return f"{claim} to its first search"
    if measure == "throughput":
        return f"{claim} in {own.unit} a second" + (", on different work" if counts_differ(own, base) else "")
    rate = own.speedups.get("throughput", speedup)
    if max(rate / speedup, speedup / rate) >= _NOTABLE_RATIO:
        return f"{claim} overall ({describe_ratio(rate)} while {own.phase})"
    return claim


def _memory(own: ComparedRun) -> str:
    ratio = own.ratios["memory"] or 1
    return f", using {describe_ratio(ratio)} the memory" if max(ratio, 1 / ratio) >= _NOTABLE_RATIO else ""


def describe_quality(own: ComparedRun, base: ComparedRun) -> str:
    """Names the worst loss if there is one, so that a gain elsewhere cannot hide it."""
    changes = {
        test: score - base.quality[test] for test, score in own.quality.items() if test in base.quality
    }
    changes = {
        test: change
        for test, change in changes.items()
        if test not in _CHECK_NOISE or change < -_CHECK_NOISE[test]
    }
    if not changes:
        return ""
    worst = min(changes, key=changes.__getitem__)
    if changes[worst] < -_SAME_SCORE:
        was, now = (describe_score(worst, each.quality[worst]) for each in (base, own))
        return f", but {worst} falls from {was} to {now}"
    return f", at {'better' if changes[worst] > _SAME_SCORE else 'similar'} quality"


def _obstacle(own: ComparedRun, base: ComparedRun) -> str:
    for each in (base, own):
        if not each.is_sound:
            return f"{each.name} {_fault(each)}"
    if not are_alike(own, base):
        return f"{own.name} and {base.name} are different jobs"
    if counts_differ(own, base) or (own.unit and base.unit):
        return f"{own.name} and {base.name} count different things"
    cut = next((each for each in (base, own) if not each.is_whole), None)
    return f"{cut.name} did not run from start to end, and there is no rate to go by" if cut else "no times"


def _fault(own: ComparedRun) -> str:
    if own.result.status == "failed":
        return "failed"
    return "has no count to recommend" if own.header.sweep else "worked on wrong data"


def cautions_about(runs: Sequence[ComparedRun], base: ComparedRun, *, on_several_machines: bool) -> list[str]:
    """Gravest first. Runs of which the same is to be said share a sentence."""
    told: dict[tuple[int, str], list[str]] = defaultdict(list)
    for own in runs:
        for remark in (*_about(own, base), *(() if own is base else _against(own, base))):
            told[remark].append(own.name)
    cautions = [
        f"{_listed(names, len(runs))}: {words}"
        for (_, words), names in sorted(told.items(), key=lambda item: item[0][0])
    ]
    if on_several_machines:
        cautions.append("The machines differ, so the ratios compare them as well as the settings.")
    return cautions


def _listed(names: list[str], total: int) -> str:
    if len(names) == total:
        return "Both" if total == 2 else "All"
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _about(own: ComparedRun, base: ComparedRun) -> Iterator[tuple[int, str]]:
    """What is to be said of one run, with a rank that is lowest for the gravest."""
    result, header = own.result, own.header
    if not own.is_sound:
        audit, why = result.audit, result.error
        if not why and audit and not audit.is_exact:
            why = f"Its audit found {audit.missed:,} {audit.unit} missed and {audit.repeated:,} repeated."
        effect = "there are no ratios" if own is base else "it has no ratios"
        yield 0, f"{_fault(own)}, so {effect}. {why or ''}".strip()
    elif header.sweep:
        if result.status != "finished":
            yield 1, f"{_ENDINGS.get(result.status, result.status)}, so a better count may be untried."
        elif isinstance(result, SweepResult) and not result.complete:
            yield 1, "its budget ran out, so a better count may be untried."
        if any(finding.cause == Cause.WRONG_DATA for finding in result.findings):
            yield 0, "some trials worked on wrong data, and their counts are left out."
        cut = (
            "" if own.is_whole else " Trials were cut short, so there is no time, and memory may peak later."
        )
        yield 5, f"figures are of the recommended worker count.{cut}"
    elif header.is_watch:
        yield 1, "only watched for a while, so time and CPU time are not compared."
    elif not own.is_whole:
        yield 1, f"{_ENDINGS.get(result.status, result.status)}, so only rates are compared."
    elif (own.figures["time"] or 0) < _SHORT_S:
        yield 4, "over in under a second, so start-up and noise weigh heavily."
    compiling_s = own.trial.phases_s().get("compiling", 0) if own.trial else 0
    if own.is_whole and compiling_s > max(_SHORT_S, _COMPILING_SHARE * (own.figures["time"] or 0)):
        yield 2, f"{units.duration(compiling_s)} went on compiling, which a second run may not need."
    if header.simulated:
        yield 0, "simulated, not measured."
    if own.recording.damaged_lines:
        yield 1, "the run file has damaged lines, so figures may be off."
    others, cores = (own.trial and own.trial.other_cores()) or 0, header.machine.allowed_cores
    is_crowded = others + (own.figures["busy_cores"] or 0) > (1 - _OTHER_LOAD_SHARE) * len(cores)
    had_to_wait = any("other_cores" in each.evidence for each in result.findings if each.cause == Cause.NOISE)
    if had_to_wait or (is_crowded and others > _OTHER_LOAD_SHARE * header.machine.usable_cores):
        yield 3, "other programs competed for the cores, and may have cost time."


def _against(own: ComparedRun, base: ComparedRun) -> Iterator[tuple[int, str]]:
    if not (own.is_sound and base.is_sound and own.trial and base.trial):
        return
    unit, base_unit = own.trial.item_unit(), base.trial.item_unit()
    if not are_alike(own, base):
        yield 1, "a different job from the baseline, so it is not ranked, and has no ratios."
    elif unit and base_unit and unit != base_unit:
        yield 2, f"counted {unit}, and the baseline {base_unit}, so throughput is not compared."
    elif counts_differ(own, base):
        counts = f"{own.items:,} {unit} against the baseline's {base.items:,}"
        yield 2, f"did a different amount of work, {counts}, so time and CPU time are not compared."
    elif own.header.spec.get("kind") != base.header.spec.get("kind"):
        yield 2, "a different kind of job from the baseline."
    elif not (unit and base_unit) and inputs_of(own.header.spec) != inputs_of(base.header.spec):
        yield (
            2,
            "the command or input differs from the baseline's, and no count shows that the work was equal.",
        )
    if own.unit and own.unit == base.unit and own.phase != base.phase:
        yield (
            2,
            f"counted while {own.phase}, and the baseline while {base.phase}, so throughput is not compared.",
        )
    checksums = {each.trial.details.get("checksum") for each in (own, base) if each.trial}
    if None not in checksums and len(checksums) > 1:
        yield 0, "computed different results from the baseline, going by their checksums."
    if own.figures["memory"] and base.figures["memory"] and own.memory_basis != base.memory_basis:
        bases = [
            (each.memory_basis or "an unknown basis").replace("pss", "PSS").replace("rss", "RSS")
            for each in (own, base)
        ]
        yield 2, "memory was measured as {}, and the baseline's as {}, so it is not compared.".format(*bases)
