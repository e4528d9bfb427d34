"""Opening, sharing and converting embedding models, beside gensim.

Usage: python benchmarks/vectors.py [PART...] [--rounds N]; the part `prepare` only writes the models (15 GB).

The models are FastText's, generated with 200,000 and 2,000,000 words (see `vector_models`). Each opening or
conversion runs in a fresh process. `whole_process` times that from its start to its end, as a user would. The
other parts time it from the end of its imports, with native code already in its disk cache.
Figures are medians over interleaved rounds, and both sides must
give the same vector. Files are read into the page cache before each measurement, or for cold figures evicted
from it (a virtual machine's host may still hold them). A conversion includes flushing its output to disk.

gensim is quicker without `mmap` than with it, so Fullbore's opening and converting are held against that.
Saves for stock gensim are held against the same call, `load(mmap="r")`, in one round, as that is slow.
Memory needs Linux: `sharing` sums proportional set sizes in a `load` job, and `memory` samples a
conversion's anonymous pages every 5 ms.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil
from measuring import Targets, interleaved, median_ratio, seconds
from vector_models import FOLDER, LARGE, USUAL, model_file

from fullbore.core import convert, job, open_vectors, run

PROBE = [sys.executable, str(Path(__file__).with_name("vector_probe.py"))]
LARGE_KINDS = ("text", "binary", "facebook", "trainable")

Timings = dict[str, list[float]]


def set_page_cache(model: Path, *, warm: bool) -> None:
    for path in model.parent.glob(f"{model.name}*"):
        with path.open("rb", buffering=0) as file:
            if warm:
                buffer = bytearray(1 << 20)
                while file.readinto(buffer):
                    pass
            else:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def probe(method: str, model: Path, *, warm: bool = True) -> Any:
    set_page_cache(model, warm=warm)
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        command = [*PROBE, method, str(model), os.path.join(folder, "model")]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def compare(
    rounds: int, *contenders: tuple[str, Path], warm: bool = True, alike: bool = True
) -> list[Timings]:
    """For each method and model, its figures by name, with a value for each round."""
    calls = {str(n): lambda pair=pair: probe(*pair, warm=warm) for n, pair in enumerate(contenders)}
    results: Any = interleaved(calls, rounds).values()
    if alike and len({result["checksum"] for each in results for result in each}) > 1:
        sys.exit(f"These gave different vectors: {contenders}")
    return [{name: [result[name] for result in each] for name in each[0]} for each in results]


def median_ms(values_s: list[float]) -> float:
    return 1000 * statistics.median(values_s)


def whole_process(targets: Targets, rounds: int, scratch: Path) -> None:
    """A program that opens gensim's save of a FastText model and searches once, from an empty cache on."""
    model = model_file("keyed")

    def run_s(method: str, **variables: str) -> float:
        environment = {**os.environ, "FULLBORE_HOME": str(scratch / "home"), **variables}
        command = [*PROBE, method, str(model)]
        return seconds(lambda: subprocess.run(command, env=environment, capture_output=True, check=True))

    set_page_cache(model, warm=True)
    compiled = str(scratch / "compiled")
    ours = {
        "the first time on a machine, which compiles": run_s("mapped", NUMBA_CACHE_DIR=compiled),
        "the first time for a model, which converts": run_s(
            "mapped", NUMBA_CACHE_DIR=compiled, FULLBORE_HOME=str(scratch / "other")
        ),
        "every later time": statistics.median(run_s("mapped") for _ in range(5 * rounds)),
    }
    theirs_s = statistics.median(run_s("gensim") for _ in range(rounds))
    targets.figure("Start, open and search: gensim", theirs_s, "s")
    for when, ours_s in ours.items():
        targets.figure(f"Start, open and search, {when}", ours_s, "s")
        targets.figure("  speed-up", theirs_s / ours_s, "x")


def opening(targets: Targets, rounds: int, scratch: Path) -> None:
    usual, large = (("mapped", model_file("mapped", words)) for words in (USUAL, LARGE))
    small, big = compare(5 * rounds, usual, large, alike=False)
    targets.at_most("Open and look up, 200,000 words", median_ms(small["lookup"]), 10, "ms")
    targets.at_most("Open and look up, 2,000,000 words", median_ms(big["lookup"]), 10, "ms")
    targets.at_most(
        "  over the time for 200,000 (1, within noise)", median_ratio(big["lookup"], small["lookup"]), 1.15
    )
    targets.figure("  importing open_vectors and numpy", median_ms(small["imports"]), "ms")
    targets.figure("Open and look up, cold", 1000 * probe(*usual, warm=False)["lookup"], "ms")


