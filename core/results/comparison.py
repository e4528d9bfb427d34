"""Two or more runs or sweeps against a baseline. A ratio that would mislead is withheld, with a caution."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from .. import units
from ..errors import FullboreError
from ..runs.recording import Recording
from .compared_run import ComparedRun, ratios_of
from .comparison_wording import cautions_about, comparison_verdict, describe_ratio
from .differences import Row, differing_settings, key_of, machines_side_by_side, short_names
from .history import find_run
from .run_names import names_file
from .run_summary import MEASURES, RunSummary, summarize
from .wording import describe_score

_MAX_PHASES = 12


class Cell(NamedTuple):
    text: str
    change: str = ""  # against the baseline


class Column(NamedTuple):
    heading: str
    cells: list[Cell]  # one for each run


@dataclass(frozen=True)
class Comparison:
    runs: list[ComparedRun]
    baseline: ComparedRun
    featured: ComparedRun  # the one that the verdict sets against the baseline
    verdict: str
    cautions: list[str]
    measures: list[Column]
    settings: list[Row]  # those that differ, with a value for each run
    phases: list[Row]  # the time in each, if any run had several
    machines: list[Row]  # with a value for each distinct machine
    machine_keys: list[str]  # for each of those, the keys of its runs

    def featuring(self, index: int) -> "Comparison":
        """With the accent on another run. The verdict stays."""
        chosen = self.runs[index]
        return self if chosen is self.baseline else replace(self, featured=chosen)

    def role_of(self, contender: ComparedRun) -> str:
        return "before" if contender is self.baseline else "after" if contender is self.featured else "rival"


def distinct_runs(runs: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The run files that ids or paths name, each once."""
    return list({os.path.realpath(path): path for path in map(find_run, runs)}.values())


def saved_name(run_id: str) -> str | None:
    """What the run is called in the history. Listing the history tells of names that cannot be read."""
    with contextlib.suppress(FullboreError):
        return names_file().read().names.get(run_id)


def compare(
    runs: Sequence[Recording | RunSummary], baseline: int = 0, names: Sequence[str | None] | None = None
) -> Comparison:
    """`baseline` is an index into `runs`. A run with no name of its own is called by what sets it apart."""
    if len(runs) < 2:
        raise FullboreError("A comparison needs two or more different runs.")
    summaries = [run if isinstance(run, RunSummary) else summarize(run) for run in runs]
    called = short_names(summaries, names or [saved_name(own.header.id) for own in summaries])
    compared = [
        ComparedRun(**vars(own), key=key_of(index), name=name, **ratios_of(own, summaries[baseline]))
        for index, (own, name) in enumerate(zip(summaries, called, strict=True))
    ]
    base = compared[baseline]
    groups, machines = machines_side_by_side([own.header for own in summaries])
    featured, verdict = comparison_verdict(compared, base)
    return Comparison(
        runs=compared,
        baseline=base,
        featured=featured,
        verdict=verdict,
        cautions=cautions_about(compared, base, on_several_machines=len(groups) > 1),
        measures=[*_measures(compared, base), *_quality(compared, base)],
        settings=differing_settings(summaries),
        phases=_phases(compared),
        machines=machines,
        machine_keys=[", ".join(map(key_of, group)) for group in groups],
    )


def _measures(compared: list[ComparedRun], base: ComparedRun) -> Iterable[Column]:
    for measure, heading in MEASURES.items():
        if any(own.figures[measure] is not None for own in compared):
            ratios = (None if own is base else own.ratios[measure] for own in compared)
            cells = [
                Cell(own.describe(measure), describe_ratio(ratio) if ratio else "")
                for own, ratio in zip(compared, ratios, strict=True)
            ]
            counted = {own.unit for own in compared if own.unit}
            if measure == "throughput" and len(counted) == 1 and (unit := counted.pop()) != "bytes":
                heading = f"{unit[:1].upper()}{unit[1:]} a second"
                cells = [Cell(text.removesuffix(f" {unit}/s"), change) for text, change in cells]
            yield Column(heading, cells)


def _phases(compared: list[ComparedRun]) -> list[Row]:
    seconds = [own.trial.phases_s() if own.trial and own.is_whole else {} for own in compared]
    names = dict.fromkeys(name for own in sorted(seconds, key=len, reverse=True) for name in own)
    rows = [
        Row(name[:1].upper() + name[1:], [units.duration(own.get(name)) for own in seconds])
        for name in list(names)[:_MAX_PHASES]
    ]
    return rows if len(rows) > 1 else []


def _quality(compared: list[ComparedRun], base: ComparedRun) -> Iterable[Column]:
    """Scores are set apart by their difference, as a ratio of two correlations means little."""
    for test in dict.fromkeys(test for own in compared for test in own.quality):
        cells = []
        for own in compared:
            score, before = own.quality.get(test), None if own is base else base.quality.get(test)
            change = "" if score is None or before is None else f"{score - before:+z.3f}"
            cells.append(Cell(units.UNAVAILABLE if score is None else describe_score(test, score), change))
        yield Column(test, cells)
