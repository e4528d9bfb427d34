"""The HTML report: one file with no script, which asks nothing of the network."""

import contextlib
import functools
import tomllib
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata, resources
from typing import Any

import jinja2

from .. import units
from ..charts.comparison import comparison_charts
from ..charts.model import Stack
from ..charts.sweep import sweep_charts
from ..charts.timeline import Timeline
from ..charts.trial import trial_charts
from ..results import profile, wording
from ..results.answer import last_output, main_fault
from ..results.comparison import Comparison, saved_name
from ..results.evidence import describe_evidence
from ..results.live import headline_figures, trial_name
from ..results.repeat import repeat_command
from ..results.result import SweepResult, measured_result
from ..results.run_summary import RunSummary
from ..runs.trial import Trial
from .svg import Figure, figures


@dataclass(frozen=True)
class _Part:
    """What the template asks about one run or sweep."""

    own: RunSummary

    @property
    def created(self) -> str:
        with contextlib.suppress(ValueError):
            return f"{datetime.fromisoformat(self.own.header.created):%Y-%m-%d %H:%M %Z}".strip()
        return self.own.header.created

    @property
    def command(self) -> str | None:
        return repeat_command(self.own.header)

    @property
    def trial_name(self) -> str | None:
        return self.own.trial and trial_name(self.own.recording, self.own.trial)

    def tiles(self) -> list[tuple[str, str]]:
        own, result = self.own, self.own.result
        if not isinstance(result, SweepResult):
            return list(headline_figures(own.recording, own.trial, result))
        if own.trial is None:
            return []
        speed = (units.duration(own.figures["time"]), "a run")
        if own.unit:
            describe = units.size if own.unit == "bytes" else units.count
            speed = (describe(own.figures["throughput"]), f"{own.unit} a second".removeprefix("bytes "))
        return [
            speed,
            (own.describe("busy_cores"), "cores busy"),
            (own.describe("memory"), "memory at its peak"),
            (
                str(result.recommended_workers),
                f"workers, from {units.plural(len(result.trials), 'trial')}",
            ),
        ]

    def rows(self) -> list[tuple[str, str]]:
        own = self.own
        if isinstance(own.result, SweepResult):
            command = own.result.without_fullbore
            return wording.sweep_rows(own.result) + ([("Without Fullbore", command)] if command else [])
        return wording.summary_rows(measured_result(own.recording, own.trial))

    def timeline(self, *, brief: bool = False) -> list[Figure]:
        """`brief` leaves out the lines, which a comparison has drawn already."""
        if (trial := self.own.trial) is None:
            return []
        timeline = Timeline(trial, self.own.header.machine)
        timeline.catch_up()
        return _figures(trial_charts(timeline, ("Cores", "Threads") if brief else None))

    def scaling(self) -> list[Figure]:
        result = self.own.result
        return _figures(sweep_charts(result, self.own.header)) if isinstance(result, SweepResult) else []

    def last_output(self) -> list[str]:
        """Of the last trial that failed or was cut off, if one was."""
        ended_badly = [trial for trial in self.own.recording.trials if self._ended_badly(trial)]
        return last_output(ended_badly[-1]) if ended_badly else []

    def _ended_badly(self, trial: Trial) -> bool:
        return trial.status == "failed" or trial.status == self.own.result.status == "interrupted"


def render(subject: RunSummary | Comparison) -> str:
    """The page for a run, a sweep or a comparison."""
    if not isinstance(subject, Comparison):
        return _template().render(parts=[_Part(subject)], name=saved_name(subject.header.id))
    drawn = {stack.axis: _figures(stack) for stack in comparison_charts(subject)}
    return _template().render(
        comparison=subject,
        parts=[_Part(own) for own in subject.runs],
        scaling=drawn.get("workers"),
        timeline=drawn["time"],
    )


def _figures(stack: Stack) -> list[Figure]:
    return figures(stack, _themes()["light"])


def _read(name: str) -> str:
    return (resources.files("fullbore.resources") / name).read_text(encoding="utf-8")


@functools.cache
def _themes() -> dict[str, dict[str, str]]:
    return tomllib.loads(_read("themes.toml"))


@functools.cache
def _template() -> jinja2.Template:
    def cleaned(value: Any) -> Any:
        return wording.printable(value) if type(value) is str else value

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_read),
        autoescape=True,
        finalize=cleaned,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(
        "report.html",
        globals={
            "wording": wording,
            "profile": profile,
            "describe_evidence": describe_evidence,
            "main_fault": main_fault,
            "themes": _themes(),
            "version": metadata.version("fullbore"),
        },
    )
