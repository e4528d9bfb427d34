"""Kill some of a run's own processes at a random moment, again and again, and check what is left. Linux only.

Usage: python tests/systems/kills.py FOLDER [--kills 300] [--seed 0] [--round N]

Each round trains, converts, indexes or tunes, and signals a random subset of the supervisor, the keeper, the
job and its workers. Then it checks that Stop leaves nothing running, that the output is the old one or the
right new one, and that the first attempt to resume or repeat the job gives the right result.

Rounds are logged in FOLDER/kills.jsonl, and the same command goes on after the last. A round that fails keeps
its folder. The seed and the round's number decide every choice, but the timing is the machine's.
"""

import argparse
import collections
import contextlib
import ctypes
import gc
import json
import os
import random
import select
import shutil
import signal
import struct
import sys
import time
import traceback
import warnings
from pathlib import Path

import numpy as np
import psutil
from gensim.models import KeyedVectors
from gensim.utils import SaveLoad

from fullbore.core import IndexedRecords, job, open_vectors, read_run, start
from fullbore.core.control import resume, start_sweep
from fullbore.core.jobs.sweep_options import SweepOptions
from fullbore.core.launch.processes import living_descendants
from fullbore.core.launch.system import system
from fullbore.core.runs.file import RunReader

PATIENCE_S = 900
ROWS = np.random.default_rng(0).integers(-999, 999, (4000, 24)).astype(np.float32) / 8
KEYS = [f"key{number}" for number in range(len(ROWS))]
OLD = b"the output of an earlier run"
POOL = """
import os, sys, time
workers = int(sys.argv[1])
for number in range(workers):
    if not os.fork():
        number and os.setsid()  # as a daemon does
        time.sleep(0.3 / workers)
        os._exit(0)
sys.exit(any([os.wait()[1] for _ in range(workers)]))
"""


class Scenario:
    """A job in an empty folder. `output` is a file that already holds `OLD`, if the job writes one."""

    output = None

    def __init__(self, folder, inputs, variant):
        self.folder, self.inputs, self.variant = folder / "outputs", inputs, variant

    def start(self):
        return start(self.spec())

    def go_on(self, result):
        return self.start()

    def check_after_kill(self, result, seen_names):
        if result.status == "finished":
            self.check(result)
        elif self.output and not self.output.exists():  # only between the renames of a model's several files
            assert [file.read_bytes() for file in self.folder.glob(f".*/old/{self.output.name}")] == [OLD]
        elif self.output and self.output.read_bytes() != OLD:
            self.check(result)


class Train(Scenario):
    variants = ("word2vec", "fasttext")

    def spec(self):
        self.output = self.folder / "model"
        options = {"bucket": 500} if self.variant == "fasttext" else {}
        options |= {"workers": 1, "epochs": 6, "vector_size": 16, "min_count": 1}
        return job(self.variant, self.inputs / "corpus.txt", output=str(self.output), **options)

    def go_on(self, result):
        is_resumable = result.status != "finished" and (self.folder / "model.fullbore-checkpoint").exists()
        return resume(result.run_file) if is_resumable else self.start()

    def check_after_kill(self, result, seen_names):
        super().check_after_kill(result, seen_names)
        if (
            "model.fullbore-checkpoint" in seen_names
            and not (self.folder / "model.fullbore-checkpoint").exists()
        ):
            self.check(result)

    def check(self, result):
        """One worker gives the very vectors of the first run, which nobody disturbed."""
        vectors, reference = SaveLoad.load(str(self.output)).wv.vectors, self.inputs / f"{self.variant}.npy"
        if not reference.exists():
            np.save(reference, vectors)
        assert np.array_equal(vectors, np.load(reference))


class Convert(Scenario):
    variants = ("mapped", "gensim")

    def spec(self):
        self.output = self.folder / "model"
        return job("convert", self.inputs / "rows.txt", output=str(self.output), to=self.variant, workers=2)

    def check(self, result):
        model = (open_vectors if self.variant == "mapped" else KeyedVectors.load)(str(self.output))
        assert list(model.index_to_key) == KEYS
        assert np.array_equal(model.vectors, ROWS)


