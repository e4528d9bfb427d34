import shlex
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import FullboreError, job
from fullbore.core.jobs.catalogue import kind_names, spec_from, spec_type
from fullbore.core.jobs.command_line import command_line
from fullbore.core.jobs.options import options_of


@pytest.mark.parametrize("kind", kind_names())
def test_every_kind_round_trips_through_json_and_is_frozen(kind):
    spec = job(
        kind, **{option.name: "file.py:name" for option in options_of(spec_type(kind)) if option.required}
    )
    assert spec_from(msgspec.json.decode(msgspec.json.encode(spec))) == spec
    with pytest.raises(AttributeError):
        spec.workers = 3


def test_loading_every_spec_imports_nothing_heavy():
    source = (
        "import sys; from fullbore.core.jobs.catalogue import *; [spec_type(kind) for kind in kind_names()]\n"
        "print(set(sys.modules) & {'numpy', 'gensim', 'numba', 'pyarrow', 'pandas', 'torch', 'PySide6'})"
    )
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("kind", "options", "field", "complaint"),
    [
        ("doc2vec", {"workers": -1}, "workers", "from 1 to"),
        ("doc2vec", {"vector_size": 0}, "vector_size", "at least 1"),
        ("doc2vec", {"vector_size": 1.5}, "vector_size", "whole number"),
        ("doc2vec", {"alpha": float("nan")}, "alpha", "a number"),
        ("doc2vec", {"engine": "fast"}, "engine", "one of auto"),
        ("doc2vec", {"vectorsize": 5}, "vectorsize", "did you mean 'vector_size'"),
        ("command", {"progress_pattern": "("}, "progress_pattern", "not valid"),
        ("command", {"placeholders": "size=3"}, "placeholders", "NAME=VALUE"),
        ("doc3vec", {}, None, "no job kind"),
    ],
)
def test_a_wrong_option_is_named(kind, options, field, complaint):
    with pytest.raises(FullboreError, match=complaint) as caught:
        job(kind, "input", **options)
    assert caught.value.field == field


def test_only_known_names_in_braces_are_replaced_and_only_once():
    spec = job(
        "command", "awk", "-j{workers}", "{print $1}", "{{workers}}", "{a}", placeholders="a={workers}"
    )
    assert spec.program(workers=3, scratch=Path()) == ["awk", "-j3", "{print $1}", "{3}", "{workers}"]


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), max_size=4))
def test_the_command_line_carries_any_argument_as_text(words):
    line = command_line(job("command", "program", *words, workers=3))
    assert shlex.split(line) == ["fullbore", "run", "command", "--workers", "3", "--", "program", *words]


def test_a_home_folder_is_that_of_the_machine_that_runs_the_job():
    spec = job("word2vec", "~/corpus.txt", output="~/model", text_column="~")
    record = msgspec.to_builtins(spec)
    assert (spec.corpus, spec.output) == (("~/corpus.txt",), "~/model")
    assert spec_from(record, elsewhere=True) == spec
    here = spec_from(record)
    assert [*map(Path, [*here.corpus, here.output])] == [Path.home() / "corpus.txt", Path.home() / "model"]
    assert here.text_column == "~"
