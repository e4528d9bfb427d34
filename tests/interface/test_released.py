"""A program written against a release keeps working. `released.json` is added to, and never changed."""

import json
from pathlib import Path

import pytest
from interface.describe import REQUIRED, describe

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text())


@pytest.fixture(scope="module")
def today():
    pytest.importorskip("torch", reason="torch is not installed.")
    return describe()


@pytest.mark.parametrize("part", ["python", "command", "json"])
def test_everything_released_is_still_there(today, part):
    released = {key: fact for key, fact in RELEASED.items() if key.startswith(part)}
    changed = {
        key: (fact, today.get(key))
        for key, fact in released.items()
        if today.get(key) != fact and not (fact == REQUIRED and key in today)
    }
    assert released
    assert changed == {}


def test_no_released_call_needs_a_new_argument(today):
    required = [key for key, fact in today.items() if fact == REQUIRED and RELEASED.get(key) != REQUIRED]
    owners = {key: key.rpartition("(" if key.startswith("python") else " <")[0] for key in required}
    assert [key for key, owner in owners.items() if owner in RELEASED] == []