def saves(targets: Targets, rounds: int, scratch: Path) -> None:
    for kind, target in (("keyed", 100), ("trainable", 10)):
        stock = model_file(kind)
        fast = convert(stock, scratch / kind, to="gensim")
        ours, theirs, unmapped = compare(1, ("gensim-mmap", fast), ("gensim-mmap", stock), ("gensim", stock))
        targets.figure(f"gensim maps a {kind} save: --to gensim", median_ms(ours["open"]), "ms")
        targets.figure(f"gensim maps a {kind} save: its own", median_ms(theirs["open"]), "ms")
        targets.at_least("  speed-up", median_ratio(theirs["open"], ours["open"]), target)
        targets.figure(
            "  speed-up over its own without mmap", median_ratio(unmapped["open"], ours["open"]), "x"
        )
        targets.figure("  --to gensim, cold", 1000 * probe("gensim-mmap", fast, warm=False)["open"], "ms")


def sharing(targets: Targets, rounds: int, scratch: Path) -> None:
    os.environ["FULLBORE_HOME"] = str(scratch)
    for method, kind in (("mapped", "mapped"), ("gensim-mmap", "keyed")):
        result = run(job("load", model_file(kind), method=method, workers=4, queries=100))
        if result.status != "finished":
            sys.exit(result.error)
        used = result.details["all_processes_bytes"]
        targets.figure(f"Four processes, {method}: beyond their interpreters", used / 1e6, "MB")
        targets.figure(
            "  the model's private share of each", result.details["private_model_bytes"] / 1e6, "MB"
        )
        if method == "mapped":
            targets.at_most("  over the model's size", used / result.details["model_bytes"], 1.1)
            # Searches read no n-grams, so a copy in each process could hide under the figure above.
            private = result.details["private_model_bytes"] / open_vectors(model_file(kind)).vectors.nbytes
            targets.at_most("  the private share of each, over the size of the word vectors", private, 0.1)


def converting(targets: Targets, rounds: int, scratch: Path) -> None:
    for kind, method, target in (
        ("text", "gensim-text", 15),
        ("facebook", "gensim-facebook", 10),
        ("keyed", "gensim", 10),
    ):
        model = model_file(kind)
        probe("convert", model)  # compiles
        ours, theirs = compare(rounds, ("convert", model), (method, model))
        targets.figure(f"Convert and open {kind}", median_ms(ours["open"]), "ms")
        targets.figure(f"Load {kind}: gensim", median_ms(theirs["open"]), "ms")
        targets.at_least("  speed-up", median_ratio(theirs["open"], ours["open"]), target)
        above, below = ([*map(sum, zip(t["imports"], t["open"], strict=True))] for t in (theirs, ours))
        targets.figure("  speed-up, counting the imports of both", median_ratio(above, below), "x")
        targets.figure("  convert and open, cold", 1000 * probe("convert", model, warm=False)["open"], "ms")


def memory(targets: Targets, rounds: int, scratch: Path) -> None:
    for kind in LARGE_KINDS:
        model, peak_bytes = model_file(kind, LARGE), 0
        with psutil.Popen([*PROBE, "convert", model, scratch / "large"], stdout=subprocess.PIPE) as process:
            while process.poll() is None:
                reading: Any = process.memory_info()
                peak_bytes = max(peak_bytes, reading.rss - reading.shared)
                time.sleep(0.005)
        if process.returncode:
            sys.exit(f"Converting {model} failed.")
        size_gb = sum(path.stat().st_size for path in model.parent.iterdir()) / 1e9
        targets.at_most(
            f"Peak private memory, converting {size_gb:.1f} GB of {kind}", peak_bytes / 1e6, 500, "MB"
        )
        (scratch / "large").unlink()


def batches(targets: Targets, rounds: int, scratch: Path) -> None:
    ours = open_vectors(model_file("mapped"))
    theirs, known = ours.to_gensim(), list(ours.index_to_key)
    unknown = [word + "s" for word in known[:50_000]]
    tasks = {
        "Look up 200,000 words": (lambda n: ours.get_vectors(known, workers=n), lambda: theirs[known]),
        "Look up 50,000 unknown words": (
            lambda n: ours.get_vectors(unknown, workers=n),
            lambda: theirs[unknown],
        ),
    }
    for name, (batch, loop) in tasks.items():
        batch(None)
        actions = {"all": lambda f=batch: f(None), "one": lambda f=batch: f(1), "gensim": loop}
        times = interleaved({key: lambda f=action: seconds(f) for key, action in actions.items()}, rounds)
        targets.figure(f"{name}: speed-up over gensim", median_ratio(times["gensim"], times["all"]), "x")
        targets.figure("  all cores over one", median_ratio(times["one"], times["all"]), "x")


def prepare(*_: object) -> None:
    for kind in ("keyed", "trainable", "facebook", "text", "mapped"):
        model_file(kind)
    for kind in (*LARGE_KINDS, "mapped"):
        model_file(kind, LARGE)


def main() -> None:
    every_part = prepare, whole_process, opening, saves, sharing, converting, memory, batches
    parts = {part.__name__: part for part in every_part}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"There is no part {min(unknown)}.")
    FOLDER.mkdir(parents=True, exist_ok=True)
    targets = Targets()
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            parts[name](targets, arguments.rounds, Path(scratch))
    targets.finish()


if __name__ == "__main__":
    main()
