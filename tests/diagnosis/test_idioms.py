"""The table of idioms: its snippets run, and its patterns fit the libraries that are installed."""

import importlib.util
import linecache
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from gensim.models import FastText

from fullbore.core import job
from fullbore.core.diagnosis.idioms import IDIOMS

HEAVY = re.compile("fullbore|torch")  # they compile kernels, or take seconds to import
SNIPPETS = {idiom.snippet: idiom.name for idiom in IDIOMS}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("snippets")
    lines = ["the river runs past the bank", "a boat lies on the river"] * 10
    (folder / "corpus.txt").write_text("\n".join(lines) + "\n")
    pd.DataFrame({"price": [1.5, 4.0] * 200, "count": [2, 7] * 200}).to_parquet(folder / "orders.parquet")
    model = FastText(vector_size=4, min_count=1, bucket=50)
    model.build_vocab([line.split() for line in lines])
    model.save(str(folder / "words.model"))
    return folder


@pytest.mark.parametrize(
    "snippet",
    [
        pytest.param(s, id=name, marks=[pytest.mark.slow] * bool(HEAVY.search(s)))
        for s, name in SNIPPETS.items()
    ],
)
def test_a_snippet_runs_as_it_is_printed(inputs, tmp_path, snippet):
    if "torch" in snippet:
        pytest.importorskip("torch", reason="the snippet is about torch")
    (script := tmp_path / "snippet.py").write_text(snippet)
    done = subprocess.run([sys.executable, script], cwd=inputs, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("idiom", IDIOMS, ids=lambda idiom: idiom.name)
def test_a_cure_names_only_what_fullbore_has(idiom):
    import fullbore

    names = re.findall(r"(?:`fullbore\.|from fullbore import )(\w+)", idiom.advice + idiom.snippet)
    assert [name for name in names if not callable(getattr(fullbore, name))] == []
    spec = job("command", "true", **idiom.action)
    assert {name: getattr(spec, name) for name in idiom.action} == idiom.action


def test_the_lines_that_tell_dm_concat_are_those_of_the_installed_gensim():
    models = Path(importlib.util.find_spec("gensim.models").origin).parent
    outer, inner = map(int, re.findall(r":(\d+)", IDIOMS[0].frames))
    assert "self._do_train_epoch(" in linecache.getline(str(models / "word2vec.py"), outer)
    assert "d2v_train_epoch_dm_concat(" in linecache.getline(str(models / "doc2vec.py"), inner)
