"""What leads a result, in the terminal, the report and the window alike: the fault to fix, or the outcome."""

from .. import units
from ..runs.causes import NO_FAULT, Cause
from ..runs.events import Finding
from ..runs.trial import Trial
from .result import RunResult, SweepResult, quality_of
from .wording import describe_audit, describe_fact

_WORTH_LEADING = 1.25  # a fault with less to gain is listed, but the outcome leads
_TRAINING_KINDS = ("word2vec", "doc2vec", "fasttext")
_MAIN_DETAILS = ("open_s", "first_search_s", "one_more_process_bytes", "first_batch_s", "loss", "checksum")
_OUTPUT_LINES = 40
_TRACEBACK_LINES = 200
_LONGEST_LINE = 500


def main_fault(result: RunResult) -> Finding | None:
    """The finding that says more than the verdict does, if one does."""
    first = next((finding for finding in result.findings if finding.cause not in NO_FAULT), None)
    if first is None or result.error:
        return None
    if first.cause == Cause.WRONG_DATA:
        return first
    if isinstance(result, SweepResult):
        # A count is the answer, unless it leaves half of the machine unused.
        cores = result.machine.full_speed_cores if result.machine else 1
        has_answer = result.status != "running" and result.recommended_workers is not None
        return first if has_answer and (result.recommended_workers or 0) <= cores / 2 else None
    return first if first.gain is None or first.gain >= _WORTH_LEADING else None


def discard_warning(result: RunResult) -> str | None:
    spec = result.spec or {}
    if spec.get("kind") not in _TRAINING_KINDS or spec.get("output") or isinstance(result, SweepResult):
        return None
    return {
        "running": "This model will be discarded when its training ends, since the job has no output.",
        "finished": "The model was discarded, since the job has no output. Give one to keep it.",
    }.get(result.status)


def outcome_rows(result: RunResult, trial: Trial | None) -> list[tuple[str, str]]:
    """What a finished job has to show: what it saved, its scores, its audit, and its last output."""
    if result.status != "finished":
        return []
    details, rows = result.details, []
    if "output" in details:
        size = details.get("output_bytes")
        rows.append(
            ("Saved", f"{details['output']}{f' ({units.size(size)})' if isinstance(size, int) else ''}")
        )
    rows += [(name, f"{score:.3f}") for name, score in quality_of(result).items()]
    rows += [describe_fact(name, details[name]) for name in _MAIN_DETAILS if details.get(name) is not None]
    if result.audit:
        rows.append(("Audit", describe_audit(result.audit)))
    printed = next((line.strip() for line in reversed(trial.log if trial else []) if line.strip()), None)
    if printed and (result.spec or {}).get("kind") == "command":
        rows.append(("Last output", _shortened(printed, 120)))
    return rows


def last_output(trial: Trial) -> list[str]:
    """The end of a trial's output: from the start of its traceback, if it has one."""
    lines = trial.log[-_TRACEBACK_LINES:]
    starts = [index for index, line in enumerate(lines) if "Traceback (most recent call last)" in line]
    first = starts[0] if starts else max(0, len(lines) - _OUTPUT_LINES)
    return [_shortened(line, _LONGEST_LINE) for line in lines[first:]]


def _shortened(text: str, length: int) -> str:
    return text[:length] + "…" * (len(text) > length)
