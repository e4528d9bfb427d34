"""The public interface as flat facts: `python tests/interface/describe.py > released.json` records a release.

Everything is reached through a public name, so moving a module changes nothing here.
"""

import contextlib
import inspect
import io
import json
import os
import shutil
import tempfile
import typing
from pathlib import Path
from unittest import mock

import click
import msgspec
import numpy as np

from fullbore import core
from fullbore.core.cli.main import fullbore, main

TESTS = Path(__file__).parents[1]
RUN_FILES = sorted((TESTS / "runs" / "format-1").glob("*.jsonl"))
REQUIRED = "required"


def describe():
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, FULLBORE_HOME=home):
        return {**python_names(), **commands(fullbore, "fullbore"), **json_keys(Path(home))}


def python_names():
    from gensim.models import Word2Vec

    facts = {}
    for name in core.__all__:
        facts |= member(name, getattr(core, name))
    for name in core.progress.__all__:
        facts |= member(f"progress.{name}", getattr(core.progress, name))
    dataset = core.ChunkedDataset(table(), batch_size=1)
    returned = {
        "start()": typing.get_type_hints(core.start)["return"],
        "open_vectors()": type(core.open_vectors(TESTS / "vectors" / "version-1.fbv")),
        "train()": type(core.train(Word2Vec(min_count=1), [["a", "b"]], workers=1, engine="iterable")),
        "fit_scaling()": type(core.fit_scaling([1, 2, 4, 8], np.array([1, 1.9, 3.4, 5.5]))),
        "ChunkedDataset.to_torch()": type(dataset.to_torch()),
    }
    for name, kind in returned.items():
        facts |= attributes(name, kind)
    return facts


def table():
    path = Path(os.environ["FULLBORE_HOME"], "table.csv")
    path.write_text("a,b\n1,2\n3,4\n")
    return path


def member(name, value):
    facts = {f"python {name}": "present"}
    if inspect.isfunction(value) or inspect.isclass(value):
        facts |= arguments(name, value)
    return facts | (attributes(name, value) if inspect.isclass(value) else {})


def attributes(name, kind):
    facts = {}
    for base in kind.__mro__:
        if not base.__module__.startswith("fullbore"):
            continue
        for own in (*vars(base), *vars(base).get("__annotations__", ())):
            value = getattr(kind, own, None)
            if not own.startswith("_"):
                facts |= member(f"{name}.{own}", value if inspect.isfunction(value) else None)
            elif own in ("__len__", "__iter__", "__getitem__", "__getitems__", "__contains__", "__enter__"):
                facts[f"python {name}.{own}"] = "present"
    return facts


def arguments(name, function):
    facts = {}
    for place, argument in enumerate(inspect.signature(function).parameters.values()):
        key = f"python {name}({argument.name})"
        is_variadic = argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
        default = REQUIRED if argument.default is argument.empty else repr(argument.default)
        facts[key] = "any number" if is_variadic else default
        if argument.kind in (argument.POSITIONAL_ONLY, argument.POSITIONAL_OR_KEYWORD):
            facts[f"{key} place"] = place
    return facts


def commands(command, name):
    facts = {f"command {name}": "present"}
    for parameter in command.params:
        if isinstance(parameter, click.Argument):
            facts[f"command {name} <{parameter.name}>"] = REQUIRED if parameter.required else "optional"
            continue
        for flag in (*parameter.opts, *parameter.secondary_opts):
            facts[f"command {name} {flag}"] = "switch" if parameter.is_flag else f"sets {parameter.name}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            facts |= commands(command.get_command(context, child), f"{name} {child}")
    return facts


def json_keys(home):
    facts = {}
    (home / "runs").mkdir(exist_ok=True)
    for path in RUN_FILES:
        shutil.copy(path, home / "runs")
        facts |= declared_keys(path.stem, msgspec.inspect.type_info(type(core.read_run(path))))
        facts |= printed_keys(f"show {path.stem}", printed("show", str(path)))
    return facts | printed_keys("runs", printed("runs")) | printed_keys("machine", printed("machine"))


def printed(*words):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())) as output:
        main([*words, "--json"])
    return json.loads(output.buffer.getvalue())


def printed_keys(name, value):
    if isinstance(value, list):
        return {key: fact for item in value for key, fact in printed_keys(name, item).items()}
    facts = {}
    for key, item in value.items() if isinstance(value, dict) else ():
        # What a finding measured follows from its cause, which a better diagnosis may change.
        inner = {} if key in ("evidence", "action") else printed_keys(f"{name}.{key}", item)
        facts |= {f"json {name}.{key}": "present", **inner}
    return facts


def declared_keys(name, kind):
    """The keys that a result can have, also those that the samples leave empty."""
    facts = {}
    for inner in (*getattr(kind, "types", ()), *filter(None, [getattr(kind, "item_type", None)])):
        facts |= declared_keys(name, inner)
    for field in getattr(kind, "fields", ()):
        key = f"{name}.{field.encode_name}"
        facts |= {f"json {key}": "present", **declared_keys(key, field.type)}
    return facts


if __name__ == "__main__":
    print(json.dumps(describe(), indent=0, sort_keys=True))
