"""The tuner on twelve real programs, beside whole runs under hyperfine.

Half of the programs take {workers}. The others have no flag, and hyperfine gives them their cores with
taskset and OMP_NUM_THREADS. hyperfine tries the powers of two, the tuner's pick, and for a program with a
flag twice the cores. A pick is right if its median is within 5% of the best. Each program's result is kept,
so name a few to measure only those again.

Needs Linux, Debian's hyperfine, pigz, zstd, xz-utils, make, gcc and imagemagick, and a Python, best one
without Fullbore, that has scikit-learn, polars and duckdb.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from measuring import DATA, Targets, dictionary_corpus

from fullbore.core import job, tune, usable_cores
from fullbore.core.results.result import has_wrong_data

FOLDER = DATA / "commands"
RUNS = 3  # in each of a count's turns under hyperfine
FURTHER_TURNS = 3
CLOSE = 1.15
PROGRAMS = {
    "xz": "xz -0 -T{workers} -c text.txt",
    "zstd": "zstd -10 -B2M -T{workers} -c text.txt",
    "pigz": "pigz -p {workers} -c text.txt",
    "sort": "env LC_ALL=C sort -u -S 1G --parallel={workers} words.txt",
    "make": "make -j {workers}",
    "scikit-learn": "{python} cross_validate.py {workers}",
    "compileall": "{python} -m compileall -q -f -j 0 library",
    "imagemagick": "convert -size 1600x1200 radial-gradient: -swirl 180 -blur 0x12 -format %# info:",
    "numpy": "{python} least_squares.py",
    "polars": "{python} polars_words.py",
    "duckdb": "{python} duckdb_words.py",
    "joblib": "{python} joblib_lookups.py",
}
OPTIONS = {"make": {"prepare": "make clean", "check_output": "libunits.a"}}


def make_inputs() -> None:
    shutil.copytree(Path(__file__).with_name("commands") / "real", FOLDER, dirs_exist_ok=True)
    if (FOLDER / "words.txt").exists():
        return
    text = dictionary_corpus().read_text()[:15_000_000]
    (FOLDER / "text.txt").write_text(text)
    for package in ("asyncio", "email", "idlelib", "multiprocessing", "unittest", "xml"):
        source = Path(sysconfig.get_path("stdlib"), package)
        if source.exists():
            shutil.copytree(source, FOLDER / "library" / package, dirs_exist_ok=True)
    for unit in range(6):
        functions = (
            f"double f{unit}_{k}(double *x, int n) {{ double s = 0; "
            f"for (int i = 0; i < n; i++) s += x[i] * x[(i + {k}) % n]; return s; }}\n"
            for k in range(50)
        )
        (FOLDER / f"unit{unit}.c").write_text("".join(functions))
    (FOLDER / "words.txt").write_text("\n".join(text.split()) + "\n")


def hyperfine_s(line: str, count: int, prepare: str | None) -> list[float]:
    if "{workers}" not in line:
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))
        line = f"env OMP_NUM_THREADS={count} PYTHON_CPU_COUNT={count} taskset -c {cores} {line}"
    with tempfile.NamedTemporaryFile() as report:
        options = ["--shell=none", "--style=none", f"--runs={RUNS}", f"--export-json={report.name}"]
        command = line.replace("{workers}", str(count))
        subprocess.run(["hyperfine", *options, f"--prepare={prepare or 'true'}", command], check=True)
        return json.load(report)["results"][0]["times"]


def whole_runs_s(line: str, counts: set[int], prepare: str | None) -> dict[int, float]:
    """The median for each count. Those near the best take further turns, so that drift favours none."""
    times_s = {count: hyperfine_s(line, count, prepare) for count in sorted(counts)}
    best_s = min(map(statistics.median, times_s.values()))
    close = [count for count, own in times_s.items() if statistics.median(own) <= CLOSE * best_s]
    for _ in range(FURTHER_TURNS if len(close) > 1 else 0):
        close.reverse()
        for count in close:
            times_s[count] += hyperfine_s(line, count, prepare)
    return {count: statistics.median(own) for count, own in times_s.items()}


def measure(name: str, python: str) -> dict[str, Any]:
    line, options = PROGRAMS[name].replace("{python}", shlex.quote(python)), OPTIONS.get(name, {})
    result = tune(job("command", *shlex.split(line), **options))
    if result.recommended_workers is None:
        sys.exit(f"{name}: {result.error}")
    cores = usable_cores()
    counts = {2**power for power in range(cores.bit_length())} | {cores, result.recommended_workers}
    counts |= {2 * cores} if "{workers}" in line else set()
    return {
        "pick": result.recommended_workers,
        "trials": len(result.trials),
        "tuning_s": result.wall_s,
        "output": "wrong-data" if has_wrong_data(result) else result.output_check,
        "medians_s": whole_runs_s(line, counts, options.get("prepare")),
    }


def report() -> None:
    targets, right, right_untuned, accused = Targets(), 0, 0, 0
    for name in PROGRAMS:
        if not (kept := FOLDER / f"{name}.json").exists():
            print(f"{name}: not measured yet")
            continue
        own = json.loads(kept.read_text())
        medians_s = own["medians_s"]
        shares = {int(count): min(medians_s.values()) / s for count, s in medians_s.items()}
        right += shares[own["pick"]] >= 0.95
        right_untuned += shares[usable_cores()] >= 0.95
        accused += own["output"] == "wrong-data"
        times = ", ".join(f"{count}: {s:.2f} s" for count, s in medians_s.items())
        print(
            f"{name:<13} picked {own['pick']} in {own['trials']} trials and {own['tuning_s']:.1f} s, at "
            f"{shares[own['pick']]:.0%} of the best ({times}). Output: {own['output']}"
        )
    targets.at_least(f"Picks within 5% of hyperfine's best, of {len(PROGRAMS)}", right, 11, "")
    targets.figure("The same by always using every core", right_untuned, "")
    targets.at_most("Programs accused of wrong data", accused, 0, "")
    targets.finish()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="PROGRAM", help=", ".join(PROGRAMS))
    parser.add_argument("--python", default=sys.executable, type=os.path.abspath)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - PROGRAMS.keys():
        parser.error(f"there is no program {unknown.pop()!r}")
    make_inputs()
    os.chdir(FOLDER)
    os.environ["FULLBORE_HOME"] = str(FOLDER / "home")
    for name in arguments.names or PROGRAMS:
        (FOLDER / f"{name}.json").write_text(json.dumps(measure(name, arguments.python)))
    report()


if __name__ == "__main__":
    main()