class Index(Scenario):
    variants = ("cached", "positional")

    def spec(self):
        return job("records", self.inputs / "rows.txt", reader=self.variant, workers=2)

    def check(self, result):
        assert result.audit.is_exact
        assert np.array_equal(IndexedRecords(self.inputs / "rows.txt").read(np.arange(len(ROWS))), ROWS)


class Tune(Scenario):
    variants = ("pool",)
    kept = ()

    def start(self):
        spec = job("command", sys.executable, "-S", "-c", POOL, "{workers}")
        return start_sweep(spec, SweepOptions(counts=(1, 2)))

    def go_on(self, result):
        self.kept = [trial for trial in result.trials if trial.status == "finished"]
        return resume(result.run_file)

    def check(self, result):
        finished = [trial for trial in result.trials if trial.status == "finished"]
        assert finished[: len(self.kept)] == list(self.kept)
        assert all(trial.wall_s >= 0.3 / trial.workers for trial in finished), "a cut trial was counted"
        failed = {t.workers for t in result.trials if t.status == "failed" and t.error_cause != "killed"}
        assert {point.workers for point in result.curve.sound_points()} == {1, 2} - failed
        assert result.complete and result.recommended_workers in (1, 2)


class FileChanges:
    """Files that are made, renamed or removed below a folder. Those are the moments worth a kill."""

    _MOVED_TO_CREATE_DELETE = 0x80 | 0x100 | 0x200

    def __init__(self, folder):
        self.count, self.names = 0, set()
        self._folder, self._libc = folder, ctypes.CDLL(None)
        self._descriptor = self._libc.inotify_init1(os.O_CLOEXEC)
        self._watch_new_folders()

    def wait(self, timeout_s):
        if select.select([self._descriptor], [], [], timeout_s)[0]:
            data = os.read(self._descriptor, 1 << 16)
            while data:
                end = 16 + struct.unpack_from("I", data, 12)[0]
                self.names.add(os.fsdecode(data[16:end].rstrip(b"\0")))
                self.count, data = self.count + 1, data[end:]
            self._watch_new_folders()

    def close(self):
        os.close(self._descriptor)

    def _watch_new_folders(self):
        for folder, _, _ in os.walk(self._folder):
            self._libc.inotify_add_watch(self._descriptor, os.fsencode(folder), self._MOVED_TO_CREATE_DELETE)


def make_inputs(folder):
    folder.mkdir(parents=True, exist_ok=True)
    words = np.random.default_rng(0).zipf(1.3, (3000, 20)) % 500
    (folder / "corpus.txt").write_text("".join(" ".join(f"w{n}" for n in line) + "\n" for line in words))
    lines = (" ".join([key, *map(str, row)]) + "\n" for key, row in zip(KEYS, ROWS, strict=True))
    (folder / "rows.txt").write_text("".join(lines))


@contextlib.contextmanager
def started(kind, variant, folder, inputs):
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "outputs").mkdir(parents=True)
    (folder / "outputs" / "model").write_bytes(OLD)
    os.environ["FULLBORE_HOME"] = str(folder / "home")
    scenario = kind(folder, inputs, variant)
    with contextlib.closing(FileChanges(folder)) as changes:
        yield scenario, scenario.start(), changes
    gc.collect()
    shutil.rmtree(folder)


def undisturbed(kind, variant, folder, inputs):
    """How long the job takes, and how many files it changes."""
    with started(kind, variant, folder, inputs) as (scenario, handle, changes):
        while RunReader(handle.run_file).is_live():
            changes.wait(0.2)
        result = handle.wait()
        assert result.status == "finished", result.error
        scenario.check(result)
        return result.wall_s, changes.count


def role(process, supervisor_pid):
    with contextlib.suppress(psutil.Error):
        if process.pid == supervisor_pid:
            return "supervisor"
        if process.ppid() == supervisor_pid:
            return "py-spy" if "py-spy" in process.name() else "keeper"
        return "job" if process.parent().ppid() == supervisor_pid else "worker"
    return "ended"


