import subprocess
import sys

import pytest

from fullbore.core import FullboreError
from fullbore.core.storage.atomic import check_writable, replacing


def contents(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


def test_a_draft_and_its_companions_replace_the_old_files(tmp_path):
    (tmp_path / "model").write_text("old")
    with replacing(tmp_path / "model") as draft:
        draft.write_text("new")
        draft.with_name("model.npy").write_text("array")
        assert (tmp_path / "model").read_text() == "old"
    assert contents(tmp_path) == {"model": "new", "model.npy": "array"}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "model").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "model") as draft:
        draft.write_text(f"half{1 / 0}")
    assert contents(tmp_path) == {"model": "old"}


def test_the_draft_of_a_killed_writer_is_removed_by_the_next(tmp_path):
    dies = (
        "import os, pathlib, sys; from fullbore.core.storage.atomic import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as draft: draft.write_text('half'); os._exit(9)"
    )
    assert subprocess.call([sys.executable, "-c", dies, tmp_path / "model"]) == 9
    assert not (tmp_path / "model").exists()
    with replacing(tmp_path / "model") as draft:
        draft.write_text("whole")
    assert contents(tmp_path) == {"model": "whole"}


@pytest.mark.parametrize(("name", "complaint"), [(".", "is a folder"), ("missing/model", "does not exist")])
def test_an_output_that_cannot_be_written_is_refused(tmp_path, name, complaint):
    with pytest.raises(FullboreError, match=complaint):
        check_writable(tmp_path / name)
