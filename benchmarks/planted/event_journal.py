"""Appends events to journals from threads; each is synced, so the disk sets the pace."""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

EVENTS = 1100


def write_journal(path: Path) -> int:
    with path.open("wb") as journal:
        for event in range(EVENTS):
            journal.write(f"{event:08} accepted\n".encode() * 200)
            journal.flush()
            os.fsync(journal.fileno())
        return journal.tell()


with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(int(sys.argv[1])) as executor:
    print(sum(executor.map(write_journal, [Path(folder, f"{i}.log") for i in range(12)])), "bytes")
