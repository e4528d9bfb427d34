"""An input that does not keep still, a full disk, and other processes at the same cache entry."""

import os
import subprocess
import sys

import pytest

from fullbore.core import Corpus, FullboreError
from fullbore.core.corpus import storing
from fullbore.core.storage.cache import Cache

TEXT = "id,text\n" + '1,"one two three"\n' * 3000


def rewrite_in_place(path):
    status = path.stat()
    path.write_text(TEXT.replace("one", "six"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns + 10**9))


@pytest.mark.parametrize("options", [{}, {"tokenizer": str.split}], ids=["cached", "tokenizer"])
@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda path: path.write_text(TEXT + "2,more\n"), "changed while it was being read"),
        (lambda path: os.truncate(path, len(TEXT) - 5), "changed while it was being read"),
        (rewrite_in_place, "changed while it was being read"),
        (lambda path: path.unlink(missing_ok=True), "a.csv vanished"),
    ],
    ids=["grows", "is cut inside quotes", "is rewritten", "vanishes"],
)
def test_a_file_that_changes_while_it_is_read_is_refused_and_not_cached(
    tmp_path, in_small_blocks, change, problem, options
):
    path, changes = tmp_path / "a.csv", [change]
    path.write_text(TEXT)
    with in_small_blocks(1000, native=True) as patch:
        patch.setattr(storing.reporting, "advance", lambda _: changes and changes.pop()(path))
        with pytest.raises(FullboreError, match=problem):
            Corpus(path, **options)
    assert Cache().sizes_bytes() == {}


def start_reader(path, prelude):
    script = f"""
import os, sys
from fullbore.core import Corpus, FullboreError
from fullbore.core.progress import reporting
{prelude}
try:
    corpus = Corpus(sys.argv[1])
    print(corpus.total_words, corpus.encoded.folder.name)
except FullboreError as error:
    print(error)
"""
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-c", script, path], stdin=pipe, stdout=pipe, text=True)


PAUSE_WHILE_BUILDING = "reporting.advance = lambda _: (print('building', flush=True), sys.stdin.readline())"


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_second_run_waits_for_the_first_and_takes_over_if_it_is_killed(tmp_path, is_killed):
    path = tmp_path / "a.csv"
    path.write_text(TEXT)
    with start_reader(path, PAUSE_WHILE_BUILDING) as first:
        assert first.stdout.readline() == "building\n"
        with start_reader(path, f"{PAUSE_WHILE_BUILDING}; print('asking', flush=True)") as second:
            assert second.stdout.readline() == "asking\n"
            if is_killed:
                first.kill()
            said = [process.communicate()[0] for process in (first, second)]
    (entry,) = Cache().sizes_bytes()
    whole = f"9000 {entry}\n"
    assert said == (["", "building\n" + whole] if is_killed else [whole, whole])


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of a file")
def test_a_full_disk_is_named_and_leaves_no_entry(tmp_path):
    (tmp_path / "a.csv").write_text(TEXT)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"
    assert "There is no room in the cache" in start_reader(tmp_path / "a.csv", limit).communicate()[0]
    assert Cache().sizes_bytes() == {}