def kill_round(chance, scenario, handle, changes, usual, record):
    """Fills in `record`, which has no victims if the run was over first."""
    reader, (usual_s, usual_changes) = RunReader(handle.run_file), usual
    if chance.random() < 0.25:
        record["delay_s"] = chance.uniform(0, usual_s)
    else:
        record["after_changes"], record["delay_s"] = (
            chance.randrange(usual_changes),
            10 ** chance.uniform(-5, -1),
        )
        while changes.count < record["after_changes"] and reader.is_live():
            changes.wait(0.2)
    time.sleep(record["delay_s"])
    processes = living_descendants()
    number = chance.choice([signal.SIGKILL] * 4 + [signal.SIGTERM])
    victims = chance.sample(processes, chance.randint(1, len(processes))) if processes else []
    roles = [role(victim, reader.header.supervisor_pid) for victim in victims]
    if not reader.is_live():
        return
    for victim, name in zip(victims, roles, strict=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            victim.send_signal(number)
            record["victims"].append(name)
    record["signal"] = number.name
    if chance.random() < 0.5:
        handle.wait(PATIENCE_S)  # it must also come to an end unasked
    result = handle.stop()
    record["status"] = result.status
    # The supervisor writes the ending as its last act, and py-spy ends with its one reading.
    left = [
        process.cmdline()
        for process in living_descendants()
        if process.pid != reader.header.supervisor_pid and is_working(process)
    ]
    assert not left, f"still running after Stop: {left}"
    changes.wait(0)
    scenario.check_after_kill(result, changes.names)
    again = scenario.go_on(result).wait(PATIENCE_S)
    assert again.status == "finished", f"the next attempt {again.status}: {again.error}"
    record["resumed"] = again.id == result.id or bool(again.spec.get("resume"))
    scenario.check(again)
    assert read_run(result.run_file).status != "running"
    litter = [name for name in os.listdir(scenario.folder) if name.startswith(".") or "checkpoint" in name]
    assert not litter, f"left beside the output: {litter}"


def is_working(process):
    with contextlib.suppress(psutil.Error):
        return bool(process.cmdline()) and "py-spy" not in process.name()
    return False


def wait_for_quiet():
    """Returns what had to be killed, since it did not end by itself."""
    deadline = time.monotonic() + 30
    while (left := living_descendants()) and time.monotonic() < deadline:
        time.sleep(0.1)
    for process in left:
        with contextlib.suppress(psutil.Error):
            process.kill()
    system.reap_children()
    return left


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--round", type=int, help="repeat this round alone, without logging it")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    system.hold_descendants()  # so that whatever a run leaves behind is this process's own descendant
    top = options.folder.absolute()
    log, inputs, usual = top / "kills.jsonl", top / "inputs", {}
    make_inputs(inputs)
    log.touch()
    records = [] if options.round is not None else [json.loads(line) for line in log.read_text().splitlines()]
    while sum(bool(record["victims"]) for record in records) < options.kills:
        number = len(records) if options.round is None else options.round
        chance, kind = random.Random(f"{options.seed}-{number}"), (Train, Convert, Index, Tune)[number % 4]
        variant, folder = chance.choice(kind.variants), top / f"round-{number}"
        if variant not in usual:
            usual[variant] = undisturbed(kind, variant, folder, inputs)
            wait_for_quiet()
        record = {"round": number, "job": kind.__name__.lower(), "variant": variant, "victims": []}
        try:
            with started(kind, variant, folder, inputs) as running:
                kill_round(chance, *running, usual[variant], record)
                assert not wait_for_quiet(), "processes outlived the round"
        except Exception:  # noqa: BLE001 - any fault belongs in the log
            record["fault"] = traceback.format_exc(limit=-2)
            wait_for_quiet()
        records.append(record)
        print(json.dumps(record), flush=True)
        if options.round is not None:
            break
        with log.open("a") as file:
            print(json.dumps(record), file=file)
    kills, faults = (
        [each for each in records if each["victims"]],
        [each for each in records if "fault" in each],
    )
    print(f"{len(kills)} kills: {dict(collections.Counter(each['job'] for each in kills))}")
    print(f"{sum(each.get('resumed', 0) for each in kills)} were resumed, and the others run again")
    print(f"{len(faults)} faults, in rounds {[each['round'] for each in faults]}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
