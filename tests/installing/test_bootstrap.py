import importlib.util
import os
import sys
from pathlib import Path

import pytest


@pytest.fixture
def bootstrap(tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location("bootstrap", Path(__file__).parents[2] / "bootstrap.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.VENV = module.PROGRAMS = tmp_path
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    return module


@pytest.fixture
def only_python_3_14(tmp_path, monkeypatch):
    """Beside a `python3.13` that fails, as pyenv's does for a version that is not chosen."""
    if sys.platform == "win32":
        pytest.skip("The stand-in is a POSIX shell script.")
    for name, body in [("python3", "echo 3.14 cpython True True"), ("python3.13", "exit 127")]:
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    real = sys.executable
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python3"))
    return real


def test_another_python_is_used_when_this_one_is_too_new(bootstrap, only_python_3_14, tmp_path):
    os.symlink(only_python_3_14, tmp_path / "python3.11")
    assert bootstrap.find_python() == str(tmp_path / "python3.11")


def test_with_only_python_3_14_the_reason_is_given(bootstrap, only_python_3_14, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as refusal:
        patch.setattr(sys, "version_info", (3, 14, 0))
        bootstrap.find_python()
    assert "gensim, which Fullbore needs, has no wheel on PyPI for Python 3.14" in str(refusal.value)


@pytest.fixture
def commands(bootstrap):
    """Those that would be run, where no torch can be had."""
    seen = []
    bootstrap.output_of = lambda *words: seen.append(list(map(str, words))) or ""
    bootstrap.call = lambda *words: seen.append(list(map(str, words))) or 0
    return seen


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a CUDA build of torch on PyPI.")
def test_check_asks_only_for_a_cpu_build_and_says_what_it_skipped(bootstrap, commands, capsys):
    assert bootstrap.check([]) == 0
    assert [word for words in commands for word in words if word.startswith("torch==")] == [
        "torch==2.13.0+cpu"
    ]
    assert commands[-1][0].endswith("pytest")
    assert "The tests that need torch were skipped" in capsys.readouterr().out


def test_with_torch_fails_and_does_not_skip(bootstrap, commands):
    with pytest.raises(SystemExit, match="could not be installed"):
        bootstrap.check(["--with-torch"])
    assert any("torch==2.13.0" in words for words in commands)
    assert not any(words[0].endswith("pytest") for words in commands)
