"""A run's stacks in speedscope's format, which https://www.speedscope.app and other viewers open."""

from collections.abc import Sequence
from typing import Any

import msgspec

from ..errors import FullboreError
from ..results.result import widest_trial
from ..runs.charges import Charge, charge
from ..runs.places import offered_cores
from ..runs.recording import Recording

_PROFILES = {"idle_core_s": "Idle cores, in core-seconds", "cpu_s": "CPU time"}


def encode(recordings: Sequence[Recording]) -> bytes:
    """Two profiles for each run, with their samples in order of time. A sweep gives its widest trial."""
    frames: dict[tuple[str, str | None, int | None], int] = {}

    def stack(each: Charge) -> list[int]:
        calls = [(frame.function, frame.file, frame.line) for frame in each.path]
        return [frames.setdefault(call, len(frames)) for call in [(each.process, None, None), *calls]]

    profiles: list[dict[str, Any]] = []
    for recording in recordings:
        header, trial = recording.header, widest_trial(recording)
        if trial is None or not trial.stacks.snapshots:
            reason = trial and trial.stacks.problem
            raise FullboreError(f"Run {header.id} holds no stacks. {reason or ''}".strip(), field="output")
        charges = charge(trial, offered_cores(trial, header.machine.usable_cores))
        for measure, title in _PROFILES.items():
            chosen = [each for each in charges if getattr(each, measure) > 0]
            weights = [round(getattr(each, measure), 6) for each in chosen]
            profiles.append(
                {
                    "type": "sampled",
                    "name": f"{title} ({header.id})",
                    "unit": "seconds",
                    "startValue": 0,
                    "endValue": sum(weights),
                    "samples": [stack(each) for each in chosen],
                    "weights": weights,
                }
            )
    shared = [{"name": name} | ({"file": file, "line": line} if file else {}) for name, file, line in frames]
    return msgspec.json.encode(
        {
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "exporter": "Fullbore",
            "name": ", ".join(recording.header.id for recording in recordings),
            "activeProfileIndex": 0,
            "shared": {"frames": shared},
            "profiles": profiles,
        }
    )
