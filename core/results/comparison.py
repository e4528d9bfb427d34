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
from .contender import Contender, ratios_of
from .differences import Row, differing_settings, key_of, machines_side_by_side, short_names
from .history import find_run
from .judgement import cautions_about, describe_ratio, judge
from .result import read_recording
from .run_names import names_file
from .standing import MEASURES, Standing, standing_of

_MAX_PHASES = 12


class Cell(NamedTuple):
    text: str
    change: str = ""  # against the baseline


class Column(NamedTuple):
    heading: str
    cells: list[Cell]  # one for each contender


@dataclass(frozen=True)
class Comparison:
    contenders: list[Contender]
    baseline: Contender
    featured: Contender  # the one that the verdict sets against the baseline
    verdict: str
    cautions: list[str]
    measures: list[Column]
    settings: list[Row]  # those that differ, with a value for each contender
    phases: list[Row]  # the time in each, if any run had several
    machines: list[Row]  # with a value for each distinct machine
    machine_keys: list[str]  # for each of those, the keys of its contenders

    def featuring(self, index: int) -> "Comparison":
        """With the accent on another contender. The verdict stays."""
        chosen = self.contenders[index]
        return self if chosen is self.baseline else replace(self, featured=chosen)

    def role_of(self, contender: Contender) -> str:
        return "before" if contender is self.baseline else "after" if contender is self.featured else "rival"


def distinct_runs(runs: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The run files that ids or paths name, each once."""
    return list({os.path.realpath(path): path for path in map(find_run, runs)}.values())


def read_recordings(runs: Iterable[str | os.PathLike[str]]) -> list[Recording]:
    return [read_recording(path) for path in distinct_runs(runs)]


def saved_name(run_id: str) -> str | None:
    """What the run is called in the history. Listing the history tells of names that cannot be read."""
    with contextlib.suppress(FullboreError):
        return names_file().read().names.get(run_id)


def compare(
    runs: Sequence[Recording | Standing], baseline: int = 0, names: Sequence[str | None] | None = None
) -> Comparison:
    """`baseline` is an index into `runs`. A run with no name of its own is called by what sets it apart."""
    if len(runs) < 2:
        raise FullboreError("A comparison needs two or more different runs.")
    standings = [run if isinstance(run, Standing) else standing_of(run) for run in runs]
    called = short_names(standings, names or [saved_name(own.header.id) for own in standings])
    contenders = [
        Contender(**vars(own), key=key_of(index), name=name, **ratios_of(own, standings[baseline]))
        for index, (own, name) in enumerate(zip(standings, called, strict=True))
    ]
    base = contenders[baseline]
    groups, machines = machines_side_by_side([own.header for own in standings])
    featured, verdict = judge(contenders, base)
    return Comparison(
        contenders=contenders,
        baseline=base,
        featured=featured,
        verdict=verdict,
        cautions=cautions_about(contenders, base, on_several_machines=len(groups) > 1),
        measures=[*_measures(contenders, base), *_quality(contenders, base)],
        settings=differing_settings(standings),
        phases=_phases(contenders),
        machines=machines,
        machine_keys=[", ".join(map(key_of, group)) for group in groups],
    )


def _measures(contenders: list[Contender], base: Contender) -> Iterable[Column]:
    for measure, heading in MEASURES.items():
        if any(own.figures[measure] is not None for own in contenders):
            ratios = (None if own is base else own.ratios[measure] for own in contenders)
            cells = [
                Cell(own.describe(measure), describe_ratio(ratio) if ratio else "")
                for own, ratio in zip(contenders, ratios, strict=True)
            ]
            counted = {own.unit for own in contenders if own.unit}
            if measure == "throughput" and len(counted) == 1 and (unit := counted.pop()) != "bytes":
                heading = f"{unit[:1].upper()}{unit[1:]} a second"
                cells = [Cell(text.removesuffix(f" {unit}/s"), change) for text, change in cells]
            yield Column(heading, cells)


def _phases(contenders: list[Contender]) -> list[Row]:
    seconds = [own.trial.phases_s() if own.trial and own.is_whole else {} for own in contenders]
    names = dict.fromkeys(name for own in sorted(seconds, key=len, reverse=True) for name in own)
    rows = [
        Row(name[:1].upper() + name[1:], [units.duration(own.get(name)) for own in seconds])
        for name in list(names)[:_MAX_PHASES]
    ]
    return rows if len(rows) > 1 else []


def _quality(contenders: list[Contender], base: Contender) -> Iterable[Column]:
    """Scores are set apart by their difference, as a ratio of two correlations means little."""
    for test in dict.fromkeys(test for own in contenders for test in own.quality):
        cells = []
        for own in contenders:
            score, before = own.quality.get(test), None if own is base else base.quality.get(test)
            change = "" if score is None or before is None else f"{score - before:+z.3f}"
            cells.append(Cell(units.UNAVAILABLE if score is None else f"{score:.3f}", change))
        yield Column(test, cells)
