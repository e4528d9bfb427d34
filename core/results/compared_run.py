"""One run set against the baseline: which of its ratios can be trusted, and what its speed is judged by."""

import os
import re
from dataclasses import dataclass
from typing import TypedDict

from .run_summary import MEASURES, Measure, RunSummary

_SAME_WORK_SHARE = 0.01  # a count that is read from a job's output can miss its last step

_INTERPRETER = re.compile(r"(python|pypy|bash|sh|zsh|node|perl|ruby|julia|Rscript|java|uv|env)[\d.]*(\.exe)?")
_OWN_CODE_KINDS = {"command", "dataset"}

_STATES = {"failed": "failed", "cancelled": "stopped", "interrupted": "interrupted", "running": "running"}


class _Against(TypedDict):
    ratios: dict[Measure, float | None]
    speedups: dict[Measure, float]


@dataclass(frozen=True, eq=False)
class ComparedRun(RunSummary):
    key: str
    name: str
    ratios: dict[Measure, float | None]  # its figures over the baseline's
    speedups: dict[Measure, float]  # by each measure of speed that is a fair test, the best test first

    @property
    def speedup(self) -> float | None:
        return next(iter(self.speedups.values()), None)

    @property
    def flags(self) -> list[str]:
        """A word for each way in which this is not a plain, finished run."""
        status = self.result.status
        words = [
            "simulated" if self.header.simulated else "",
            "sweep" if self.header.sweep else "",
            _STATES.get(status, ""),
            "wrong data" if not (self.is_sound or self.header.sweep or status == "failed") else "",
        ]
        return [word for word in words if word]


def ratios_of(own: RunSummary, base: RunSummary) -> _Against:
    sound, whole = own.is_sound and base.is_sound and are_alike(own, base), own.is_whole and base.is_whole
    same_work = not counts_differ(own, base)
    # In different units the work may still be the same, so the times stand, though no verdict rests on them.
    whole &= same_work or _unit(own) != _unit(base)
    # A sweep's trials and a watched process are cut short on purpose, and their peak is all there is to know.
    past_peak = all(each.result.status == "finished" or each.header.sweep for each in (own, base))
    holds: dict[Measure, bool] = {
        "first_search": True,
        "time": whole,
        "throughput": (own.unit, own.phase) == (base.unit, base.phase),
        "cpu_time": whole,
        "busy_cores": True,
        "memory": past_peak and own.memory_basis == base.memory_basis,
    }
    ratios: dict[Measure, float | None] = {}
    for measure in MEASURES:
        above, below = own.figures[measure], base.figures[measure]
        ratios[measure] = above / below if sound and holds[measure] and above and below else None
    speedups: dict[Measure, float] = {}
    if first_search := ratios["first_search"]:
        speedups["first_search"] = 1 / first_search
    if (time := ratios["time"]) and same_work:
        speedups["time"] = 1 / time
    if throughput := ratios["throughput"]:
        speedups["throughput"] = throughput
    return {"ratios": ratios, "speedups": speedups}


def are_alike(own: RunSummary, base: RunSummary) -> bool:
    """Whether two runs could be ways to do one job. The speeds of any others say nothing about each other."""
    kinds = {own.header.spec.get("kind"), base.header.spec.get("kind")}
    if len(kinds) == 1 and kinds != {"command"}:
        return True
    if own.items and base.items and own.is_whole and base.is_whole and not counts_differ(own, base):
        return not _OWN_CODE_KINDS.isdisjoint(kinds)
    if len(kinds) > 1:
        return False
    (program, *arguments), (base_program, *base_arguments) = _program_of(own), _program_of(base)
    share_data = any(re.search(r"\w[./][a-zA-Z]", word) for word in set(arguments) & set(base_arguments))
    print_the_same = bool(own.trial and base.trial and own.trial.log and own.trial.log == base.trial.log)
    return program == base_program or share_data or print_the_same


def counts_differ(own: RunSummary, base: RunSummary) -> bool:
    """Whether two whole runs counted different work, in its amount or in its unit."""
    if not (own.is_whole and base.is_whole and own.items and base.items):
        return False
    return _unit(own) != _unit(base) or abs(own.items - base.items) > _SAME_WORK_SHARE * base.items


def _program_of(own: RunSummary) -> list[str]:
    """The name of a command's program or script, and then its arguments."""
    command = own.header.spec.get("command")
    words = [*map(str, command)] if isinstance(command, list | tuple) else []
    words = words[0].split() if len(words) == 1 else words  # a line for the shell
    for index, word in enumerate(words):
        name = os.path.basename(word)
        if not (word.startswith("-") or "=" in word or word == "run" or _INTERPRETER.fullmatch(name)):
            return [name, *words[index + 1 :]]
    return [""]


def _unit(own: RunSummary) -> str | None:
    return own.trial and own.trial.item_unit()
