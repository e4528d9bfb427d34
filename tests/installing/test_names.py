"""`from fullbore import ...`, for Python and for a type checker, as this checkout is installed."""

import json
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import get_args

import pytest

import fullbore
from fullbore.core.jobs import catalogue
from fullbore.core.training import run

ROOT = Path(__file__).parents[2]

# A line with a comment must be refused, and any other must pass.
PROGRAM = """
from typing import assert_type
import fullbore
from fullbore import Corpus, Finding, MappedVectors, SweepResult, Training, convert, job, train
from fullbore import trian  # no such name
from fullbore.core import tune

assert_type(train(None, Corpus.from_texts(["a"]), engine="numba"), Training)
assert_type(tune(job("command", "true")), SweepResult)
assert_type(fullbore.run(job("command", "true")).findings, list[Finding])
assert_type(fullbore.open_vectors("a"), MappedVectors)
assert_type(fullbore.__version__, str)
train(None, [], engine="nmuba")  # no such engine
train(None, []).los  # no such field
Corpus("a", split="word")  # no such choice
Corpus("a", file_format="xls")  # no such choice
convert("a", "b", to="text")  # no such choice
job("comand")  # no such kind
fullbore.parallel_for(print, 1, schedule="static")  # no such choice
"""


def test_the_package_has_the_cores_names_and_its_version():
    names = {}
    exec("from fullbore import *", names)
    assert all(names[name] is getattr(fullbore.core, name) for name in fullbore.core.__all__)
    assert fullbore.__version__ == metadata.version("fullbore")
    with pytest.raises(AttributeError, match="'fullbore' has no attribute 'trian'"):
        _ = fullbore.trian


def test_the_literals_list_the_real_choices():
    assert sorted(get_args(catalogue.Kind)) == catalogue.kind_names()
    assert get_args(run.EngineName) == ("auto", *run.ENGINES)


def test_a_checkout_without_links_imports_and_loads_nothing_heavy(tmp_path):
    (tmp_path / "src/fullbore").mkdir(parents=True)
    (tmp_path / "core").mkdir()
    for name in ("src/fullbore/__init__.py", "core/__init__.py", "core/py.typed"):
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "src/fullbore/core").write_text("../../core")  # as git leaves a link on Windows
    program = "import fullbore; print(fullbore.core.__file__)"
    found = subprocess.check_output([sys.executable, "-S", "-c", program], cwd=tmp_path / "src", text=True)
    assert Path(found.strip()).samefile(tmp_path / "core/__init__.py")


@pytest.mark.skipif(not (ROOT / "src/fullbore/core").is_dir(), reason="this checkout has no symbolic links")
def test_pyright_knows_every_name_and_catches_misspellings(tmp_path):
    program = PROGRAM + f"from fullbore import {', '.join(fullbore.__all__)}\n"
    (tmp_path / "program.py").write_text(program)
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable, "program.py"]
    report = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)
    lines = program.splitlines()
    refused = {lines[error["range"]["start"]["line"]] for error in report["generalDiagnostics"]}
    assert refused == {line for line in lines if "#" in line}
