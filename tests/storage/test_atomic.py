import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fullbore.core import FullboreError
from fullbore.core.storage.atomic import check_writable, replacing, scratch_beside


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


def write_model(path, text):
    with replacing(path) as draft:
        draft.write_text(text)
        draft.with_name(draft.name + ".npy").write_text(text)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_a_private_file_stays_private_and_so_are_its_new_companions(tmp_path):
    (tmp_path / "model").touch(mode=0o600)
    write_model(tmp_path / "model", "new")
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600, 0o600]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows makes symbolic links only for administrators")
def test_a_link_is_written_through_and_its_companions_are_found_by_either_name(tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "latest").symlink_to("store/v1")
    for text in ("first", "second"):
        write_model(tmp_path / "latest", text)
        assert contents(tmp_path) == {"store": False, "latest": text, "latest.npy": text}
        assert contents(tmp_path / "store") == {"v1": text, "v1.npy": text}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows limits the whole path")
@pytest.mark.parametrize("name", ["a" * 255, "\u6a21" * 81 + "a"], ids=["ascii", "chinese"])
def test_the_longest_names_can_be_written(tmp_path, name):
    check_writable(tmp_path / name)
    with replacing(tmp_path / name) as draft:
        draft.write_text("new")
    assert contents(tmp_path) == {name: "new"}


def test_writers_of_one_file_do_not_clear_each_others_drafts(tmp_path):
    def write(number):
        with replacing(tmp_path / "model") as draft:
            draft.write_text(f"{number:03}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(100)))
    check_writable(tmp_path / "model")
    assert {name: len(text) for name, text in contents(tmp_path).items()} == {"model": 3}


def test_the_scratch_folder_of_a_killed_writer_is_cleared_by_the_next_and_a_living_ones_is_not(tmp_path):
    source = "import os, sys, pathlib; from fullbore.core.storage.atomic import scratch_beside\n"
    source += "with scratch_beside(pathlib.Path(sys.argv[1])) as folder: (folder / 'a').touch(); os._exit(0)"
    subprocess.run([sys.executable, "-c", source, tmp_path / "model"], check=True)
    assert len(list(tmp_path.iterdir())) == 1
    with scratch_beside(tmp_path / "model") as folder:
        check_writable(tmp_path / "model")
        assert list(tmp_path.iterdir()) == [folder.parent]
    assert list(tmp_path.iterdir()) == []
