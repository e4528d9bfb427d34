"""The demos as `resources/demos.toml` defines them, and the jobs that their steps stand for."""

import functools
import os
import sys
from importlib import resources
from pathlib import Path
from typing import Any, Literal

import msgspec

from ..errors import FullboreError
from ..machine import usable_cores


class Step(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One way to run a demo's job. The first step is the usual way, and the last is the fix."""

    title: str
    subject: str  # its name within a sentence
    caption: str
    code: str = ""  # what a user would write, in two or three lines. The demo ends on what changed in them.
    changes: dict[str, Any] = {}  # to the demo's job
    edit: tuple[str, str] | None = None  # to the demo's script: some text, and what replaces it
    shows_finding: bool = False  # when it is over, its diagnosis and the line that it names are shown
    # For each worker, the value of the demo's `size_option` to rehearse with. With none, it is not sized.
    first_size: int | None = None
    without_fork: str | None = None  # why it cannot run then, as a clause

    @property
    def obstacle(self) -> str | None:
        return None if hasattr(os, "fork") else self.without_fork


class Data(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    kind: str  # a writer in `data.py`, which says what `size` counts
    size: float


class Demo(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    title: str
    summary: str  # for its card
    sketch: tuple[str, ...] = ()  # for its card: lanes of o (before), # (after), ! (wrong) and . (idle)
    problem: str  # the opening caption
    job: dict[str, Any]  # a spec, in which {data} is the data's folder and {python} this interpreter
    steps: tuple[Step, ...]
    data: Data | None = None
    workers: tuple[int, int] | None = None  # the fewest and the most. Between them, the usable cores.
    measure: Literal["throughput", "first-search", "wrong-reads", "wall-time"] = "throughput"
    charts: tuple[Literal["race", "memory", "cores"], ...] = ("race",)
    unit: str = ""  # of its work, if the job does not say
    script: str | None = None  # a file of this package, which is copied into {data} as a user's own
    phase: str = "running"  # the one whose time grows with `size_option`
    size_option: str | None = None
    largest_size: int = 10**8

    @property
    def is_timed(self) -> bool:
        """Whether its measure is a time, and not a rate."""
        return self.measure in ("first-search", "wall-time")

    def worker_count(self) -> int:
        fewest, most = self.workers or (1, sys.maxsize)
        return max(fewest, min(usable_cores(), most))

    def script_for(self, step: Step) -> str:
        source = (resources.files("fullbore.core.demos") / str(self.script)).read_text("utf-8")
        return source.replace(*step.edit) if step.edit else source

    def record(self, step: Step, data: Path | None, size: int | None) -> dict[str, Any]:
        """The spec of a step's job, as plain data."""

        def filled(value: Any) -> Any:
            if isinstance(value, list):
                return [filled(item) for item in value]
            if isinstance(value, str):
                return value.replace("{python}", sys.executable).replace("{data}", str(data))
            return value

        record = {name: filled(value) for name, value in (self.job | step.changes).items()}
        record["workers"] = self.worker_count()
        if self.size_option and size is not None:
            record[self.size_option] = size
        return record


@functools.cache
def all_demos() -> tuple[Demo, ...]:
    tables = msgspec.toml.decode((resources.files("fullbore.resources") / "demos.toml").read_bytes())
    return tuple(msgspec.convert({"name": name} | table, Demo) for name, table in tables.items())


def demo_named(name: str) -> Demo:
    for demo in all_demos():
        if demo.name == name:
            return demo
    names = ", ".join(demo.name for demo in all_demos())
    raise FullboreError(f"There is no demo {name!r:.60}: choose from {names}.")
