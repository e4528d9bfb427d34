"""A run beside the last one of the same job: how much was won, which cause went, and what was changed."""

import contextlib
import itertools
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from .. import units
from ..diagnosis.causes import name_of
from ..errors import FullboreError
from ..runs.causes import NO_FAULT, Cause
from ..runs.events import Header
from ..runs.file import RunReader
from ..runs.recording import Recording
from .answer import main_fault
from .compared_run import ComparedRun, counts_differ
from .comparison import compare
from .comparison_wording import describe_quality
from .differences import inputs_of
from .history import run_files
from .result import RunResult, has_wrong_data, read_recording
from .run_summary import summarize
from .script_copies import script_edits

_NOISE = 1.1  # two single runs of one job often differ by this much
_MOST_TRIED = 4  # of the earlier runs, to find one that can be compared


class Change(NamedTuple):
    previous: Path  # the run file
    sentence: str
    is_better: bool | None  # None if it is about as it was
    edits: list[str]  # of settings and scripts. A line starts with "- " if it went, and "+ " if it came.
    cautions: list[str]


def previous_runs(header: Header) -> Iterator[Path]:
    """The earlier runs of the same job that did not fail, the latest first.

    The same job is the same command, or the same kind with the same inputs, in one folder on one machine.
    """
    if header.is_watch:
        return
    for path in run_files():
        with contextlib.suppress(FullboreError, OSError, ValueError, TypeError):
            other = (reader := RunReader(path)).header
            if (
                _setting_of(other) == _setting_of(header)
                and datetime.fromisoformat(other.created) < datetime.fromisoformat(header.created)
                and inputs_of(other.spec) == inputs_of(header.spec)
                and (ending := reader.ending())
                and ending.status != "failed"
            ):
                yield path


def change_since_last(result: RunResult, recording: Recording | None = None) -> Change | None:
    """For a run or sweep that is over. `recording` saves reading it again."""
    if result.status not in ("finished", "cancelled") or result.run_file is None:
        return None
    header = (recording or RunReader(Path(result.run_file))).header
    for path in itertools.islice(previous_runs(header), _MOST_TRIED):
        with contextlib.suppress(FullboreError):  # deleted meanwhile
            recording = recording or read_recording(result.run_file)
            pair = [summarize(read_recording(path)), summarize(recording, result)]
            comparison = compare(pair, names=["The last run", "This run"])
            if told := _outcome(*comparison.runs):
                settings = [f"{name}: {was} → {now}" for name, (was, now) in comparison.settings]
                edits = [*settings, *script_edits(path, recording.path)]
                return Change(path, *told, edits, comparison.cautions)
    return None


def _setting_of(header: Header) -> tuple[object, ...]:
    place = header.folder, header.host, header.machine.hostname
    return header.spec.get("kind"), header.sweep is None, header.simulated, place


def _outcome(before: ComparedRun, after: ComparedRun) -> tuple[str, bool | None] | None:
    was_wrong, is_wrong = has_wrong_data(before.result), has_wrong_data(after.result)
    if was_wrong != is_wrong and after.is_whole:
        said = (
            "The last run's data was right, and this run's is wrong."
            if is_wrong
            else "The wrong data is gone."
        )
        return said, was_wrong
    if (speedup := after.speedup) is None:
        return None
    factor, last = max(speedup, 1 / speedup), f"the last {'sweep' if after.header.sweep else 'run'}"
    is_better = None if factor < _NOISE else speedup > 1
    times = f"{factor:.1f}x" if factor < 9.95 else f"{units.figure(factor)}x"
    speed = {
        None: f"About as fast as {last}",
        True: f"{times} faster than {last}",
        False: f"{times} slower than {last}",
    }
    work = f" in {after.unit} a second, on different work" if counts_differ(after, before) else ""
    sentence = (
        speed[is_better] + work + _causes(before.result, after.result) + describe_quality(after, before)
    )
    is_same = after.trial and before.trial and after.trial.log and after.trial.log == before.trial.log
    return f"{sentence}.{' It printed the same output.' if is_same else ''}", is_better


def _causes(before: RunResult, after: RunResult) -> str:
    was, now = main_fault(before), main_fault(after)
    found = {finding.cause for finding in after.findings}
    if not found or Cause.UNKNOWN in found:  # too short to tell, which is not to say that anything has gone
        return ""
    if was is None:
        return f", and now {name_of(now.cause)} holds it back" if now else ""
    if was.cause in found - NO_FAULT:
        return f", and {name_of(was.cause)} is still there"
    rest = f", but now {name_of(now.cause)} holds it back" if now else ""
    return f", and {name_of(was.cause)} is gone{rest}"
