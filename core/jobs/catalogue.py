"""Finding kinds of job, and making valid specs of them."""

import difflib
import importlib
import pkgutil
from collections.abc import Mapping
from typing import Any, Literal

from ..errors import FullboreError
from ..limits import check_workers
from . import kinds
from .options import options_of
from .spec import JobSpec

# For type checkers. The kinds themselves are found in `kinds`.
Kind = Literal[
    "chunks",
    "command",
    "convert",
    "dataset",
    "doc2vec",
    "fasttext",
    "infer",
    "kernel",
    "load",
    "records",
    "word2vec",
]


def kind_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(kinds.__path__))


def spec_type(kind: str) -> type[JobSpec]:
    if kind not in kind_names():
        raise FullboreError(f"There is no job kind {kind!r}: choose from {', '.join(kind_names())}.")
    members = vars(importlib.import_module(f".{kind}", kinds.__name__)).values()
    specs = (member for member in members if isinstance(member, type) and issubclass(member, JobSpec))
    return next(spec for spec in specs if spec.__struct_config__.tag == kind)


def job(kind: Kind, *inputs: Any, **options: Any) -> JobSpec:
    """A spec for a job. `inputs` are the command line's arguments, and `options` its flags.

    A corpus that is in memory is staged in the cache, for the job's process to read.
    """
    cls = spec_type(kind)
    rest = list(cls.accept_inputs(inputs, options))
    for field in options_of(cls):
        if field.hints.positional and rest and field.name not in options:
            if field.many and not (len(rest) == 1 and isinstance(rest[0], list | tuple)):
                options[field.name], rest = rest, []
            else:
                options[field.name] = rest.pop(0)
    if rest:
        raise FullboreError(f"A {kind} job has no place for the argument {rest[0]!r:.60}.")
    return spec_from({**options, "kind": kind}, elsewhere=True)  # it may yet be started on any machine


def spec_from(record: Mapping[str, Any], *, elsewhere: bool = False) -> JobSpec:
    """The spec that a JSON object describes. Numbers may be given as text. No file is looked at.

    A path's leading `~` becomes this machine's home folder, unless the job is to run `elsewhere`.
    """
    cls = spec_type(record.get("kind", ""))
    fields = {field.name: field for field in options_of(cls)}
    for name in record.keys() - fields.keys() - {"kind"}:
        guess = "".join(
            f": did you mean {close!r}?" for close in difflib.get_close_matches(name, fields, n=1)
        )
        raise FullboreError(f"A {record['kind']} job has no option {name!r}{guess or '.'}", field=name)
    values = {
        name: field.accept(record.get(name))
        for name, field in fields.items()
        if name in record or field.required
    }
    if values.get("workers") is not None:
        check_workers(values["workers"], at_least=cls.min_workers)
    return cls(
        **{name: value if elsewhere else fields[name].at_home(value) for name, value in values.items()}
    )
