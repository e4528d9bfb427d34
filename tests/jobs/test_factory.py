import pickle
import random
import sys

import pytest

from fullbore.core import FullboreError
from fullbore.core.jobs.factory import check_factory, load_factory, split_factory


@pytest.fixture(autouse=True)
def own_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize(
    ("source", "reference", "complaint"),
    [
        (b"", "mine.py", "write it as FILE.py:FACTORY"),
        (b"", "other.py:make", "does not exist"),
        (b"", ".:make", "is not a file"),
        (b"x = 1\ndef make(:\n", "mine.py:make", "not valid Python at line 2"),
        (b"\x00\xff", "mine.py:make", "not valid Python"),
        (b"def maker(): pass", "mine.py:make", "defines no make: did you mean maker?"),
        (b"def make(a, b=1, *, c): pass", "mine.py:make", "but needs a, c"),
    ],
)
def test_a_factory_that_is_sure_to_fail_is_refused(tmp_path, source, reference, complaint):
    (tmp_path / "mine.py").write_bytes(source)
    with pytest.raises(FullboreError, match=complaint) as caught:
        check_factory(reference)
    assert caught.value.field == "factory"


@pytest.mark.parametrize("source", ["from other import *", "from other import f as make", "make = print"])
def test_checking_runs_nothing_and_accepts_what_may_define_the_name(tmp_path, source):
    (tmp_path / "mine.py").write_text(f"{source}\nopen('ran', 'w')")
    check_factory("mine.py:make")
    assert not (tmp_path / "ran").exists()


def test_a_file_can_import_its_neighbours_and_its_objects_can_be_pickled(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "neighbour.py").write_text("SIZE = 7")
    source = "\ufefffrom neighbour import SIZE\r\nclass Data:\r\n    size = SIZE\r\n"
    (tmp_path / "deep" / "mine.py").write_bytes(source.encode())
    assert pickle.loads(pickle.dumps(load_factory("deep/mine.py:Data")())).size == 7


def test_a_file_named_like_a_loaded_module_does_not_replace_it(tmp_path):
    (tmp_path / "random.py").write_text("def make(): return 4")
    assert load_factory("random.py:make")() == 4
    assert sys.modules["random"] is random


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("make = 3", "is not a function"),
        ("if __name__ == '__main__':\n    make = print", "is not defined when"),
    ],
)
def test_a_name_that_turns_out_to_be_no_function_is_refused(tmp_path, source, complaint):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(FullboreError, match=complaint):
        load_factory("mine.py:make")


def test_a_drive_letter_is_part_of_the_path():
    path, name = split_factory("C:/work/mine.py:make")
    assert (path.as_posix(), name) == ("C:/work/mine.py", "make")
