import os

import pytest

from fullbore.core import FullboreError
from fullbore.core.files import expand_paths
from fullbore.core.limits import MAX_NESTING


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "données [old]"
    for name in ("b.txt", "a.txt", "deep/c.csv", ".hidden", "_SUCCESS", ".git/config"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def names(*arguments, **options):
    return [path.name for path in expand_paths(*arguments, **options)]


def test_a_folder_gives_its_visible_files_in_order(folder):
    assert names(folder) == ["a.txt", "b.txt", "c.csv"]
    assert names(folder, keep=lambda path: path.suffix == ".csv") == ["c.csv"]


def test_a_glob_works_below_a_folder_with_brackets(folder):
    assert names(f"{folder}/*.txt") == ["a.txt", "b.txt"]
    assert names(f"{folder}/**") == ["a.txt", "b.txt", "c.csv"]


def test_named_files_keep_their_order(folder):
    assert names([folder / "b.txt", folder / ".hidden", folder / "a.txt"]) == ["b.txt", ".hidden", "a.txt"]


@pytest.mark.parametrize(("name", "problem"), [("gone.txt", "does not exist"), ("*.tsv", "No file matches")])
def test_a_name_that_gives_no_file_is_refused(tmp_path, name, problem):
    with pytest.raises(FullboreError, match=problem) as refusal:
        expand_paths(tmp_path / name, field="corpus")
    assert refusal.value.field == "corpus"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(FullboreError, match="pipe"):
        expand_paths(tmp_path)


def test_folders_are_refused_only_past_the_limit_on_nesting(tmp_path):
    deepest = tmp_path.joinpath(*"d" * MAX_NESTING)
    deepest.mkdir(parents=True)
    (deepest / "a.txt").touch()
    assert expand_paths(tmp_path) == [deepest / "a.txt"]
    (deepest / "d").mkdir()
    with pytest.raises(FullboreError, match=f"nested over {MAX_NESTING} deep"):
        expand_paths(tmp_path)
