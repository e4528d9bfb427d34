"""A short, seeded run of each target, and the inputs on which a long run once found a fault."""

import contextlib
import importlib
import random
import re
from pathlib import Path

import pytest
from fuzzing.mutations import mutate

from fullbore.core import FullboreError, read_run
from fullbore.core.monitor import procfs

NAMES = sorted(path.stem for path in Path(__file__).parent.glob("targets/*.py"))
INPUTS = {"floats": 2000, "proc": 2000, "corpora": 15}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_a_damaged_file_is_read_consistently_or_refused_in_a_sentence(tmp_path, name):
    target, chance = importlib.import_module(f"fuzzing.targets.{name}"), random.Random(name)
    (tmp_path / "seeds").mkdir()
    seeds = target.seeds(tmp_path / "seeds")
    for number, content in enumerate(seeds):
        (path := tmp_path / f"whole-{number}").write_bytes(content)
        target.read(path)
    for number in range(INPUTS.get(name, 40)):
        (path := tmp_path / f"input-{number}").write_bytes(mutate(seeds[number % len(seeds)], chance))
        with contextlib.suppress(FullboreError):
            target.read(path)


def test_a_number_in_proc_that_is_too_long_for_python_is_passed_over():
    digits = b"9" * 5000
    assert procfs.parse_core_times(b"cpu0 1 1 1 1 1 1 1 " + digits) == {}
    assert procfs.parse_table(b"Pss: " + digits + b" kB\nRss: 1 kB") == {b"Rss": 1024}


def test_an_amount_in_a_run_file_that_no_float_holds_is_damage(tmp_path):
    whole = (Path(__file__).parents[1] / "runs/format-1/run.jsonl").read_text()
    path = tmp_path / "run.jsonl"
    path.write_text(re.sub('("peak_memory_bytes":)', rf"\g<1>{'9' * 400}", whole))
    assert (read_run(path).peak_memory_bytes or 0) < 2**63
    path.write_text(re.sub('("memory_limit_bytes":)', rf"\g<1>{'9' * 400}", whole))
    with pytest.raises(FullboreError, match="first line"):
        read_run(path)
