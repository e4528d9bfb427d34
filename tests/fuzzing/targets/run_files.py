"""Run files, as far as the result that `fullbore show --json` prints."""

from pathlib import Path

import msgspec

from fullbore.core import read_run


def seeds(folder):
    tests = Path(__file__).parents[2]
    files = [*tests.glob("runs/format-1/*.jsonl"), *sorted(tests.glob("diagnosis/recorded/*.jsonl"))[::3]]
    return [file.read_bytes() for file in files]


def read(path):
    msgspec.json.encode(read_run(path))
