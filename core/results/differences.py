"""What sets runs apart: the settings that differ, their machines, and a short name for each run."""

import contextlib
import os
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import units
from ..errors import FullboreError
from ..jobs.catalogue import spec_type
from ..jobs.command_line import join_words
from ..jobs.options import Option, options_of
from ..machine.description import Machine
from ..runs.events import Header
from .result import SweepResult
from .run_summary import RunSummary
from .wording import describe_fact, machine_name, machine_rows, printable

_LONGEST_NAME = 40
_ABSENT = "–"  # noqa: RUF001


class Row(NamedTuple):
    label: str
    values: list[str]

    @property
    def differs(self) -> bool:
        return len(set(self.values)) > 1


class _Setting(NamedTuple):
    label: str
    text: str
    phrase: str = ""  # how it would name a run, if it can
    is_input: bool = False
    is_default: bool = False


def key_of(index: int) -> str:
    """A, B, and so on, as a spreadsheet names its columns."""
    return (key_of(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def differing_settings(summaries: Sequence[RunSummary]) -> list[Row]:
    settings = [_settings(summary) for summary in summaries]
    # Between two kinds of job, every option of one is missing from the other. Only those that were set count.
    labels = {name: each.label for own in settings for name, each in own.items() if not each.is_default}
    rows = (
        Row(label, [own[name].text if name in own else _ABSENT for own in settings])
        for name, label in labels.items()
    )
    return [row for row in rows if row.differs]


def inputs_of(spec: dict[str, Any]) -> dict[str, str]:
    """What a job works on, as against how: its command, or its files."""
    return {name: each.text for name, each in _spec_settings(spec).items() if each.is_input}


def machines_side_by_side(headers: Sequence[Header]) -> tuple[list[list[int]], list[Row]]:
    """For each distinct machine, the indices of its runs, and rows with a value for each such machine."""
    runs: dict[Machine, list[int]] = {}
    for index, header in enumerate(headers):
        runs.setdefault(header.machine, []).append(index)
    facts = []
    for machine, indices in runs.items():
        name = machine_name(machine, headers[indices[0]].host)
        title = name if name == machine.hostname else f"{name} ({machine.hostname})"
        facts.append({"Machine": title, **dict(machine_rows(machine))})
    labels = dict.fromkeys(label for own in sorted(facts, key=len, reverse=True) for label in own)
    return list(runs.values()), [Row(label, [own.get(label, "none") for own in facts]) for label in labels]


def short_names(summaries: Sequence[RunSummary], given: Sequence[str | None]) -> list[str]:
    """Distinct names. A run that was `given` none is called by as few of its settings as tell it apart."""
    settings = [_settings(summary) for summary in summaries]
    names = dict.fromkeys(name for own in settings for name in own)
    columns = [[own[name].phrase if name in own else "" for own in settings] for name in names]
    if "command" in names:
        columns[list(names).index("command")] = _telling_words([s.header for s in summaries])
    if len({summary.header.machine for summary in summaries}) > 1:
        columns.insert(1, [f"on {machine_name(s.header.machine, s.header.host)}" for s in summaries])
    phrases: list[tuple[str, ...]] = [()] * len(summaries)
    for column in columns:
        longer = [(*own, phrase) for own, phrase in zip(phrases, column, strict=True)]
        if len(set(longer)) > len(set(phrases)):
            phrases = longer
    made = [_shortened(name or _joined(own)) for name, own in zip(_untitled(given), phrases, strict=True)]
    if not any(made) and len(made) == 2 and summaries[0].header.created != summaries[1].header.created:
        is_first = summaries[0].header.created < summaries[1].header.created
        form = "sweep" if summaries[0].header.sweep else "run"
        return [f"the earlier {form}", f"the later {form}"][:: 1 if is_first else -1]
    uses = Counter(made)
    return [
        f"{'sweep' if summary.header.sweep else 'run'} {key_of(index)}"
        if not name
        else f"{name} ({key_of(index)})"
        if uses[name] > 1
        else name
        for index, (name, summary) in enumerate(zip(made, summaries, strict=True))
    ]


def _untitled(names: Sequence[str | None]) -> Sequence[str | None]:
    """Without a title that they all have, as in "Demo load: open_vectors"."""
    parts = [(name or "").partition(": ") for name in names]
    is_shared = len({title for title, _, _ in parts}) == 1 and all(rest.strip() for _, _, rest in parts)
    return [rest for _, _, rest in parts] if is_shared else names


def _joined(phrases: Sequence[str]) -> str:
    """Without commas, since a name stands in sentences: "numba with 8 workers on server"."""
    places = [phrase for phrase in phrases if phrase.startswith("on ")]
    first, *rest = [phrase for phrase in phrases if phrase and phrase not in places] or [""]
    if not first:
        return " ".join(places).removeprefix("on ")
    return " ".join([first, *(["with", " and ".join(rest)] if rest else []), *places])


def _shortened(name: str) -> str:
    name = " ".join(printable(name).split())
    return name if len(name) <= _LONGEST_NAME else f"{name[:20]}…{name[21 - _LONGEST_NAME :]}"


def _telling_words(headers: Sequence[Header]) -> list[str]:
    """Of each command, the words that not all of them have, with the flag that a value belongs to."""
    commands = [_words(header.spec.get("command")) for header in headers]
    phrases = []
    for words in commands:
        own = {i for i, word in enumerate(words) if not all(word in other for other in commands)}
        flags = {i - 1 for i in own if i and words[i - 1].startswith("--") and not words[i].startswith("-")}
        phrases.append(" ".join(_last_part(words[i]) for i in sorted(own | flags)))
    return phrases


def _last_part(word: str) -> str:
    return word if " " in word else os.path.basename(word.rstrip("/")) or word


def _words(value: Any) -> list[str]:
    return (
        []
        if value is None
        else [str(item) for item in (value if isinstance(value, list | tuple) else [value])]
    )


def _settings(summary: RunSummary) -> dict[str, _Setting]:
    """In the order in which they are tried for a name."""
    header, result = summary.header, summary.result
    values = header.spec | (result.recommended_changes or {} if isinstance(result, SweepResult) else {})
    if values.get("engine", "auto") == "auto" and summary.trial and "engine" in summary.trial.details:
        values["engine"] = summary.trial.details["engine"]
    settings = _spec_settings(values)
    form = "sweep" if header.sweep else "run"
    settings["sweep"] = _Setting("Started as", form, form)
    if (workers := summary.trial and summary.trial.workers) is not None:
        text = f"{workers} (recommended)" if header.sweep else str(workers)
        settings["workers"] = _Setting(
            "Workers", text, "" if header.sweep else units.plural(workers, "worker")
        )
    for name, value in header.thread_settings.items():
        settings[name] = _Setting(name, value, f"{name}={value}")
    return settings | {"folder": _Setting("Folder", header.folder)}


def _spec_settings(spec: dict[str, Any]) -> dict[str, _Setting]:
    kind = str(spec.get("kind"))
    options: dict[str, Option] = {}
    with contextlib.suppress(FullboreError):  # a watched process, or a kind from a later version
        options = {option.name: option for option in options_of(spec_type(kind))}
    settings = {"kind": _Setting("Job", kind, kind, is_input=True)}
    # A run from before an option existed had its default.
    for name, value in ({name: option.default for name, option in options.items()} | spec).items():
        if name not in ("kind", "workers"):
            is_default = name in options and _words(value) == _words(options[name].default)
            settings[name] = _setting(name, value, options.get(name))._replace(is_default=is_default)
    return settings


def _setting(name: str, value: Any, option: Option | None) -> _Setting:
    label, words = option.label if option else describe_fact(name, None)[0], _words(value)
    if isinstance(value, bool):
        return _Setting(label, "yes" if value else "no", ("" if value else "no ") + label.lower())
    if not words:
        return _Setting(label, option.hints.unset or "none" if option else _ABSENT)
    text = join_words(words) if name == "command" else " ".join(words)
    if option is None or option.hints.path == "output":
        return _Setting(label, text, "" if option else f"{name} {text}")
    if option.hints.path or option.hints.positional:
        return _Setting(label, text, " ".join(map(_last_part, words)), is_input=True)
    if name == "placeholders":
        return _Setting(label, text, text, is_input=True)
    return _Setting(label, text, text if option.choices else f"{label.lower()} {text}")
