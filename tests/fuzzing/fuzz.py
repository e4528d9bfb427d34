"""Feed the readers damaged files, with numba's bounds checks on. CI does not run this.

    python tests/fuzzing/fuzz.py [TARGET...] [--seconds 20] [--seed 0]

A target is a module in `targets/`. Its `seeds(folder)` gives good files as bytes, and its `read(path)` reads
one. `FullboreError` is a right answer to anything. Any other exception, a crash, a hang or a burst of memory
is a finding, whose input is kept. Make a test of each. The exit status is 1 if there were any.
"""

import argparse
import importlib
import logging
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import psutil

HERE = Path(__file__).resolve().parent
WORK = Path(tempfile.gettempdir(), "fullbore-fuzzing")
sys.path[:0] = [str(HERE), str(HERE.parent)]

# One small file may take this much. Compiling a branch that the seeds never reached counts too.
MOST_CPU_S, MOST_WALL_S, MOST_BYTES = 30, 300, 1 << 30


def fuzz(name, seed, seconds, case, folder):
    """In a process of its own. `case` counts the inputs, so that a successor goes on after a crash."""
    from mutations import mutate

    from fullbore.core import FullboreError

    logging.disable()
    warnings.simplefilter("ignore")
    target, path, seen = importlib.import_module(f"targets.{name}"), folder / "input", set()
    seeds = target.seeds(Path(tempfile.mkdtemp(dir=folder)))
    for content in seeds:
        path.write_bytes(content)
        target.read(path)
    began, budget_s = time.process_time(), seconds.value
    while seconds.value > 0:
        case.value += 1
        chance = random.Random(f"{seed} {case.value}")
        path.unlink()  # an earlier input may still be mapped
        path.write_bytes(mutate(chance.choice(seeds), chance))
        try:
            target.read(path)
        except FullboreError:
            pass
        except Exception as error:  # noqa: BLE001 - this is what is looked for
            frames = traceback.extract_tb(error.__traceback__)
            place = next(
                f
                for f in reversed(frames)
                if Path(f.filename).is_relative_to(HERE.parents[1]) and "-packages" not in f.filename
            )
            if (kind := (type(error), place.filename, place.lineno)) not in seen:
                seen.add(kind)
                keep(name, seed, case, path, f"{error!r:.200} at {place.filename}:{place.lineno}")
        seconds.value = budget_s - (time.process_time() - began)


def keep(name, seed, case, path, what):
    kept = shutil.copy(path, WORK / "findings" / f"{name}-{seed}-{case.value}")
    print(f"{kept}: {what}", flush=True)


def watch(process, case):
    """Wait for the process, and say what was wrong if it crashed or had to be ended."""
    readings, number, since, first = psutil.Process(process.pid), case.value, None, case.value
    while process.join(0.1) or process.is_alive():
        try:
            now = sum(readings.cpu_times()[:2]), time.monotonic(), readings.memory_info().rss
        except psutil.Error:
            continue
        if case.value != number or number == first:
            number, since = case.value, now
        used = [after - before for before, after in zip(since, now, strict=True)]
        if used[0] > MOST_CPU_S or used[1] > MOST_WALL_S or used[2] > MOST_BYTES:
            process.kill()
            process.join()
            return f"took {used[0]:.0f} s and {used[2]:,} bytes"
    return f"ended with status {process.exitcode}" if process.exitcode else None


def run_target(name, seed, budget_s):
    context = multiprocessing.get_context("spawn")
    case, seconds = context.RawValue("q", 0), context.RawValue("d", budget_s)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        os.environ["FULLBORE_HOME"] = str(Path(folder, "home"))
        while seconds.value > 0:
            first = case.value
            process = context.Process(target=fuzz, args=(name, seed, seconds, case, Path(folder)))
            process.start()
            if problem := watch(process, case):
                if case.value == first:
                    sys.exit(f"The target {name} fails on its own seeds.")
                keep(name, seed, case, Path(folder, "input"), problem)
                seconds.value -= budget_s / 5  # so that one easy crash cannot keep it going for ever
    print(f"{name}: {case.value:,} inputs", flush=True)


def main():
    names = sorted(path.stem for path in HERE.glob("targets/*.py"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(names))
    parser.add_argument("--seconds", type=float, default=20, help="CPU time for each target")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(names):
        parser.error(f"there is no target {unknown.pop()}")
    (WORK / "findings").mkdir(parents=True, exist_ok=True)
    os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(WORK / "compiled"))
    findings = 0
    for name in arguments.targets or names:
        pattern = f"findings/{name}-{arguments.seed}-*"
        for earlier in WORK.glob(pattern):
            earlier.unlink()
        run_target(name, arguments.seed, arguments.seconds)
        findings += len(list(WORK.glob(pattern)))
    sys.exit(bool(findings))


if __name__ == "__main__":
    main()
