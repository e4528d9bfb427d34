"""What leads a result, in the terminal, the report and the window alike: the fault to fix, or the outcome."""

from typing import Any

from .. import units
from ..errors import spell
from ..runs.causes import NO_FAULT, Cause
from ..runs.events import Finding
from ..runs.recording import Recording
from ..runs.trial import Trial
from .result import RunResult, SweepResult, quality_of
from .wording import PATCH_GENSIM, describe_audit, describe_fact, describe_score, sweep_rows, trial_failures

LAST_OUTPUT = "Last output"

_WORTH_LEADING = 1.25  # a fault with less to gain is listed, but the outcome leads
_TRAINING_KINDS = ("word2vec", "doc2vec", "fasttext")
_NOT_THE_USERS = (Cause.SERIAL, Cause.START_UP, Cause.NOISE)
_MAIN_DETAILS = {
    "open_s": "Time to open",
    "first_search_s": "First search",
    "one_more_process_bytes": "Each further process",
    "first_batch_s": "First batch",
    "checksum": "Checksum",
}
_OUTPUT_LINES = 40
_TRACEBACK_LINES = 200
_LONGEST_LINE = 500


def main_fault(result: RunResult) -> Finding | None:
    """The finding that says more than the verdict does, if one does."""
    faults = [each for each in result.findings if each.cause not in NO_FAULT and _may_lead(each, result)]
    first = next(iter(faults), None)
    if first and first.cause == Cause.NOISE:  # other programs go away by themselves, and a slow line does not
        mendable = (each for each in faults if each.action or any(place.file for place in each.where))
        first = next(filter(_is_worth_leading, mendable), first)
    if first is None or result.error:
        return None
    if first.cause == Cause.WRONG_DATA:
        return first
    if isinstance(result, SweepResult):
        # A count is the answer, unless it leaves half of the machine unused.
        cores = result.machine.full_speed_cores if result.machine else 1
        has_answer = result.status != "running" and result.recommended_workers is not None
        return first if has_answer and (result.recommended_workers or 0) <= cores / 2 else None
    return first if _is_worth_leading(first) else None


def main_action(result: RunResult) -> dict[str, Any] | None:
    """The changes to the job that are most worth a try: a fault's cure, the patch, or a sweep's count."""
    fault = main_fault(result)
    # The patch also brings faster code, so its gain is not bounded by the idle cores, as a finding's is.
    patches = (each.action for each in result.findings if each.action == PATCH_GENSIM)
    cure = (fault and fault.action) or next(patches, None)
    if not isinstance(result, SweepResult):
        return cure
    return None if result.status == "running" or result.count_ignored else cure or result.recommended_changes


def discard_warning(result: RunResult) -> str | None:
    spec = result.spec or {}
    if spec.get("kind") not in _TRAINING_KINDS or spec.get("output") or isinstance(result, SweepResult):
        return None
    return {
        "running": "This model will be discarded when its training ends, since the job has no output.",
        "finished": "The model was discarded, since the job has no output. Give one to keep it.",
    }.get(result.status)


def sorted_notes(result: RunResult, recording: Recording, trials: list[Trial]) -> tuple[list[str], list[str]]:
    """What must be read with the answer, and what can wait."""
    notes = (note for source in (*trials, recording) for note in source.notes)
    plain = {spell(note.message) for note in notes if not note.warning}
    failures = trial_failures(result) if isinstance(result, SweepResult) else []
    grave = [discard_warning(result), *failures, *(note for note in result.notes if note not in plain)]
    return [*filter(None, grave)], [note for note in result.notes if note in plain]


def outcome_rows(result: RunResult, trial: Trial | None) -> list[tuple[str, str]]:
    """What a finished job has to show: what it saved, its scores, its audit, and its last output."""
    if isinstance(result, SweepResult):
        return [] if result.status == "running" else sweep_rows(result)
    if result.status != "finished":
        return []
    details, rows = result.details, []
    if "output" in details:
        size = details.get("output_bytes")
        rows.append(
            ("Saved", f"{details['output']}{f' ({units.size(size)})' if isinstance(size, int) else ''}")
        )
    rows += [(name, describe_score(name, score)) for name, score in quality_of(result).items()]
    known = (name for name in _MAIN_DETAILS if details.get(name) is not None)
    rows += [(_MAIN_DETAILS[name], describe_fact(name, details[name])[1]) for name in known]
    if result.audit:
        rows.append(("Audit", describe_audit(result.audit)))
    printed = next((line.strip() for line in reversed(trial.log if trial else []) if line.strip()), None)
    if printed and (result.spec or {}).get("kind") == "command":
        rows.append((LAST_OUTPUT, _shortened(printed, 120)))
    return rows


def last_output(trial: Trial) -> list[str]:
    """The end of a trial's output: from the start of its traceback, if it has one."""
    lines = trial.log[-_TRACEBACK_LINES:]
    starts = [index for index, line in enumerate(lines) if "Traceback (most recent call last)" in line]
    first = starts[0] if starts else max(0, len(lines) - _OUTPUT_LINES)
    return [_shortened(line, _LONGEST_LINE) for line in lines[first:]]


def _may_lead(finding: Finding, result: RunResult) -> bool:
    """A training's model matters more than lost time that no setting can win back."""
    is_training = (result.spec or {}).get("kind") in _TRAINING_KINDS and not isinstance(result, SweepResult)
    return not (is_training and not finding.action and finding.cause in _NOT_THE_USERS)


def _is_worth_leading(finding: Finding) -> bool:
    return finding.gain is None or finding.gain >= _WORTH_LEADING


def _shortened(text: str, length: int) -> str:
    return text[:length] + "…" * (len(text) > length)
