"""What a user has set or named: format 1 of each file opens, and a newer or damaged one is kept."""

import shutil
import threading
from pathlib import Path

import pytest
from stored_runs import stored_run

from fullbore.core import FullboreError
from fullbore.core.control.queue_file import QueueFile
from fullbore.core.control.window_settings import Settings, read_settings
from fullbore.core.jobs.presets import last_values, presets_of, save_preset
from fullbore.core.results.history import list_runs


def test_format_1_of_each_file_opens_whole(home):
    shutil.copytree(Path(__file__).with_name("format-1"), home, dirs_exist_ok=True)
    assert presets_of("doc2vec") == {"Café": {"corpus": "a.txt", "epochs": "7", "lowercase": True}}
    assert last_values() == {"kernel": {"workers": "3"}}
    stored_run("first", 1)
    assert list_runs()[0].name == "Before the fix"
    assert read_settings() == Settings(
        geometry=b"Qt", theme="dark", scale=1.25, shows_rail=False, kind="load", host="a", typed_hosts=["a"]
    )
    queue = QueueFile()
    [order] = queue.adopt(pytest.fail)
    queue.close()
    assert (order.command(), order.folder) == ("fullbore tune kernel --budget 60", "/projects")


def test_a_newer_file_is_refused_and_not_written_over(home):
    content = '{"format": "fullbore-presets", "version": 2, "kinds": []}'
    (path := home / "presets.json").write_text(content)
    with pytest.raises(FullboreError, match="format version 2"):
        save_preset("load", "mine", {})
    assert path.read_text() == content


def test_a_damaged_file_is_moved_aside_by_the_next_change(home):
    (home / "presets.json").write_text("{")
    with pytest.raises(FullboreError, match="is damaged"):
        presets_of("load")
    save_preset("load", "mine", {})
    assert (presets_of("load"), (home / "presets.json.damaged-1").read_text()) == ({"mine": {}}, "{")


def test_changes_that_are_made_at_once_are_all_kept():
    savers = [threading.Thread(target=save_preset, args=("load", str(n), {})) for n in range(8)]
    for saver in savers:
        saver.start()
    for saver in savers:
        saver.join()
    assert list(presets_of("load")) == list("01234567")
