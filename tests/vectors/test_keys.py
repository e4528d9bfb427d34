from zlib import crc32

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import FullboreError
from fullbore.core.vectors.keys import KeyIndex, encode_keys


def index_of(keys):
    return KeyIndex.build(*encode_keys(list(keys)))


KEYS = st.text(max_size=3) | st.integers(-3, 3) | st.sampled_from(["1", "\udc80", "\xff1"])


@given(st.lists(KEYS), KEYS)
def test_an_index_answers_as_a_list_does(keys, other):
    index = index_of(keys)
    assert list(index) == index[:] == keys
    assert [index.find(key) for key in keys] == [keys.index(key) for key in keys]
    assert (other in index) == (other in keys)
    assert index.repeats() == [(row, keys.index(key)) for row, key in enumerate(keys) if key in keys[:row]]


@given(st.lists(st.text("a\0é", max_size=3)) | st.lists(KEYS))
def test_keys_encoded_together_come_back_one_by_one(keys):
    assert KeyIndex.build(*encode_keys(keys)) == keys


def test_keys_with_one_hash_are_told_apart():
    assert crc32(b"plumless") == crc32(b"buckeroo")
    index = index_of(["plumless", "buckeroo"])
    assert (index.find("buckeroo"), index.repeats()) == (1, [])
    assert "buckeroo" not in index_of(["plumless"])


@pytest.mark.parametrize("count", [0, 70_000])
def test_a_saved_index_is_mapped_back(tmp_path, count):
    keys = [f"key{row}" for row in range(count)]
    index_of(keys).save(tmp_path)
    index = KeyIndex.load(tmp_path)
    assert index == keys
    assert list(map(index.find, [*keys, "other"])) == [*range(count), -1]


def test_a_damaged_offset_is_reported_with_its_row():
    index = index_of(["a", "b"])
    index.arrays["offsets"][2] = 99
    with pytest.raises(FullboreError, match="row 2"):
        index.find("b")
