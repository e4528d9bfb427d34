import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fullbore.core import FullboreError
from fullbore.core.storage.cache import Cache


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "source.txt"
    path.write_text("one")
    return path


def copy_of(source):
    return lambda folder: (folder / "copy").write_text(source.read_text())


def filler(folder):
    (folder / "data").write_bytes(bytes(100))


def test_an_entry_is_reused_until_its_source_changes(source):
    cache = Cache()
    assert not cache.fetch("copy", copy_of(source), sources=[source]).reused
    assert cache.fetch("copy", copy_of(source), sources=[source]).reused

    before = source.stat()
    time.sleep(0.02)
    source.write_text("two")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    with cache.fetch("copy", copy_of(source), sources=[source]) as entry:
        assert (entry.path / "copy").read_text() == "two"
    assert len(cache.sizes_bytes()) == 1


def test_a_source_that_changes_during_the_build_leaves_no_entry(source):
    cache = Cache()
    with pytest.raises(FullboreError, match="changed while it was being read"):
        cache.fetch("copy", lambda folder: source.write_text("longer"), sources=[source])
    assert list(cache.root.iterdir()) == []


def test_the_cap_evicts_the_longest_unused_and_never_what_is_held():
    cache = Cache(cap_bytes=250)
    held = cache.fetch("held", filler)
    cache.fetch("old", filler).close()
    cache.fetch("new", filler).close()
    assert sorted(name.split("-")[0] for name in cache.sizes_bytes()) == ["held", "new"]
    cache.clear()
    assert list(cache.sizes_bytes()) == [held.path.name]


def test_clearing_leaves_other_files_in_the_folder_alone(tmp_path):
    (tmp_path / "notes.use").write_text("mine")
    cache = Cache(tmp_path)
    cache.fetch("thing", filler).close()
    cache.clear()
    assert [path.name for path in tmp_path.iterdir()] == ["notes.use"]


def test_of_several_who_ask_at_once_one_builds():
    def slow(folder):
        time.sleep(0.2)
        filler(folder)

    with ThreadPoolExecutor(4) as pool:
        entries = list(pool.map(lambda _: Cache().fetch("slow", slow), range(4)))
    assert sorted(entry.reused for entry in entries) == [False, True, True, True]
    assert {entry.size_bytes for entry in entries} == {100}


def test_a_build_that_was_killed_is_not_taken_for_whole():
    dies = (
        "import os; from fullbore.core.storage.cache import Cache\n"
        "Cache().fetch('thing', lambda folder: ((folder / 'half').touch(), os._exit(9)))"
    )
    assert subprocess.call([sys.executable, "-c", dies]) == 9
    with Cache().fetch("thing", filler) as entry:
        assert [path.name for path in entry.path.iterdir()] == ["data"]


def test_a_temporary_entry_goes_with_its_last_holder():
    cache = Cache()
    with cache.temporary("stream", filler) as entry:
        cache.clear()
        assert entry.path.is_dir()
    assert list(cache.root.iterdir()) == []


@pytest.mark.parametrize("purged", ["*", "data", "*.files"])
def test_an_entry_whose_files_were_purged_is_built_again(purged):
    cache = Cache()
    cache.fetch("thing", filler).close()
    for path in list(filter(Path.is_file, cache.root.rglob(purged))):
        path.unlink()
    assert cache.find("thing") is None
    with cache.fetch("thing", filler) as entry:
        assert (entry.reused, entry.size_bytes) == (False, 100)
    assert cache.fetch("thing", filler).reused


def test_a_checkpoint_outlives_the_list_of_its_entrys_files():
    cache = Cache()
    with cache.fetch("checkpoint", lambda _: None) as entry:
        filler(entry.path)
    entry.path.with_suffix(".files").unlink()  # as in an entry of the first release
    assert cache.find("checkpoint", whole=False).size_bytes == 100
    assert cache.fetch("checkpoint", lambda _: None).size_bytes == 100


def test_many_new_entries_do_not_each_measure_all_the_others(monkeypatch):
    cache, counts = Cache(cap_bytes=10_000), []
    measure = Cache.sizes_bytes
    monkeypatch.setattr(Cache, "sizes_bytes", lambda self: counts.append(1) or measure(self))
    monkeypatch.setattr("fullbore.core.storage.cache._RECOUNT_GAP_PER_COST", 1e9)
    for number in range(150):
        cache.fetch("thing", filler, key=number).close()
    assert len(counts) <= 6
    assert 9_000 <= sum(measure(cache).values()) <= 10_000
