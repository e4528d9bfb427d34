"""What an entry in the table of idioms holds, and how it is matched to a stack."""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...runs.causes import Cause
from ...runs.charges import Charge
from ...runs.stacks import Stack, StackLog, own_frame

_PATCHED = "fullbore/core/patching/"  # gensim's frames stay on the stack of a program that is already cured


@dataclass(frozen=True, kw_only=True)
class Idiom:
    name: str
    # The findings that it is the cure for. With `SLOW_CODE` or `WRONG_DATA`, it is a finding by itself.
    causes: tuple[Cause, ...]
    frames: str  # a pattern to find in a stack, written as lines of `file:function:line`, the outermost first
    line: str | None = (
        None  # or else one to find in the user's own line, since a quick call's stack may be torn
    )
    advice: str
    snippet: str  # a whole program, which the tests run
    action: Mapping[str, Any] = field(default_factory=dict)  # changes to a command's spec that apply the cure
    imported: str | None = None  # a library that must have been seen at some time
    evidence: str | None = None  # a measurement that the finding must have
    has_native_workers: bool = False  # whether a library's own threads must be doing the work

    def matcher(self, log: StackLog) -> Callable[[Charge], bool]:
        def fits(charge: Charge) -> bool:
            if not charge.frames or _matches(self.frames, charge.frames):
                return bool(charge.frames)
            own = self.line and own_frame(charge.frames)
            return bool(own and re.search(self.line or "", log.source.get(own.file, {}).get(own.line, "")))

        return fits

    def action_for(self, spec: Mapping[str, Any]) -> dict[str, Any] | None:
        changes = {name: value for name, value in self.action.items() if spec.get(name) != value}
        return changes if changes and spec.get("kind") == "command" else None


@functools.lru_cache(1 << 14)
def _matches(pattern: str, frames: Stack) -> bool:
    if any(frame.file.startswith(_PATCHED) for frame in frames):
        return False
    lines = (f"{frame.file}:{frame.function}:{frame.line}" for frame in frames)
    return re.search(pattern, "\n".join(lines).replace("\\", "/")) is not None
